"""Holding sealed work to the tests of standing requirements, which its checks may leave out."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from veriplan import Link, Plan, Project, Target
from veriplan.cli import progress
from veriplan.wording import folded, listing
from veriplan_audit._audit.result import Problem
from veriplan_audit._change import touched_by
from veriplan_audit._checker import Checker, InconclusiveError, OldCode
from veriplan_audit._past import commit_of, fork_point, git
from veriplan_audit._process import Result
from veriplan_audit._runner import SET_TESTS, guessed_runner, leaving_no_trace, run_tests
from veriplan_audit._seal.pins import tests_of
from veriplan_audit._since.before import Before
from veriplan_audit._since.standing import edited_to_pass, plans_at_work
from veriplan_audit._since.suite import ProjectTests
from veriplan_trace.links import project_links
from veriplan_trace.settings import Runner, runner_of

_CHOOSES = re.compile(r"\s(?:-[tgfk]|--grep|--fgrep|--test-?[nN]ame-?[pP]attern|-run|-Dtest)\b")


def broken_beside(
    project: Project,
    plan: Plan,
    checker: Checker,
    passed: Sequence[Result],
    old: Callable[[], OldCode],
) -> Iterator[Problem | str]:
    """A test that fails on the sealed code too is not the work's fault."""
    links, touched = project_links(project), touched_by(plan)
    standing = {it.id for it in project.standing.plan.requirements if folded(it.id) not in touched}
    ran = {name for each in passed for name in _ran(each, checker)}
    files = {
        test.file
        for link, test, _ in links.declared
        if test and ran.isdisjoint((test.id, test.file))
        if standing.intersection(links.catalog.resolve(link).ids)
    }
    if not files:
        return
    runner = own if (own := runner_of(project.settings)).command else guessed_runner(checker.files)
    if not (runner and (now := _run(project, runner, checker, files))):
        yield f"no check runs the standing requirements' tests, and the audit cannot. {SET_TESTS}"
        return
    resolve = project.tests.tracer.resolve
    outdated = {it.test for it in now if touched.intersection(map(folded, resolve(it).ids))}
    failed = [it for it in now if it.failed and it.test not in outdated]
    failed = [it for it in failed if standing.intersection(resolve(it).ids)]
    try:
        if failed:
            old().require_apart(runner.command)
        then = _run(project, runner, old().checker(new_tests=False), files) if failed else []
    except InconclusiveError:
        then = []
    if before := {it.test for it in then if it.failed} & {it.test for it in failed}:
        yield f"{listing(sorted(before), most=4)} failed on the sealed code too"
    for link in (it for it in failed if it.test not in before):
        name = listing(resolve(link).ids)
        yield Problem("failed-test", f"{name} is not part of the change, and {link.test} failed")


def edited_beside(
    project: Project, target: Target, checker: Checker, sealed: str
) -> Iterator[Problem | str]:
    """Compare with the sealed commit, unless a merge or a rebase has brought in others' work."""
    root, files = checker.root, checker.files
    fork, commit = fork_point(root), commit_of(root, sealed)
    if fork and git(root, "merge-base", fork, commit) != fork:
        commit = fork
    if not commit:
        return
    with Before(project, checker, commit) as before, TemporaryDirectory(prefix="veriplan-") as name:
        if any(map(files.is_test_code, before.changed.intersection(before.names))):
            before.open([target])
            plans = plans_at_work(project, [target], before)
            standing = project.standing.report().requirements
            with ProjectTests(project, checker, before, Path(name)) as tests:
                yield from edited_to_pass(standing, plans, before, tests, files)


def _ran(result: Result, checker: Checker) -> Collection[str]:
    """Name the tests that a check ran or, where its runner does not say, their files."""
    if result.tests and result.tests.tests is not None:
        return result.tests.tests
    whole = result.tests and not _CHOOSES.search(result.command)
    return tests_of(checker.reach(result.command), checker.files) if whole else ()


def _run(project: Project, runner: Runner, checker: Checker, files: Collection[str]) -> list[Link]:
    with TemporaryDirectory(prefix="veriplan-") as name, progress(lambda: "Running standing tests"):
        scratch, only = Path(name), sorted(it for it in files if it in checker.files)
        quiet = Checker(checker.root, (), leaving_no_trace(scratch, checker.environment))
        run = run_tests(runner, quiet, scratch / "run", project.code_root, only)
        links = list(project.tests.tracer.read(run.files)) if run.files else []
        for each in run.made:
            each.unlink(missing_ok=True)
    return links
