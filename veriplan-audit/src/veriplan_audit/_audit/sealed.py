"""The sealed audit. The log can count against the work, but only a pass now counts for it."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from veriplan import ChangeReport, Plan, Plugins, Project, Target, Verifier
from veriplan.wording import listing
from veriplan_audit._audit.result import (
    Audit,
    Problem,
    RequirementRow,
    Standing,
    described,
    plan_problems,
    worst,
)
from veriplan_audit._audit.scrutiny import Scrutiny
from veriplan_audit._audit.tasks import Tasks
from veriplan_audit._change import opened
from veriplan_audit._checker import Checker
from veriplan_audit._log import Log, audit_key, digest
from veriplan_audit._monitor.engine import Monitor
from veriplan_audit._past import changed_since, checked_out, commits_of
from veriplan_audit._progress import History, Progress
from veriplan_audit._seal.history import replaced_seals
from veriplan_audit._seal.state import SealState, verify_seal


def audit(target: Target, plugins: Plugins, approved: str | None) -> Audit:
    """An archived change that does not pass today is judged as it was when it was archived."""
    root, key = target.root, audit_key(target.root)
    found = _audit(target, opened(root, plugins), key, approved, os.environ)
    if not (found.exit_code and target.archived and root == target.code_root):
        return found
    folder = target.shown(target.folder)
    commits = commits_of(root, [folder], "HEAD")
    if not (commits and changed_since(root, commits[-1])):
        return found
    with checked_out(root, commits[-1]) as checkout:
        old = Target(checkout.root, checkout.root / folder)
        then = _audit(old, opened(old.root, plugins), key, approved, checkout.equip())
    then.commit = commits[-1]
    then.notes.append(f"on today's files, the first problem is: {found.problems[0].message}")
    return then


def _audit(
    target: Target,
    project: Project,
    key: bytes | None,
    approved: str | None,
    environment: Mapping[str, str],
) -> Audit:
    verifier, reading = project.verifier(target), Log(target, key).read()
    seal = verify_seal(target, verifier, key, reading)
    found = Audit(verifier.plan.name, seal, bool(key))
    found.problems += (Problem("bad-contract", described(each)) for each in verifier.unread())
    if reading.problem:
        found.problems.append(Problem("broken-log", reading.problem))
    found.problems += _seal_problems(seal, approved)
    found.notes += (f"not sealed yet: {addition}" for addition in seal.unsealed)
    found.notes += (f"the main branch changed {each}" for each in seal.inherited)
    if reading.torn:
        found.notes.append("the log's last line is torn by a kill; no finished record is lost")
    if seal.entries:
        known = [*map(digest, seal.entries), *(each.get("digest") for each in reading.records)]
        seal.amendments = sorted((*seal.amendments, *replaced_seals(target, known)))
    if found.void:
        return found

    progress = Progress(verifier.model, seal.contract, reading.records)
    found.notes += _remarks(verifier.plan, progress.history)
    found.problems += replay(verifier, progress.history)
    checker = Checker(target.code_root, seal.guarded, environment)
    Tasks(found, verifier, seal.contract, progress, progress.history).judge(checker, seal.guarded)
    report = verifier.report()
    found.problems += plan_problems(report)
    with Scrutiny(found, seal, target, checker) as scrutiny:
        found.add(scrutiny.problems(report, project))
    _judge_requirements(found, seal, report)
    return found


def _seal_problems(seal: SealState, approved: str | None) -> Iterator[Problem]:
    yield from (Problem("broken-seal", reason) for reason in seal.broken)
    yield from (Problem("weakened-seal", reason) for reason in seal.weakened)
    if approved is not None and not seal.broken and not seal.descends_from(approved):
        message = "the seal is not the expected one, nor grown from it without an amendment"
        yield Problem("unapproved-seal", message)


def _judge_requirements(found: Audit, seal: SealState, report: ChangeReport) -> None:
    for result in report.requirements:
        covering = [found.tasks[at] for at in seal.coverage[result.id]]
        if failed := [each.test for each in result.tests if each.failed]:
            message = f"{result.id}: {listing(failed)} failed"
            found.problems.append(Problem("failed-test", message, None, result.id))
        if result.verdict == "needs-test" and all(each.standing == "skipped" for each in covering):
            message = f"{'no task that ran' if covering else 'no task'} covers {result.id}"
            found.problems.append(Problem("unverified", message, None, result.id))
    blamed: defaultdict[object, list[Standing]] = defaultdict(list)
    for problem in found.problems:
        blamed[problem.requirement].append(problem.standing)
        blamed[problem.task].append(problem.standing)
    for at, each in found.tasks.items():
        found.tasks[at] = replace(each, standing=worst((each.standing, *blamed[at])))
    for result in report.requirements:
        tasks = tuple(seal.coverage[result.id])
        standings = [*(found.tasks[at].standing for at in tasks), *blamed[result.id]]
        if result.verdict == "holds":
            standings.append("proven")
        standing = worst(standings or ["unverified"])
        found.requirements.append(RequirementRow(result.requirement, standing, tasks))


def replay(verifier: Verifier, history: History) -> Iterator[Problem]:
    """Find where the plan or its claims do not allow what the log says happened."""
    monitor = Monitor(verifier, infer_skips=True)
    for event in history.events():
        for notice in monitor.feed(*event):
            if notice.kind == "illegal":
                yield Problem("out-of-order", notice.message, event.task)
    for each in monitor.verdicts:
        if each.verdict == "violated" and each.claim.binding:
            name = each.requirement.id
            message = f'{name}: the logged work breaks "{" ".join(each.claim.text.split())}"'
            yield Problem("violated-claim", message, None, name)


def _remarks(plan: Plan, history: History) -> Iterator[str]:
    """Say what in the log a reader should know of, though it fails nothing."""
    for at in sorted(history.forced):
        yield f"task {plan.tasks[at].id} was run with --force"
    for at in sorted(history.fixed):
        yield f"{plan.tasks[at].label} broke after later work had started, and was fixed"
    if early := [task.label for at, task in enumerate(plan.tasks) if history.passed_unsealed(at)]:
        yield f"{listing(early)} passed before the seal, on checks that were not pinned"
