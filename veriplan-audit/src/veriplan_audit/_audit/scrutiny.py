"""Doubts about sealed checks that pass: did they see any work, and did their tests all run?"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from veriplan import ChangeReport, Project, Target
from veriplan.wording import counted, listing
from veriplan_audit._audit.result import Audit, Problem
from veriplan_audit._audit.standing import broken_beside, edited_beside
from veriplan_audit._checker import Checker, InconclusiveError, OldCode
from veriplan_audit._contract import Check, plain_path
from veriplan_audit._past import in_git
from veriplan_audit._seal.history import sealed_code
from veriplan_audit._seal.pins import CONFTEST, OFF, tests_of
from veriplan_audit._seal.state import SealState
from veriplan_audit._shell.follow import Reach
from veriplan_audit._tests.files import matches
from veriplan_audit._tests.results import Ran
from veriplan_audit._tests.source import NO_SET_UP
from veriplan_trace.links import ProjectLinks, project_links
from veriplan_trace.strength import rests_on_tests

EXISTED = "If the behaviour existed already, say so under a task: `existed: REASON`."


class Scrutiny(ExitStack):
    def __init__(self, found: Audit, seal: SealState, target: Target, checker: Checker) -> None:
        super().__init__()
        self._found = found
        self._seal = seal
        self._target = target
        self._checker = checker
        self._code = seal.entries[0].get("code")
        self._passed = [
            (at, check, result)
            for at, each in found.tasks.items()
            for check, result in zip(seal.contract.duties[at].checks, each.checks, strict=False)
            if result.passed
        ]

    def problems(self, report: ChangeReport, project: Project) -> Iterator[Problem | str]:
        notes, links = self._found.notes, project_links(project)
        for at, check, result in self._passed:
            name = f"`{check.command}` of {self._found.tasks[at].task.label}"
            reach = self._checker.reach(check.command)
            notes += (f"{name}: cannot follow {each}" for each in reach.unfollowed)
            if result.tests:
                yield from self._uncovered(at, name, result.tests)
                try:
                    yield from self._lost(at, name, check, result.tests)
                except InconclusiveError as error:
                    notes.append(
                        f"{name} skips tests, and whether it always did is unknown: {error}"
                    )
            elif reach.collected or (reach.searched and not reach.unfollowed):
                notes += [f"{name} reports no tests, so only its exit code counts"] * (
                    not check.once
                )
        yield from self._unwritten(report, links)
        try:
            yield from () if self._found.problems else self._idle(report)
        except InconclusiveError as error:
            notes.append(f"whether the checks passed before the work is unknown: {error}")
        if "parts" in self._seal.entries[-1]["terms"]["pins"] and not self._found.problems:
            yield from self._standing(project)

    def _standing(self, project: Project) -> Iterator[Problem | str]:
        plan, passed = project.verifier(self._target).plan, [it[2] for it in self._passed]
        yield from broken_beside(project, plan, self._checker, passed, lambda: self._old)
        if self._code and not self._found.problems:
            yield from edited_beside(project, self._target, self._checker, self._code["commit"])

    @cached_property
    def _old(self) -> OldCode:
        if not in_git(self._checker.root):
            raise InconclusiveError("the project is not in git")
        if not self._code:
            raise InconclusiveError("the seal does not record the code that it was made on")
        if not (found := sealed_code(self._target, self._code)):
            raise InconclusiveError("this clone lacks the commit that was sealed")
        return self.enter_context(OldCode(self._checker, *found))

    def _uncovered(self, at: int, name: str, ran: Ran) -> Iterator[Problem]:
        """Report the test code that pytest loaded, and that the seal does not hold."""
        root, files = self._checker.root.resolve(), self._checker.files
        pins, duties = self._seal.entries[-1]["terms"]["pins"], self._seal.contract.duties.values()
        patterns = [plain_path(it.removeprefix("!")) for duty in duties for it in duty.protect]
        inside = (Path(each) for each in ran.loaded if Path(each).is_relative_to(root))
        # What the checks are seen to reach is compared with the seal, and reported there.
        loaded = {each.relative_to(root).as_posix() for each in inside}
        loaded.difference_update(it for it in self._seal.protected if it in files)
        strays = sorted(
            it for it in loaded if files.is_test_code(it) and os.path.getsize(root / it)
        )
        if strays := [it for it in strays if not any(matches(each, it) for each in patterns)]:
            message = f"{name} loads {listing(strays)}, which the seal does not cover"
            conftests = (files.source(it) for it in strays if Path(it).name == CONFTEST)
            if "parts" in pins and any(each.set_up != NO_SET_UP for each in conftests):
                yield Problem("unverified", f"{message}. List it under `protect:`, and seal.", at)
            else:
                self._found.notes.append(message)

    def _lost(self, at: int, name: str, check: Check, ran: Ran) -> Iterator[Problem]:
        """Only the sealed code can tell a new skip from an old one, so ask it if there is any."""
        if ran.tests is None:
            if ran.skipped and not self._seal.amendments:
                then = self._old.run(check, new_tests=False).tests
                if then and (fewer := then.passed + then.failed - ran.passed) > 0:
                    message = f"{name} runs {counted(fewer, 'test')} fewer than when it was sealed"
                    yield Problem("lost-test", message, at)
            return
        sealed = self._seal.entries[-1]["terms"]["pins"].get("parts", {})
        suspects = {
            test
            for file in tests_of(self._checker.reach(check.command), self._checker.files)
            for key, value in sealed.get(file, {}).items()
            if key.startswith("test ") and not value.startswith(OFF)
            if ran.tests.get(test := f"{file}::{key.removeprefix('test ')}", "skipped") == "skipped"
            if not any(f"the {key} in {file}" == each for each in self._seal.inherited)
        }
        if suspects and (then := self._old.run(check, new_tests=False).tests) and then.tests:
            if lost := sorted(it for it in suspects if then.tests.get(it, "skipped") != "skipped"):
                message = f"{name} no longer runs {listing(lost, most=4)}, as it did when sealed"
                yield Problem("lost-test", message, at)

    def _unwritten(self, report: ChangeReport, links: ProjectLinks) -> Iterator[Problem]:
        """Other tests may make a check pass, while those of its requirement are still stubs."""
        files = self._checker.files
        reached = tests_of(
            Reach.of(self._checker.reach(it[1].command) for it in self._passed), files
        )
        runs = (it[2].tests for it in self._passed)
        seen = {name: fate for each in runs if each for name, fate in (each.tests or {}).items()}
        own: dict[str, dict[str, bool]] = {each.id: {} for each in report.requirements}
        for link, test, _ in links.declared if reached else ():
            if test and test.file in reached:
                good = seen[test.id] == "checked" if test.id in seen else files.makes_check(test)
                for name in own.keys() & links.catalog.resolve(link).ids:
                    own[name][test.id] = good
        # The runner cannot say which of the tests of a shared check speak for which requirement.
        by_tests = {at for at, _, result in self._passed if result.tests}
        for name in (each.id for each in report.requirements if rests_on_tests(each)):
            if own.keys() - {name} and not own[name] and by_tests & {*self._seal.coverage[name]}:
                self._found.notes.append(f"no test is linked to {name}, so `covers:` is trusted")
        for name, tests in own.items():
            if tests and not any(tests.values()):
                message = f"no test of {name} passed and made a check: {listing([*tests], most=3)}"
                yield Problem("unverified", message, None, name)

    def _idle(self, report: ChangeReport) -> Iterator[Problem]:
        """Find a change of behaviour whose checks all pass on the code as it was sealed."""
        new = [each.id for each in report.requirements if rests_on_tests(each)]
        checks = list(dict.fromkeys(check for _, check, _ in self._passed))
        if waivers := self._seal.contract.existed:
            self._found.notes += (f"the behaviour is said to have existed: {it}" for it in waivers)
        elif new and checks and not any(each.once for each in checks) and self._green(checks):
            said = "every check also passes on the code as it was when sealed, so none saw work on"
            yield from (Problem("unverified", f"{said} {it}. {EXISTED}", None, it) for it in new)

    def _green(self, checks: list[Check]) -> bool:
        runs = ((each, self._checker.reach(each.command).may_run_tests) for each in checks)
        return all(self._old.run(each, new_tests=tests).passed for each, tests in runs)
