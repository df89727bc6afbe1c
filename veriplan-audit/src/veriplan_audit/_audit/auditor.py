"""The audit. The log can count against the work, but only a check that passes now counts for it."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from veriplan import Change, Finding, Plan, Requirement, RequirementResult, Target, Task, Verifier
from veriplan.wording import listing
from veriplan_audit._contract import Contract, Duty, plain_path
from veriplan_audit._log import Log, audit_key
from veriplan_audit._monitor.engine import Monitor
from veriplan_audit._process import Result, run_check
from veriplan_audit._progress import History, Progress
from veriplan_audit._seal.state import SealState, verify_seal
from veriplan_audit._workspace import Watch, watched

_VOID = ("broken-seal", "weakened-seal", "unapproved-seal", "broken-log", "bad-contract")


Kind = Literal[
    "broken-seal",
    "weakened-seal",
    "unapproved-seal",
    "broken-log",
    "bad-contract",
    "failed-check",
    "false-tick",
    "unfinished",
    "changed-files",
    "out-of-order",
    "violated-claim",
    "unverified",
]
Standing = Literal["failed", "unverified", "proven", "skipped"]


@dataclass(frozen=True, slots=True)
class Problem:
    kind: Kind
    message: str
    task: int | None = None
    """The position of the task that it is about."""
    requirement: str | None = None

    @property
    def fails(self) -> bool:
        """Whether it shows a fault in the work, as against leaving the work in doubt."""
        return self.kind not in (*_VOID, "unverified")

    @property
    def standing(self) -> Standing:
        """How it leaves the task or the requirement that it is about."""
        return "failed" if self.fails else "unverified"


@dataclass(frozen=True, slots=True)
class TaskResult:
    task: Task
    standing: Standing
    checks: tuple[Result, ...] = ()
    """Its commands, then its `exists:` bullets."""
    manual: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class RequirementRow:
    requirement: Requirement
    standing: Standing
    tasks: tuple[int, ...]


@dataclass(slots=True)
class Audit:
    change: str
    seal: SealState
    signed: bool
    """A key was set, so the seal and the log had to be signed with it."""
    notes: list[str] = field(default_factory=list)
    """What a reader should know, though it fails nothing."""
    problems: list[Problem] = field(default_factory=list)
    tasks: dict[int, TaskResult] = field(default_factory=dict)
    requirements: list[RequirementRow] = field(default_factory=list)
    project: str | None = None
    """Set if the command was given several."""

    @property
    def void(self) -> bool:
        """Whether the contract or the log cannot be trusted, so that no check may run."""
        return any(problem.kind in _VOID for problem in self.problems)

    @property
    def exit_code(self) -> int:
        if not self.void and any(problem.fails for problem in self.problems):
            return 1
        return 2 if self.problems else 0

    @property
    def verdict(self) -> str:
        return ("proven", "failed", "not-established")[self.exit_code]


def audit(target: Target, verifier: Verifier, approved: str | None) -> Audit:
    key = audit_key(target.root)
    reading = Log(target, key).read()
    seal = verify_seal(target, verifier, key, reading)
    plan, contract = verifier.plan, seal.contract
    found = Audit(plan.name, seal, bool(key))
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
    found.notes += _remarks(plan, progress.history)
    found.problems += replay(verifier, progress.history)
    rerun = _Rerun(target.code_root, plan.change, seal.guarded)
    results = {
        at: tuple(rerun.results(at, contract.duties[at]))
        for at in verifier.model.in_order(contract.duties)
        if not progress.is_skipped(at)
    }
    found.problems += rerun.problems
    _judge_tasks(found, contract, results, progress)
    _judge_requirements(found, verifier)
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
        if at in results and (error := duty.missing_check):
            found.problems.append(Problem("unverified", error.message, at))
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


def _judge_requirements(found: Audit, verifier: Verifier) -> None:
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
        covering = [found.tasks[at] for at in found.seal.coverage[result.id]]
        found.problems += _claim_problems(result, covering)
    blamed: defaultdict[str | None, list[Standing]] = defaultdict(list)
    for problem in found.problems:
        blamed[problem.requirement].append(problem.standing)
    for result in report.requirements:
        tasks = tuple(found.seal.coverage[result.id])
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


class _Rerun:
    """Runs checks again. Files are compared after each, so none can undo an earlier one's edit."""

    def __init__(self, root: Path, change: Change, guarded: Iterable[str]) -> None:
        self.problems: list[Problem] = []
        self._root = root
        self._watch = Watch(root, watched(root, change, guarded))

    def results(self, position: int, duty: Duty) -> Iterator[Result]:
        for check in duty.checks:
            yield run_check(check, self._root)
            if names := listing(self._watch.changed()):
                message = f"the check `{check.command}` of {duty.task.label} changed {names}"
                self.problems.append(Problem("changed-files", message, position))
        for path in duty.exists:
            found = os.path.exists(self._root / plain_path(path))
            yield Result(f"exists: {path}", None, "", 0, None if found else "finds no such file")
