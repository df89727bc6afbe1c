"""Running outside programs within limits, and leaving nothing of them behind."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from threading import Lock, Timer
from time import monotonic, thread_time
from typing import TypeVar

from veriplan import Budget
from veriplan.model import GaveUpError, Meter

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MB = 1 << 20
_MOST_MEMORY = 900 * _MB
_THREAD_MEMORY = 256 * _MB
"""Address space to allow for each thread, whose stack and heap are reserved whole."""
_LONGEST_WAIT = 10_000.0
_BACKSTOP = 50
"""A program that uses no CPU is stopped after so many times its limit, by the wall clock."""
_LIMITED = 'ulimit -c 0; ulimit -v "$1" 2>&-; ulimit -t "$2" 2>&-; shift 2; exec "$@"'
"""The limit on processor time ends a program even if veriplan itself is killed."""


class Clock(Meter):
    """What is left of a claim's CPU time, counting this thread and the programs that it runs.

    SPIN is bound by memory, not by a count of states.
    """

    def __init__(self, seconds: float, spent: float = 0.0) -> None:
        super().__init__(Budget(seconds=seconds))
        self._spent, self._started = spent, thread_time()
        self.in_programs = 0.0

    @property
    def used(self) -> float:
        return thread_time() - self._started + self.in_programs

    @property
    def seconds_left(self) -> float:
        return self.budget.seconds - self._spent - self.used

    def check(self, states: int = 0) -> None:
        if self.seconds_left <= 0:
            raise GaveUpError(
                f"SPIN passed its limit of {self.budget.seconds:g} s; "
                "raise `timeout` in veriplan.yaml, or name fewer tasks"
            )
        if states > self.budget.max_states:
            raise GaveUpError("the claim is too large to reduce for SPIN; name fewer tasks")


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
        seconds = int(min(meter.seconds_left, _LONGEST_WAIT) + 1.1)  # `ulimit` takes whole ones.
        limits = str(min(_MOST_MEMORY, _address_space()) // 1024), str(seconds)
        with self._start(("/bin/sh", "-c", _LIMITED, "sh", *limits, *command), folder) as process:
            stalled = monotonic() + _BACKSTOP * seconds
            backstop = Timer(_BACKSTOP * seconds, _kill_group, [process.pid])
            try:
                backstop.start()
                output = process.stdout.read() if process.stdout else b""
                _, status, usage = os.wait4(process.pid, 0)
                process.returncode = os.waitstatus_to_exitcode(status)
            finally:
                backstop.cancel()
                with self._lock:
                    self._running.discard(process.pid)
                    if process.returncode is None:
                        _kill_group(process.pid)
        if isinstance(meter, Clock):
            meter.in_programs += usage.ru_utime + usage.ru_stime
        if process.returncode:
            meter.check()
            if monotonic() >= stalled:
                raise GaveUpError(f"SPIN stalled for {_BACKSTOP * seconds:g} s, and was stopped")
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
