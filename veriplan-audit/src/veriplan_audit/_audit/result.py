"""What an audit found, with a seal or without."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from veriplan import ChangeReport, Finding, Requirement, Task
from veriplan_audit._process import Result
from veriplan_audit._seal.state import SealState

_VOID = ("broken-seal", "weakened-seal", "unapproved-seal", "broken-log", "bad-contract")

Kind = Literal[
    "broken-seal",
    "weakened-seal",
    "unapproved-seal",
    "broken-log",
    "bad-contract",
    "failed-check",
    "false-tick",
    "regressed",
    "unfinished",
    "changed-files",
    "out-of-order",
    "violated-claim",
    "untested",
    "failed-test",
    "lost-test",
    "survived",
    "not-archivable",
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
    signed_by: str | None = None


@dataclass(frozen=True, slots=True)
class RequirementRow:
    requirement: Requirement
    standing: Standing
    tasks: tuple[int, ...] = ()
    """With a seal: those that cover it."""
    evidence: str = ""
    """Without one: what decided it."""


@dataclass(slots=True)
class Audit:
    change: str
    seal: SealState | None = None
    signed: bool = False
    """A key was set, so the seal and the log had to be signed with it."""
    since: str | None = None
    """The commit that the work is compared with, where there is no seal."""
    commit: str | None = None
    """Set if an old commit was audited, and not the working tree."""
    run: Result | None = None
    """That of the project's tests."""
    notes: list[str] = field(default_factory=list)
    """What a reader should know, though it fails nothing."""
    problems: list[Problem] = field(default_factory=list)
    tasks: dict[int, TaskResult] = field(default_factory=dict)
    requirements: list[RequirementRow] = field(default_factory=list)
    project: str | None = None
    """Set if the command was given several."""

    def add(self, items: Iterable[Problem | str]) -> None:
        """Take problems, each once, and notes."""
        for each in items:
            if isinstance(each, str):
                self.notes.append(each)
            elif each not in self.problems:
                self.problems.append(each)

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


def worst(standings: Iterable[Standing]) -> Standing:
    return min(standings, key=("failed", "unverified", "proven", "skipped").index)


def described(finding: Finding) -> str:
    place = f"{finding.location}: " if finding.location else ""
    return " ".join(f"{place}{finding.message}. {finding.fix or ''}".split())


def plan_problems(report: ChangeReport) -> Iterator[Problem]:
    """Yield what keeps the plan itself from passing its check. Tests are judged elsewhere."""
    for finding in report.findings:
        if finding.verdict == "violated":
            yield Problem("violated-claim", finding.message, None, finding.requirement)
        elif finding.verdict == "unchecked" or finding.severity == "blocker":
            yield Problem("unverified", finding.message, None, finding.requirement)
    if report.checker_missing:
        yield Problem("unverified", "the chosen model checker is missing")
    for result in report.requirements:
        for each in (it for it in result.claims if it.claim.binding and it.evidence != "tested"):
            if each.verdict in ("violated", "unchecked"):
                kind: Kind = "violated-claim" if each.verdict == "violated" else "unverified"
                message = f'{result.id}: "{each.claim.text}" is {each.verdict} in the plan itself'
                reason = f": {each.reason}" if each.reason else ""
                yield Problem(kind, message + reason, None, result.id)
