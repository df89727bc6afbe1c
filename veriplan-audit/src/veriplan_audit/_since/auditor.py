"""`veriplan audit --since`: is a change done? One run of the tests serves all that are audited."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from veriplan import InputError, Link, Plan, Project, RequirementResult, Target, only_root
from veriplan.cli import chosen_targets, name_one
from veriplan.layout import active_changes, archived_changes
from veriplan.wording import folded, listing
from veriplan_audit._audit.result import (
    Audit,
    Kind,
    Problem,
    RequirementRow,
    described,
    plan_problems,
    worst,
)
from veriplan_audit._audit.tasks import Tasks
from veriplan_audit._change import opened, require_change, touched_by
from veriplan_audit._checker import Checker
from veriplan_audit._contract import Contract, read_contract
from veriplan_audit._log import Log, Record, audit_key
from veriplan_audit._past import changed_since, commit_of, folders_of, git, in_git
from veriplan_audit._progress import History, Progress
from veriplan_audit._runner import leaving_no_trace
from veriplan_audit._since.before import Before, linked_tests
from veriplan_audit._since.edits import missing_files, rewordings, task_edits
from veriplan_audit._since.evidence import Evidence
from veriplan_audit._since.standing import edited_to_pass, plans_at_work
from veriplan_audit._since.suite import ProjectTests
from veriplan_audit._since.work import without_work
from veriplan_trace.fingerprint import wording_of
from veriplan_trace.links import project_links
from veriplan_trace.strength import rests_on_tests

_OPTIONAL = "it says neither SHALL nor MUST"


def audits(args: Namespace) -> dict[Target, Audit]:
    targets = chosen_targets(args)
    root = only_root(targets, args.targets)
    project = opened(root, args.plugins)
    commit = _start(project.code_root, args.since)
    if not args.change and all(
        Path(it).resolve() in (root, project.code_root) for it in args.targets
    ):
        targets = _worked_on(project, commit, args.since)
    for target in targets:
        require_change(target, project.verifier(target))
    project = opened(root, args.plugins)  # Its plugins are not settled yet, so no plan is open.
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="veriplan-")))
        checker = Checker(project.code_root, (), leaving_no_trace(scratch))
        before = stack.enter_context(Before(project, checker, commit))
        before.open(targets)
        # A plugin that the work turned off still has its say.
        kept = tuple(it for it in project.settings.disable if it in before.project.settings.disable)
        changed = before.changed_settings()
        project.settings = replace(project.settings, disable=kept)
        tests = stack.enter_context(ProjectTests(project, checker, before, scratch))
        auditor = _Auditor(project, checker, before, tests, targets)
        found = {each: auditor.audit(each, challenge=args.challenge) for each in targets}
    for each in found.values():
        each.notes[:0] = [f"these settings changed: {listing(changed)}"] * bool(changed)
    return found


def _start(root: Path, name: str) -> str:
    """Find where the work left a commit, so that `main` will do when that has moved on."""
    if not in_git(root):
        raise InputError(
            "--since needs a git repository", "Commit the project, or seal the change."
        )
    if not (commit := commit_of(root, name)):
        fix = "Give a branch, a tag or a commit. In a shallow clone, fetch it first."
        raise InputError(f"`{name}` is not a commit of this repository", fix)
    return git(root, "merge-base", commit, "HEAD") or commit


def _worked_on(project: Project, commit: str, name: str) -> list[Target]:
    """Choose the changes that differ from a commit or, if none does, the one that is active."""
    root, active = project.root, active_changes(project.root)
    changed = changed_since(root, commit) if root == project.code_root else ()
    folders = folders_of(root, changed)
    found = [each for each in (*active, *archived_changes(root)) if each.folder in folders]
    if not found and len(active) != 1:
        fix = name_one(active) if active else "Name an archived one, or give an earlier commit."
        raise InputError(f"no change differs from `{name}`", fix)
    return found or active


class _Auditor:
    def __init__(
        self,
        project: Project,
        checker: Checker,
        before: Before,
        tests: ProjectTests,
        targets: Sequence[Target],
    ) -> None:
        self._project = project
        self._checker = checker
        self._before = before
        self._tests = tests
        self._targets = targets
        self._evidence = Evidence(before, checker.files, guessed=tests.guessed)

    def audit(self, target: Target, *, challenge: bool) -> Audit:
        verifier = self._project.verifier(target)
        plan, contract = verifier.plan, read_contract(verifier.plan)
        found = Audit(plan.name, since=self._before.commit)
        found.problems += (Problem("bad-contract", described(each)) for each in verifier.unread())
        if found.void:
            return found
        faults = self._tests.give(self._targets)
        found.run = self._tests.run.result if self._tests.run else None
        report = verifier.report(faults)
        found.add(plan_problems(report))
        ticks = Progress(verifier.model, contract, None)
        log = History(verifier.model, _records(target, contract))
        Tasks(found, verifier, contract, ticks, log).judge(self._checker)
        results = [
            each for each in report.requirements if not self._superseded(target, each, found)
        ]
        evidence = dict(self._judge(found, results))
        found.add(self._of_project)
        found.add(self._edits(target, plan, contract))
        found.add(self._evidence.weakened([*results, *self._standing]))
        layout = target.layout
        refusals = None if target.archived else layout.refusals(plan.change, layout.neighbours())
        found.add(Problem("not-archivable", described(each)) for each in refusals or ())
        tested = [
            each for each in results if rests_on_tests(each) and not each.requirement.optional
        ]
        if not found.problems:
            found.add(self._idle(target, tested, contract))
        if challenge and not found.problems:
            evidence |= dict(self._challenge(found, target, tested))
        for each in results:
            blamed = (it.standing for it in found.problems if it.requirement == each.id)
            own = worst(("skipped" if evidence[each.id] == _OPTIONAL else "proven", *blamed))
            found.requirements.append(RequirementRow(each.requirement, own, (), evidence[each.id]))
        return found

    def _judge(
        self, found: Audit, results: Sequence[RequirementResult]
    ) -> Iterator[tuple[str, str]]:
        for each in results:
            failed = any(link.failed for link in each.tests)
            if each.requirement.optional and not failed:
                yield each.id, _OPTIONAL
            elif failed or rests_on_tests(each):
                reason, problem = self._evidence.of_change(each)
                if problem and each.tests and not self._tests.ran:
                    reason, problem = "its tests did not run", replace(problem, kind="unverified")
                found.problems += filter(None, [problem])
                yield each.id, reason
            else:
                yield each.id, "decided by the model check" if each.verdict == "holds" else ""

    def _superseded(self, target: Target, result: RequirementResult, found: Audit) -> bool:
        """Whether a change that was archived later has modified or removed it."""
        if not target.archived or not target.layout.standing:
            return False
        name, wording = folded(result.id), wording_of(result.requirement)
        standing = self._project.standing.plan.requirements
        if any(folded(each.id) == name and wording_of(each) == wording for each in standing):
            return False
        for other in archived_changes(target.root):
            later = other != target and other.folder.name[:10] >= target.folder.name[:10]
            if later and name in touched_by(self._project.verifier(other).plan):
                found.notes.append(f"{result.id} is left out: {other.folder.name} has changed it")
                return True
        return False

    @cached_property
    def _standing(self) -> Sequence[RequirementResult]:
        return self._project.standing.report().requirements

    @cached_property
    def _of_project(self) -> list[Problem | str]:
        """What is the same for every change: the run itself, and the standing requirements."""
        project, before = self._project, self._before
        plans = plans_at_work(project, self._targets, before)
        touched = {name for each in plans for name in touched_by(each)}
        has = linked_tests(project_links(project))
        setting = listing([*before.changed_runner_settings(), *self._tests.scripts])
        found = [*self._tests.problems(), *self._evidence.silenced()]
        found += [f"the test runner's settings changed in {setting}"] * bool(setting)
        if setting and (unrun := self._tests.no_longer_run()) is not None:
            message = f"{listing(unrun, most=4)} passed before, and did not run: {setting} changed"
            found += [Problem("lost-test", message)] * bool(unrun)
            setting = ""  # The old code has shown what that does, so no doubt is left.
        standing = [it for it in self._standing if self._tests.ran and folded(it.id) not in touched]
        for each in (it for it in standing if it.tests or it.id in before.links):
            had = before.links.get(each.id, ())
            found += self._evidence.of_standing(each, had, has.get(each.id, ()), setting)
        blamed = {each.requirement for each in found if isinstance(each, Problem)}
        clear = [each for each in standing if each.id not in blamed]
        found += edited_to_pass(clear, plans, before, self._tests, self._checker.files)
        old = [
            it for it in before.project.standing.plan.requirements if folded(it.id) not in touched
        ]
        found += rewordings(old, project.standing.plan.requirements)
        catalog = project_links(project).catalog
        kept = {wording_of(each) for each in project.standing.plan.requirements}
        for name in (it.id for it in old if it.id in before.links and wording_of(it) not in kept):
            if not catalog.resolve(Link("", name)).ids:
                message = f"{name} had a test, and is gone though no change removes it"
                found.append(Problem("lost-test", message))
        return found

    def _edits(self, target: Target, plan: Plan, contract: Contract) -> Iterator[Problem | str]:
        """Say how the change itself was edited, and which files its ticked tasks miss."""
        if self._before.project is self._project:
            yield "the plans are in a store, so they were not compared with their past"
        if old := self._before.plan(target):
            yield from rewordings(old.requirements, plan.requirements)
            yield from task_edits(read_contract(old), contract)
        known = {*self._checker.files.listed, *self._before.names, *self._before.changed}
        yield from missing_files(plan, self._checker.root, known)

    def _idle(
        self, target: Target, tested: Sequence[RequirementResult], contract: Contract
    ) -> Iterator[Problem | str]:
        before, plan = self._before, self._project.verifier(target).plan
        if contract.existed:
            yield from (f"the behaviour is said to have existed: {it}" for it in contract.existed)
        elif tested:
            yield from without_work(
                tested, before, self._evidence, self._tests, self._checker.files
            )
        elif not any(it.checks or it.manual or it.exists for it in contract.duties.values()):
            old = before.plan(target)
            dropped = old and old.requirements and not (plan.requirements or plan.retired)
            if dropped or all(name.startswith(f"{target.layout.home}/") for name in before.changed):
                said = "it dropped every requirement" if dropped else "only plans have changed"
                yield Problem("unverified", f"nothing but its ticks shows the work, and {said}")
            else:
                yield "no test or check is about this work, so its ticks are taken at their word"

    def _challenge(
        self, found: Audit, target: Target, tested: Sequence[RequirementResult]
    ) -> Iterator[tuple[str, str]]:
        from veriplan_trace.challenge.command import challenge  # noqa: PLC0415
        from veriplan_trace.scope import Scope  # noqa: PLC0415

        names = frozenset(folded(each.id) for each in tested)
        scope = Scope(opened(target.root, self._project.plugins), {target: names})
        for result, strength in challenge(scope, keep=False).graded if tested else ():
            yield result.id, f"{strength.grade}: {strength.reason}"
            if strength.grade != "challenged":
                place = "".join(f", as at {it.file}:{it.line}" for it in strength.survivors[:1])
                message = f"{result.id}: {strength.reason}{place}"
                kind: Kind = "survived" if strength.grade == "survived" else "unverified"
                found.problems.append(Problem(kind, message, None, result.id))


def _records(target: Target, contract: Contract) -> list[Record]:
    """Read the log only for what cannot be checked again: sign-offs and passing states."""
    duties = contract.duties.values()
    if any(each.manual or any(it.once for it in each.checks) for each in duties):
        return Log(target, audit_key(target.root)).trusted().records
    return []
