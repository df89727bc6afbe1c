"""Running checks, on the project or on its old code, and judging the tests that they ran."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from veriplan import InputError
from veriplan.wording import counted
from veriplan_audit._contract import Check
from veriplan_audit._past import changed_since, checked_out
from veriplan_audit._process import Result, run_check
from veriplan_audit._seal.pins import tests_of
from veriplan_audit._shell.follow import Reach, follow
from veriplan_audit._tests.files import Files, is_test_file
from veriplan_audit._tests.results import Ran, from_junit, from_pytest, from_summary
from veriplan_trace.junit import outcomes_in
from veriplan_trace.properties import RUN_REPORT

_PASS_THROUGH_TOX = f"testenv.pass_env+={RUN_REPORT}"


class Checker:
    """Runs the checks of the code at `root`. Bytecode must not stand in for a `guarded` file."""

    def __init__(
        self, root: Path, guarded: Collection[str] = (), environment: Mapping[str, str] = os.environ
    ) -> None:
        self.root = root
        self.environment = environment
        self.files = Files(root)
        self.reach = cache(lambda command: follow(command, self.files))
        self._folders = {(root / name).parent for name in guarded if name.endswith(".py")}

    def run(self, check: Check) -> Result:
        reach = self.reach(check.command)
        reports = [self.root / name for name in reach.reports if name.endswith(".xml")]
        before = list(map(written_at, reports))
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            result = run_check(check, self.root, self._variables(reach, scratch))
            ran = from_pytest(Path(scratch), self.root)
        if not ran and reach.may_run_tests:
            fresh = [it for it, old in zip(reports, before, strict=True) if written_at(it) != old]
            with suppress(InputError):
                ran = from_junit(outcomes_in(fresh)) if fresh else None
            ran = ran or (from_summary(result.summary) if result.summary else None)
        if ran and result.passed and check.exit_code == 0 and reach.wants_passes:
            result = replace(result, problem=self._flaw(ran, reach))
        return replace(result, tests=ran)

    def _variables(self, reach: Reach, scratch: str) -> dict[str, str]:
        found = {**self.environment, RUN_REPORT: scratch}
        if "tox" in reach.words:
            given = found.get("TOX_OVERRIDE")
            found["TOX_OVERRIDE"] = ";".join(filter(None, (given, _PASS_THROUGH_TOX)))
        if any(os.path.lexists(folder / "__pycache__") for folder in self._folders):
            return {**found, "PYTHONPYCACHEPREFIX": str(Path(scratch, "bytecode"))}
        return {**found, "PYTHONDONTWRITEBYTECODE": "1"}

    def _flaw(self, ran: Ran, reach: Reach) -> str | None:
        """Say why a run that exited 0 is no pass."""
        if ran.failed:
            return f"exited 0, though {counted(ran.failed, 'test')} failed"
        if not ran.passed:
            return f"passed no test, and skipped {ran.skipped:,}" if ran.skipped else "ran no test"
        if ran.tests is not None:
            checked = "checked" in ran.tests.values()
        else:
            names = sorted(filter(is_test_file, tests_of(reach, self.files)))
            checked = not names or any(map(self.files.has_check, names))
        return None if checked else "passed no test that makes a check"


def written_at(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return (status := path.stat()).st_mtime_ns, status.st_ino
    return None


class InconclusiveError(Exception):
    """A run on the old code would show nothing. The message says why."""


class OldCode(ExitStack):
    """A commit with some `edits`, checked out when first needed, and deleted on exit."""

    def __init__(self, live: Checker, commit: str, edits: Mapping[str, bytes | None]) -> None:
        super().__init__()
        self._live, self._commit, self._edits = live, commit, edits
        self._checkers: dict[bool, Checker] = {}

    def checker(self, *, new_tests: bool) -> Checker:
        """Give one for the old code, with its own tests or with today's."""
        if new_tests not in self._checkers:
            live = self._live
            try:
                checkout = self.enter_context(checked_out(live.root, self._commit))
            except InputError as error:
                raise InconclusiveError(error.message) from error
            for name, content in self._edits.items():
                checkout.put(name, content)
            if new_tests:
                files = live.files
                changed = changed_since(live.root, self._commit) if self._commit else files.listed
                for name in filter(files.is_test_code, {*changed, *self._edits}):
                    checkout.put(name, files.content(name))
            self._checkers[new_tests] = Checker(checkout.root, (), checkout.equip())
        return self._checkers[new_tests]

    def require_apart(self, command: str) -> None:
        """Refuse a command that would reach out of the checkout, into today's code."""
        root = self._live.root.resolve()
        if "install" in self._live.reach(command).words:
            raise InconclusiveError(f"`{command}` would install the old code")
        if f"{root}/" in command.replace(f"{root}/.venv/", ""):
            raise InconclusiveError(f"`{command}` names the project's own folder")

    def run(self, check: Check, *, new_tests: bool) -> Result:
        self.require_apart(check.command)
        root = self._live.root.resolve()
        result = self.checker(new_tests=new_tests).run(check)
        for file in result.tests.loaded if result.tests else ():
            if Path(file).is_relative_to(root):
                name = Path(file).relative_to(root).as_posix()
                if name in self._live.files:
                    raise InconclusiveError(f"`{check.command}` loads today's {name}")
        return result
