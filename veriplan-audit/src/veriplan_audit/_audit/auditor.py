"""The audit. The log can count against the work, but only a check that passes now counts for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from veriplan import Finding, RequirementResult, Target, Verifier
from veriplan_audit._audit.replay import remarks, replay
from veriplan_audit._audit.rerun import Rerun
from veriplan_audit._audit.results import (
    Audit,
    Kind,
    Problem,
    RequirementRow,
    Standing,
    TaskResult,
)
from veriplan_audit._contract import Contract, Duty
from veriplan_audit._key import audit_key
from veriplan_audit._log import Log
from veriplan_audit._process import Result
from veriplan_audit._progress import Progress
from veriplan_audit._seal.state import SealState, verify_seal


def audit(target: Target, verifier: Verifier, approved: str | None) -> Audit:
    key = audit_key(target.root)
    reading = Log(target, key).read()
    seal = verify_seal(target, verifier, key, reading)
    plan, contract = verifier.plan, seal.contract
    found = Audit(plan.name, seal.digest, bool(key), seal.amendments, seal.protected, seal.guarded)
    found.problems += (
        Problem("bad-contract", _described(finding)) for finding in verifier.unread()
    )
    if reading.problem:
        found.problems.append(Problem("broken-log", reading.problem))
    found.problems += _seal_problems(seal, approved)
    found.notes += (f"not sealed yet: {addition}" for addition in seal.unsealed)
    if reading.torn:
        found.notes.append("the log's last line is torn by a kill; no finished record is lost")
    if found.void:
        return found

    progress = Progress(verifier.model, contract, reading.records)
    found.notes += remarks(plan, progress.history)
    found.problems += replay(verifier, progress.history)
    rerun = Rerun(target.code_root, plan.change, seal.guarded)
    results = {
        at: tuple(rerun.results(at, contract.duties[at]))
        for at in verifier.model.in_order(contract.duties)
        if not progress.is_skipped(at)
    }
    found.problems += rerun.problems
    _judge_tasks(found, contract, results, progress)
    _judge_requirements(found, verifier, seal)
    return found


def _described(finding: Finding) -> str:
    place = f"{finding.location}: " if finding.location else ""
    return " ".join(f"{place}{finding.message}. {finding.fix or ''}".split())


def _seal_problems(seal: SealState, approved: str | None) -> Iterator[Problem]:
    yield from (Problem("broken-seal", reason) for reason in seal.broken)
    yield from (Problem("weakened-seal", reason) for reason in seal.weakened)
    if approved is not None and not seal.broken and not seal.descends_from(approved):
        message = "the seal is not the expected one, nor grown from it without an amendment"
        yield Problem("unapproved-seal", message)


def _judge_tasks(
    found: Audit,
    contract: Contract,
    results: dict[int, tuple[Result, ...]],
    progress: Progress,
) -> None:
    duties = contract.duties
    if not duties:
        found.problems.append(Problem("unverified", "the plan has no task, so nothing is proven"))
    for at, duty in duties.items():
        faults = _faults(duty, results.get(at), progress, at)
        found.problems += (Problem(kind, f"{duty.task.label} {text}", at) for kind, text in faults)
        if at in results and (lack := duty.lack):
            found.problems.append(Problem("unverified", lack.message, at))
    standings: dict[int | None, Standing] = dict.fromkeys(results, "proven")
    for problem in sorted(found.problems, key=lambda each: each.fails):
        standings[problem.task] = problem.standing
    for at, duty in duties.items():
        standing = _worst([standings.get(each, "skipped") for each in (at, *progress.members(at))])
        found.tasks[at] = TaskResult(duty.task, standing, results.get(at, ()), tuple(duty.manual))


def _faults(
    duty: Duty, results: Sequence[Result] | None, progress: Progress, at: int
) -> Iterator[tuple[Kind, str]]:
    """Say what is wrong with a task, whose `results` are None if the run skipped it."""
    ticked, status = duty.task.checked, progress.statuses[at]
    if results is None:
        if ticked:
            yield "false-tick", "is ticked, but the run skipped it"
        return
    for result in results:
        if not result.passed:
            failure = f"`{result.command}` {result.problem}"
            if ticked:
                yield "false-tick", f"is ticked, but {failure}"
            else:
                yield "failed-check", f"fails: {failure}"
    for reason in duty.manual:
        yield "unverified", f"is manual: {reason}"
    if duty.rests_on_members:
        return
    if ticked and status != "succeeded":
        proof = "the log has no try of it" if status == "pending" else "its last try did not pass"
        yield "false-tick", f"is ticked, but {proof}"
    elif not ticked and (status != "succeeded" or progress.has_box(at)):
        yield "unfinished", "is not done"


def _judge_requirements(found: Audit, verifier: Verifier, seal: SealState) -> None:
    report = verifier.report()
    for finding in report.findings:
        if finding.verdict == "violated" or finding.severity == "blocker":
            kind: Kind = "violated-claim" if finding.verdict == "violated" else "unverified"
            found.problems.append(Problem(kind, finding.message, None, finding.requirement))
        elif finding.verdict == "unchecked":
            found.problems.append(Problem("unverified", finding.message, None, finding.requirement))
    if report.checker_missing:
        found.problems.append(Problem("unverified", "the chosen model checker is missing"))
    for result in report.requirements:
        covering = [found.tasks[at] for at in seal.coverage[result.id]]
        found.problems += _claim_problems(result, covering)
    blamed: defaultdict[str | None, list[Standing]] = defaultdict(list)
    for problem in found.problems:
        blamed[problem.requirement].append(problem.standing)
    for result in report.requirements:
        tasks = tuple(seal.coverage[result.id])
        standings = [*(found.tasks[at].standing for at in tasks), *blamed[result.id]]
        if result.verdict == "holds":
            standings.append("proven")
        standing = _worst(standings or ["unverified"])
        found.requirements.append(RequirementRow(result.requirement, standing, tasks))


def _claim_problems(result: RequirementResult, covering: Sequence[TaskResult]) -> Iterator[Problem]:
    for each in result.claims:
        if each.claim.binding and each.verdict in ("violated", "unchecked"):
            kind: Kind = "violated-claim" if each.verdict == "violated" else "unverified"
            message = f'{result.id}: "{each.claim.text}" is {each.verdict} in the plan itself'
            reason = f": {each.reason}" if each.reason else ""
            yield Problem(kind, message + reason, None, result.id)
    if result.verdict == "needs-test" and all(each.standing == "skipped" for each in covering):
        which = "no task that ran" if covering else "no task"
        yield Problem("unverified", f"{which} covers {result.id}", None, result.id)


def _worst(standings: Sequence[Standing]) -> Standing:
    return min(standings, key=("failed", "unverified", "proven", "skipped").index)
