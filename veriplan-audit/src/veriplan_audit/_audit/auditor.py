"""The audit. The log can count against the work, but only a check that passes now counts for it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from veriplan import RequirementResult, Target, Verifier
from veriplan_audit._audit.replay import Replay
from veriplan_audit._audit.rerun import Rerun
from veriplan_audit._audit.results import (
    Audit,
    Kind,
    Problem,
    RequirementRow,
    Standing,
    TaskResult,
)
from veriplan_audit._contract import Duty, read_contract
from veriplan_audit._key import audit_key
from veriplan_audit._log import Log
from veriplan_audit._process import Result
from veriplan_audit._seal.state import SealState, verify_seal
from veriplan_audit._work.progress import has_own_proof


def audit(target: Target, verifier: Verifier, approved: str | None) -> Audit:
    key = audit_key(target.root)
    reading = Log(target, key).read()
    seal = verify_seal(target, verifier, key, reading)
    contract = read_contract(verifier.plan)
    found = Audit(
        verifier.plan.name, seal.digest, bool(key), list(seal.amendments), sorted(seal.protected)
    )
    found.problems += [Problem("broken-log", reading.problem)] if reading.problem else []
    found.problems += _seal_problems(seal, approved)
    found.problems += (
        Problem("bad-contract", f"{each.location}: {each.message}") for each in contract.findings
    )
    found.notes += (f"not sealed yet: {addition}" for addition in seal.unsealed)
    if reading.torn:
        found.notes.append("the log's last line is torn by a kill; no finished record is lost")
    if found.void:
        return found

    replay = Replay(verifier, reading.records)
    found.notes += replay.forced()
    found.problems += replay.problems()
    rerun = Rerun(target, seal.protected)
    duties, model = contract.duties, verifier.model
    results: dict[int, tuple[Result, ...]] = {}
    for at in model.in_order(duties):
        if not replay.skipped(at):
            results[at] = tuple(rerun.results(at, duties[at]))
    found.problems += rerun.problems
    _judge_tasks(found, duties, results, replay)
    _judge_requirements(found, verifier, seal)
    return found


def _seal_problems(seal: SealState, approved: str | None) -> Iterator[Problem]:
    yield from (Problem("broken-seal", reason) for reason in seal.broken)
    yield from (Problem("weakened-seal", reason) for reason in seal.weakened)
    if approved is not None and not seal.broken and not seal.descends_from(approved):
        message = f"the seal is not `{approved}`, nor grown from it without an amendment"
        yield Problem("unapproved-seal", message)


def _judge_tasks(
    found: Audit, duties: dict[int, Duty], results: dict[int, tuple[Result, ...]], replay: Replay
) -> None:
    if not duties:
        found.problems.append(Problem("unverified", "the plan has no task, so nothing is proven"))
    for at, duty in duties.items():
        faults = _faults(at, duty, results.get(at), replay)
        found.problems += (Problem(kind, f"{duty.task.label} {text}", at) for kind, text in faults)
    standings: dict[int | None, Standing] = dict.fromkeys(results, "proven")
    for problem in sorted(found.problems, key=lambda each: each.fails):
        standings[problem.task] = "failed" if problem.fails else "unverified"
    for at, duty in duties.items():
        standing = _worst([standings.get(each, "skipped") for each in (at, *replay.members(at))])
        found.tasks[at] = TaskResult(duty.task, standing, results.get(at, ()), tuple(duty.manual))


def _faults(
    at: int, duty: Duty, results: Sequence[Result] | None, replay: Replay
) -> Iterator[tuple[Kind, str]]:
    """Say what is wrong with a task, whose `results` are None if the run skipped it."""
    ticked = duty.task.checked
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
    if duty.task.subtasks and not has_own_proof(duty):
        return
    if not duty.manual and all(check.trivial for check in duty.checks):
        yield "unverified", "has no check that tests anything"
    if not ticked:
        yield "unfinished", "is not done"
    elif replay.status(at) != "succeeded":
        tried = replay.status(at) != "pending"
        proof = "its last try did not pass" if tried else "the log has no try of it"
        yield "false-tick", f"is ticked, but {proof}"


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
        tasks = tuple(seal.coverage.get(result.id, ()))
        found.problems += _claim_problems(result, covered=bool(tasks))
        standings = [found.tasks[at].standing for at in tasks]
        standings += (
            "failed" if problem.fails else "unverified"
            for problem in found.problems
            if problem.requirement == result.id
        )
        if result.verdict == "holds":
            standings.append("proven")
        standing = _worst(standings or ["unverified"])
        found.requirements.append(RequirementRow(result.requirement, standing, tasks))


def _claim_problems(result: RequirementResult, *, covered: bool) -> Iterator[Problem]:
    for each in result.claims:
        if each.claim.binding and each.verdict in ("violated", "unchecked"):
            kind: Kind = "violated-claim" if each.verdict == "violated" else "unverified"
            message = f'{result.id}: "{each.claim.text}" is {each.verdict} in the plan itself'
            reason = f": {each.reason}" if each.reason else ""
            yield Problem(kind, message + reason, None, result.id)
    if result.verdict == "needs-test" and not covered:
        yield Problem("unverified", f"no task covers {result.id}", None, result.id)


def _worst(standings: Sequence[Standing]) -> Standing:
    return min(standings, key=("failed", "unverified", "proven", "skipped").index)
