"""Running a command from a plan. Nothing else in veriplan does."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import cast

from veriplan_audit._contract import Check
from veriplan_audit._log import KEY, KEY_FILE
from veriplan_audit._tests.results import SUMMARY, Ran
from veriplan_trace.signals import signals_unwind

KEPT_BYTES = 4096
_GRACE_SECONDS = 2
_MOST_SUMMARY_LINES = 10_000
_COLOUR = re.compile(rb"\x1b\[[0-9;]*m")
_MAY_SUM_UP = re.compile(
    rb"(?im)^.{0,80}?(?:pass|fail|skip|test|pending|todo|cancel|flaky|ok\b).{0,200}$"
)


@dataclass(frozen=True, slots=True)
class Result:
    command: str
    exit_code: int | None
    """None if it was stopped, or could not start."""
    output: str
    """The end of its stdout and stderr."""
    seconds: float
    problem: str | None
    summary: tuple[str, ...] = ()
    """The lines of its output in which a test runner counts its results."""
    tests: Ran | None = None
    recorded: bool = False
    """It was not run again, but read from the log."""

    @property
    def passed(self) -> bool:
        return self.problem is None

    @property
    def shareable(self) -> dict[str, object]:
        """Its fields but the output, in which a check may have printed a secret."""
        plain = {
            name: getattr(self, name) for name in ("command", "exit_code", "seconds", "problem")
        }
        return {**plain, "tests": self.tests and self.tests.counts}


class _Tail(threading.Thread):
    """Reads all of a pipe, keeps its end and its summary, and watches for some text in it."""

    def __init__(self, pipe: BufferedReader, wanted: str | None) -> None:
        super().__init__(daemon=True)
        self._pipe = pipe
        self._wanted = (wanted or "").encode()
        self.seen = not wanted
        self.end = b""
        self.summary: list[str] = []

    def run(self) -> None:
        unended = b""
        with self._pipe:
            while chunk := self._pipe.read1(65536):
                window = self.end + chunk
                self.seen = self.seen or self._wanted in window
                self.end = window[-max(KEPT_BYTES, len(self._wanted)) :]
                lines, _, unended = (unended[-KEPT_BYTES:] + chunk).rpartition(b"\n")
                self._sum_up(lines)
        self._sum_up(unended)

    def _sum_up(self, lines: bytes) -> None:
        if len(self.summary) < _MOST_SUMMARY_LINES:
            found = _MAY_SUM_UP.findall(_COLOUR.sub(b"", lines))
            self.summary += filter(
                SUMMARY.fullmatch, (it.decode(errors="replace").strip() for it in found)
            )


def run_check(check: Check, root: Path, variables: Mapping[str, str] = os.environ) -> Result:
    """Run a check through the shell, in the project's folder, without the key or any input."""
    environment = {name: value for name, value in variables.items() if name not in (KEY, KEY_FILE)}
    started = time.monotonic()
    with signals_unwind():
        try:
            process = subprocess.Popen(
                check.command,
                shell=True,
                cwd=root,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error  # With no path in it.
            return Result(check.command, None, "", 0, f"could not start: {cause}")
        code = None
        try:
            tail = _Tail(cast("BufferedReader", process.stdout), check.output)
            tail.start()
            with suppress(subprocess.TimeoutExpired):
                code = process.wait(check.seconds)
        finally:
            _kill_group(process)
    tail.join(_GRACE_SECONDS)
    problem = None
    if code is None:
        problem = f"passed its time limit of {check.seconds:g} s"
    elif code != check.exit_code:
        problem = f"exited {code}, not {check.exit_code}"
    elif not tail.seen:
        problem = f'did not print "{check.output}"'
    output = tail.end[-KEPT_BYTES:].decode(errors="replace")
    seconds = round(time.monotonic() - started, 3)
    return Result(check.command, code, output, seconds, problem, tuple(tail.summary))


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    """However a check ends, leave nothing of its group running."""
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
