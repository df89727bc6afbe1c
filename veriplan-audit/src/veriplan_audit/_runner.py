"""Running a project's own tests, to get a JUnit file."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from veriplan_audit._checker import Checker, written_at
from veriplan_audit._contract import Check
from veriplan_audit._process import Result, run_check
from veriplan_audit._tests import jest
from veriplan_audit._tests.files import Files
from veriplan_audit._tests.results import from_junit
from veriplan_trace.junit import Outcome, outcomes_in
from veriplan_trace.runners import PYTEST, guess_runner
from veriplan_trace.settings import Runner

SET_TESTS = "Set `tests: {command, junit}` in the settings, and commit that before the work."
_LONGEST_SECONDS = 6 * 3600


@dataclass(frozen=True)
class Run:
    result: Result
    files: list[Path]
    """The JUnit files that it wrote. One that it left as it was is not among them."""
    made: list[Path]
    """Those of them that were not there before."""
    outcomes: list[tuple[str, Outcome]]


def guessed_runner(files: Files) -> Runner | None:
    return guess_runner(files.suite) or jest.plain_jest(files)


def run_tests(
    runner: Runner, checker: Checker, scratch: Path, home: Path, only: Sequence[str] = ()
) -> Run:
    """Run the tests at the checker's root. What veriplan can steer is written to `scratch`.

    `home` is the project itself, whose environment an old checkout uses too. pytest can be given
    `only` some files.
    """
    scratch.mkdir()
    (usual,) = PYTEST.junit
    shown = "pytest" if runner == PYTEST else runner.command
    command = runner.command.removeprefix("mkdir -p .veriplan && ")
    if runner == PYTEST:
        some = ("--continue-on-collection-errors", *map(_quoted, only)) if only else ()
        command = " ".join((_quoted(_python(home)), "-m", command, "-q", *some))
    if usual in runner.junit and usual in command:
        command = command.replace(usual, _quoted(own := str(scratch / "junit.xml")))
        runner = Runner(command, tuple(own if each == usual else each for each in runner.junit))
    if jest.RESULTS in command:
        command = command.replace(jest.RESULTS, _quoted(str(scratch / "jest.json")))
        runner = Runner(command, (str(scratch / "junit.xml"),))
    before = {path: written_at(path) for path in runner.results(checker.root)}
    result = run_check(Check(command, seconds=_LONGEST_SECONDS), checker.root, checker.environment)
    jest.write_junit(scratch / "jest.json", scratch / "junit.xml", checker.root)
    files = [it for it in runner.results(checker.root) if written_at(it) != before.get(it)]
    outcomes = outcomes_in(files)
    result = replace(result, command=shown, tests=from_junit(outcomes) if files else None)
    return Run(result, files, [each for each in files if each not in before], outcomes)


def leaving_no_trace(scratch: Path, given: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Give an environment in which Python and pytest keep their caches out of the project."""
    # pytest takes the folder of its cache from tox's variable, and from no other.
    return {"TOX_ENV_DIR": str(scratch), **given, "PYTHONDONTWRITEBYTECODE": "1"}


def _python(root: Path) -> str:
    """Find the interpreter that has the project's pytest, which need not be veriplan's own."""
    folders = (
        root / it / "Scripts" if os.name == "nt" else root / it / "bin" for it in (".venv", "venv")
    )
    for path in (*map(str, folders), None):
        if pytest := shutil.which("pytest", path=path):
            if python := shutil.which("python", path=Path(pytest).parent):
                return python
    return sys.executable


def _quoted(word: str) -> str:
    return subprocess.list2cmdline([word]) if os.name == "nt" else shlex.quote(word)
