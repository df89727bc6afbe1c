"""The project's tests as the judge of some work: the runner, and what it finds now and before."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from veriplan import Fate, Finding, Project, Target
from veriplan.cli import progress
from veriplan.wording import listing
from veriplan_audit._audit.result import Problem
from veriplan_audit._checker import Checker, InconclusiveError, OldCode
from veriplan_audit._since.before import Before
from veriplan_audit._since.run import Run, run_tests
from veriplan_trace.links import project_links
from veriplan_trace.runners import guess_runner
from veriplan_trace.settings import Runner, runner_of

_SET_TESTS = "Set `tests: {command, junit}` in the settings, and commit that before the work."


class ProjectTests(ExitStack):
    def __init__(self, project: Project, checker: Checker, before: Before) -> None:
        super().__init__()
        self.run: Run | None = None
        self._project = project
        self._checker = checker
        self._before = before
        self._scratch = Path(self.enter_context(TemporaryDirectory(prefix="veriplan-")))
        self._old = self.enter_context(OldCode(checker, before.commit, {}))
        self._old_outcomes = cache(self._run_old)
        self._faults: list[Finding] | None = None
        self._linked: set[str] = set()
        old, self._set = runner_of(before.project.settings), runner_of(project.settings)
        self._trusted = old if old.command else guess_runner(checker.files.suite)
        self._runner: Runner = self._trusted or self._set

    @property
    def ran(self) -> bool:
        return bool(self.run and self.run.files)

    def give(self, targets: Sequence[Target]) -> list[Finding]:
        """Run the tests, once, and give the project their results. List the bad links."""
        if self._faults is None:
            project, tracer = self._project, self._project.tests.tracer
            if self._runner.command:
                root = self._checker.root
                with progress(lambda: "Running the tests"):
                    self.run = run_tests(self._runner, self._checker, self._scratch / "now", root)
            links = tracer.read(self.run.files) if self.run and self.ran else []
            self._faults = project.tests.give(links)
            plans = (project.standing.plan, *(project.verifier(each).plan for each in targets))
            judged = {each.id for plan in plans for each in plan.requirements}
            self._linked = {it.test for it in links if judged.intersection(tracer.resolve(it).ids)}
        return self._faults

    def problems(self) -> Iterator[Problem | str]:
        """Judge the run as a whole, and the failures that no requirement answers for."""
        if not self.run:
            if self._checker.files.suite.tests() or project_links(self._project).declared:
                yield Problem(
                    "unverified", f"veriplan cannot tell how to run the tests. {_SET_TESTS}"
                )
            return
        result = self.run.result
        if not self._trusted:
            yield Problem("unverified", f"the work chose its own test command. {_SET_TESTS}")
        elif self._set.command and self._set != self._runner:
            yield f"the setting `tests` is new or changed, so the audit ran `{result.command}`"
        if changed := list(self._before.changed_judges(self._runner.command)):
            message = f"the work changed how the tests are run or judged: {listing(changed)}"
            yield Problem("unverified", f"{message}. Commit that first, and audit from there.")
        failed = {name for name, outcome in self.run.outcomes if outcome == "failed"}
        if not self.ran:
            yield Problem("unverified", f"`{result.command}` wrote no JUnit file. {_SET_TESTS}")
        elif not (result.passed or failed):
            yield Problem("unverified", f"`{result.command}` {result.problem}")
        if others := failed - self._linked:
            try:
                then = self._old_outcomes(new_tests=False)
            except InconclusiveError:
                then = {}
            # Where nothing passes, it is the old checkout that is broken.
            old = {it for it in others if then.get(it) == "failed" and "passed" in then.values()}
            if old:
                yield f"{listing(sorted(old), most=4)} failed before the work too"
            if others - old:
                yield Problem("failed-test", f"{listing(sorted(others - old), most=4)} failed")

    def passed_before(self, tests: Collection[str]) -> bool | str:
        """Say whether today's tests pass on the old code, or why that cannot be told."""
        try:
            then = self._old_outcomes(new_tests=True)
        except InconclusiveError as error:
            return str(error)
        return all(then.get(name) == "passed" for name in tests)

    def _run_old(self, *, new_tests: bool) -> dict[str, Fate]:
        self._old.require_apart(self._runner.command)
        checker, scratch = self._old.checker(new_tests=new_tests), self._scratch / str(new_tests)
        with progress(lambda: "Running the tests on the old code"):
            run = run_tests(self._runner, checker, scratch, self._checker.root)
        if not run.files:
            raise InconclusiveError("the tests cannot be run on the old code")
        return dict(run.outcomes)
