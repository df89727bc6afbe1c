"""Running outside programs within limits, and leaving nothing of them behind."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from threading import Lock
from typing import TypeVar

from veriplan.model import GaveUpError, Meter

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MB = 1 << 20
_MOST_MEMORY = 900 * _MB
_THREAD_MEMORY = 256 * _MB
"""Address space to allow for each thread, whose stack and heap are reserved whole."""
_LONGEST_WAIT = 1_000_000.0
_LIMITED = 'ulimit -c 0; ulimit -v "$1" 2>&-; ulimit -t "$2" 2>&-; shift 2; exec "$@"'
"""The limit on processor time ends a program even if veriplan itself is killed."""


class Workspace:
    """A temporary folder, and the processes that work in it."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._running: set[int] = set()
        self._stopped = False
        self._lock = Lock()

    def folder(self) -> Path:
        return Path(mkdtemp(dir=self._root))

    def run(self, *command: str, meter: Meter, folder: Path | None = None) -> tuple[int, str]:
        """Give a program's exit code and output, or give up when the meter runs out."""
        meter.check()
        seconds = min(meter.seconds_left, _LONGEST_WAIT)
        limits = str(min(_MOST_MEMORY, _address_space()) // 1024), str(ceil(seconds) + 1)
        with self._start(("/bin/sh", "-c", _LIMITED, "sh", *limits, *command), folder) as process:
            try:
                output, _ = process.communicate(timeout=seconds)
            except subprocess.TimeoutExpired:
                meter.check()
                raise GaveUpError("SPIN ran out of time") from None
            finally:
                with self._lock:
                    self._running.discard(process.pid)
                    if process.returncode is None:
                        _kill_group(process.pid)
        return process.returncode, output.decode(errors="replace")

    def _start(self, command: tuple[str, ...], folder: Path | None) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._stopped:
                raise GaveUpError("the check was interrupted", "undecidable")
            process = subprocess.Popen(
                command,
                cwd=folder or self._root,
                env={**os.environ, "TMPDIR": str(self._root), "LC_ALL": "C", "PATH": _path()},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            self._running.add(process.pid)
            return process

    def each(self, work: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
        """Work on the items on all cores. An interruption stops every process."""
        with ThreadPoolExecutor(cores()) as pool:
            try:
                return list(pool.map(work, items))
            except BaseException:
                with self._lock:
                    self._stopped = True
                    for group in self._running:
                        _kill_group(group)
                raise


@contextmanager
def workspace() -> Iterator[Workspace]:
    with TemporaryDirectory(prefix="veriplan-spin-") as root:
        yield Workspace(Path(root))


def cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    usable = len(affinity(0)) if affinity else os.cpu_count() or 1
    return max(1, min(usable, _address_space() // _THREAD_MEMORY))


def _address_space() -> int:
    import resource  # noqa: PLC0415  # Windows lacks it, and `promela` must work there.

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return 1 << 62 if limit == resource.RLIM_INFINITY else limit


def _path() -> str:
    """Make PATH mean the same in another working directory."""
    return os.pathsep.join(map(os.path.abspath, os.get_exec_path()))


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
