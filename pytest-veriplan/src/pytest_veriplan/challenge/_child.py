"""Running broken code in a child process, within limits, and away from the user's files."""

from __future__ import annotations

import os
import resource
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import psutil

_MORE_MEMORY = 2 << 30
_LARGEST_FILE = 1 << 30
_PATIENCE = 4
"""A child that waits and uses no CPU is stopped after so many times its limit."""
_EDITS = frozenset(
    "os.remove os.rmdir os.rename os.mkdir os.chmod os.chown os.truncate os.utime os.link "
    "shutil.rmtree shutil.move".split()
)
_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


def in_child(work: Callable[[], dict[str, Any]], seconds: float | None) -> dict[str, Any]:
    """Give what the work returns, or only an `outcome` if it dies or passes its limits."""
    ours, theirs = Pipe(duplex=False)
    sys.stdout.flush()
    if not (child := os.fork()):
        try:
            os.setpgid(0, 0)
            if seconds:
                _limit(seconds)
            theirs.send(work())
        except BaseException:  # noqa: BLE001
            traceback.print_exc()
        finally:
            os._exit(0)
    theirs.close()
    try:
        answered = ours.poll(seconds and seconds * _PATIENCE)
        return dict(ours.recv()) if answered else {"outcome": "timeout"}
    except EOFError:
        return {"outcome": "crashed", "why": "its process died"}
    finally:
        for kill in (os.killpg, os.kill):
            with suppress(OSError):
                kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        ours.close()


def _limit(seconds: float) -> None:
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    memory = psutil.Process().memory_info().vms + _MORE_MEMORY
    for kind, most in ((resource.RLIMIT_AS, memory), (resource.RLIMIT_FSIZE, _LARGEST_FILE)):
        with suppress(ValueError, OSError):  # It is lower already, or macOS does not have it.
            resource.setrlimit(kind, (most, most))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def protect(folders: Sequence[Path], scratch: Path) -> None:
    """Refuse this process's own edits in or above some folders, whatever path leads there."""

    def refuse(path: object, *, follow: bool) -> None:
        if not isinstance(path, str | bytes | os.PathLike):
            return
        given = Path(os.path.abspath(os.fsdecode(path)))
        real = Path(os.path.realpath(given if follow else given.parent))
        real = real if follow else real / given.name
        if not real.is_relative_to(scratch):
            if any(real.is_relative_to(it) or it.is_relative_to(real) for it in folders):
                raise PermissionError(f"veriplan challenge keeps tests from changing {real}")

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and arguments[2] & _WRITES:
            refuse(arguments[0], follow=True)
        elif event in _EDITS and not (event == "os.mkdir" and os.path.isdir(arguments[0])):
            for path in arguments[:2]:
                refuse(path, follow=event in ("os.chmod", "os.chown", "os.truncate"))

    sys.addaudithook(hear)
