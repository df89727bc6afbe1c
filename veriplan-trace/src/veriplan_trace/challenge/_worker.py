"""A pytest process in a copy of its own. `pytest_veriplan.challenge` is the other end."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from veriplan import InputError
from veriplan_trace.challenge._copy import Copy

_MODULE = "pytest_veriplan.challenge"
_LAST_LINES = 5


def require_runner() -> None:
    if not hasattr(os, "fork"):
        raise InputError("challenge needs fork, which this system lacks", "On Windows, use WSL.")
    if not find_spec(_MODULE.partition(".")[0]):
        fix = "Run `pip install pytest-veriplan` where the project's tests run."
        raise InputError("challenge runs tests through pytest-veriplan, which is missing", fix)


class Worker:
    def __init__(self, copy: Copy, files: Sequence[str]) -> None:
        """Start collecting. `files` hold linked tests, whatever their text shows."""
        self._copy = copy
        self._log = copy.folder.with_suffix(".log")
        self._pipe, theirs = Pipe()
        here = Path(copy.moved(str(Path.cwd())))
        wanted = here.is_relative_to(copy.root) and any(here.rglob("*.py"))
        with theirs, self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", _MODULE, str(theirs.fileno())],
                cwd=(start := here if wanted else copy.root),
                env=copy.environment() | {"PWD": str(start)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._pipe.send(
            {
                "original": str(copy.original),
                "copy": str(copy.root),
                "scratch": str(copy.folder),
                "protected": [str(copy.original), os.path.realpath(Path.home())],
                "files": {str(copy.root / each) for each in files},
            }
        )

    def wait(self) -> list[str]:
        """Wait until the tests are collected, and say which files did not load."""
        broken = list(self._receive()["broken"])
        self._copy.mark()
        return broken

    def ask(self, **request: object) -> dict[str, Any]:
        with suppress(OSError):
            self._pipe.send(request)
        answer = self._receive()
        self._copy.restore()
        return answer

    def _receive(self) -> dict[str, Any]:
        try:
            return dict(self._pipe.recv())
        except (EOFError, OSError):
            said = self._log.read_text(errors="replace").strip().splitlines()[-_LAST_LINES:]
            shown = (each.replace(str(self._copy.root), ".") for each in said)
            fix = "\n".join((*shown, "See that `pytest` runs here, in this environment."))
            raise InputError("the tests could not be run", fix) from None

    def close(self) -> None:
        self._process.terminate()
        try:
            self._process.wait(5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
