"""The project's tests as the judge of some work: the runner, and what it finds now and before."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from functools import cache, cached_property
from pathlib import Path
from tempfile import mkdtemp

from veriplan import Finding, InputError, Link, Project, Target
from veriplan.cli import progress
from veriplan.wording import listing
from veriplan_audit._audit.result import Problem
from veriplan_audit._change import opened
from veriplan_audit._checker import Checker, InconclusiveError, OldCode
from veriplan_audit._runner import SET_TESTS, Run, guessed_runner, run_tests
from veriplan_audit._since.before import Before
from veriplan_trace.junit import Outcome
from veriplan_trace.links import project_links
from veriplan_trace.settings import Runner, runner_of

_RAN = ("passed", "failed", "retried")
_VARIES = re.compile(r"\S*[/\\]\S*|0x[0-9a-f]+")
"""Paths and addresses, by which two reports of one failure differ."""


class ProjectTests(ExitStack):
    def __init__(self, project: Project, checker: Checker, before: Before, scratch: Path) -> None:
        super().__init__()
        self.run: Run | None = None
        self._project = project
        self._checker = checker
        self._before = before
        self._scratch = scratch
        self._old = self.enter_context(OldCode(checker, before.commit, {}))
        self._old_outcomes = cache(self._run_old)
        self._faults: list[Finding] | None = None
        self._linked: set[str] = set()
        old, self._set = runner_of(before.project.settings), runner_of(project.settings)
        self.guessed = not old.command
        self._trusted = old if old.command else guessed_runner(checker.files)
        self._runner: Runner = self._trusted or self._set

    @property
    def ran(self) -> bool:
        return bool(self.run and self.run.files)

    def give(self, targets: Sequence[Target]) -> list[Finding]:
        """Run the tests, once, and give the project their results. List the bad links."""
        if self._faults is None:
            project, tracer = self._project, self._project.tests.tracer
            links: Sequence[Link] = []
            if self._runner.command:
                root = self._checker.root
                with progress(lambda: "Running the tests"):
                    self.run = run_tests(self._runner, self._checker, self._scratch / "now", root)
                for each in self.run.made:
                    self.callback(each.unlink, missing_ok=True)
                links = tracer.read(self.run.files) if self.run.files else []
            self._faults = project.tests.give(links)
            plans = (project.standing.plan, *(project.verifier(each).plan for each in targets))
            judged = {each.id for plan in plans for each in plan.requirements}
            self._linked = {it.test for it in links if judged.intersection(tracer.resolve(it).ids)}
        return self._faults

    def problems(self) -> Iterator[Problem | str]:
        """Judge the run as a whole, and the failures that no requirement answers for."""
        if not self.run:
            if self._checker.files.suite.tests() or project_links(self._project).declared:
                message = "veriplan knows no way to get a JUnit file of these tests."
                yield Problem("unverified", f"{message} {SET_TESTS}")
            return
        result = self.run.result
        if not self._trusted:
            yield Problem("unverified", f"the work chose its own test command. {SET_TESTS}")
        elif self._set.command and self._set != self._runner:
            yield f"the setting `tests` is new or changed, so the audit ran `{result.command}`"
        if changed := [
            *self._before.changed_judges(self._runner.command),
            *(() if self.guessed else self.scripts),
        ]:
            message = f"the work changed how the tests are run or judged: {listing(changed)}"
            yield Problem("unverified", f"{message}. Commit that first, and audit from there.")
        failed = {name: it for name, it in self.run.outcomes if it.fate == "failed"}
        if not self.ran:
            yield Problem("unverified", f"`{result.command}` wrote no JUnit file. {SET_TESTS}")
        elif not (result.passed or failed):
            yield Problem("unverified", f"`{result.command}` {result.problem}")
        if self.guessed and not result.passed:
            yield f"the audit ran `{result.command}`. If that is not the way, set `tests`."
        others = sorted(failed.keys() - self._linked)
        if old := [name for name in others if self._failed_before(name, failed[name])]:
            yield f"{listing(old, most=4)} failed in the same way before the work"
        if new := [name for name in others if name not in old]:
            yield Problem("failed-test", f"{listing(new, most=4)} failed")

    @cached_property
    def scripts(self) -> list[str]:
        """The npm scripts and make rules of the test command that have changed."""
        return self._before.changed_scripts(self._runner.command)

    def no_longer_run(self) -> list[str] | None:
        """Name the tests that passed before, still exist, and did not run. None if unknown."""
        if not self.run or isinstance(then := self._old_outcomes(None), str):
            return None
        ran = {name.partition("[")[0] for name, it in self.run.outcomes if it.fate in _RAN}
        written = {each.id for each in self._checker.files.suite.tests(self._before.changed)}
        gone = [it.found.name for name, it in self._before.tests.items() if name not in written]
        passed = {name.partition("[")[0] for name in then if then[name].fate == "passed"}
        return sorted(name for name in passed - ran if not any(each in name for each in gone))

    def _failed_before(self, name: str, now: Outcome) -> bool:
        """An old checkout lacks what git ignores, so a test may fail there for another cause."""
        if isinstance(outcomes := self._old_outcomes(None), str) or name not in outcomes:
            return False
        then = outcomes[name]
        return (
            then.fate == "failed" and len({_VARIES.sub("", it.failure) for it in (then, now)}) == 1
        )

    def passed_before(self, files: Collection[str]) -> set[str] | str:
        """Name today's tests in these files that pass on the old code, or say why none ran."""
        found = self._old_outcomes(tuple(sorted(files)))
        return (
            found if isinstance(found, str) else {it for it in found if found[it].fate == "passed"}
        )

    def as_they_were(self, files: Collection[str]) -> dict[str, dict[str, str]] | str:
        """Run these files' old tests on today's code, or say why that cannot be done.

        For each requirement that had a test run, give those that failed, and why. The reason is
        empty unless the test passes on the old code.
        """
        project, only = self._project, sorted(files)
        try:
            with OldCode(self._checker, self._before.commit, self._todays_code()) as mixed:
                run = self._run_in(mixed, only, new_tests=False)
                if project.root == project.code_root:
                    project = opened(mixed.checker(new_tests=False).root, project.plugins)
                tracer, now = project.tests.tracer, dict(run.outcomes)
                ran = [it for it in tracer.read(run.files) if it.outcome in _RAN]
                links = [(name, it) for it in ran for name in tracer.resolve(it).ids]
            failed = any(each.failed for each in ran)
            then = dict(self._run_in(self._old, only, new_tests=False).outcomes) if failed else {}
        except (InconclusiveError, InputError) as error:
            return str(error.args[0])
        passed = {name for name in then if then[name].fate == "passed" and name in now}
        found: dict[str, dict[str, str]] = {name: {} for name, _ in links}
        for name, test in ((name, it.test) for name, it in links if it.failed):
            found[name][test] = (now[test].failure or "failed") if test in passed else ""
        return found

    def _todays_code(self) -> dict[str, bytes | None]:
        """Give what the work changed, but for its tests and its plans."""
        files = self._checker.files
        return {
            name: files.content(name)
            for name in self._before.changed
            if not (files.is_test_code(name) or name.startswith(self._before.plan_paths))
        }

    def _run_old(self, new_tests: tuple[str, ...] | None) -> dict[str, Outcome] | str:
        """Run the old code with its own tests or, given their files, with today's."""
        try:
            run = self._run_in(self._old, new_tests or (), new_tests=new_tests is not None)
        except InconclusiveError as error:
            return str(error)
        return dict(run.outcomes)

    def _run_in(self, old: OldCode, only: Sequence[str], *, new_tests: bool) -> Run:
        if not self._runner.command:
            raise InconclusiveError("no command is known that runs them")
        old.require_apart(self._runner.command)
        checker, scratch = old.checker(new_tests=new_tests), Path(mkdtemp(dir=self._scratch), "run")
        with progress(lambda: "Running the tests in an old checkout"):
            run = run_tests(self._runner, checker, scratch, self._checker.root, only)
        if not run.files:
            raise InconclusiveError("the tests cannot be run on the old code")
        return run
