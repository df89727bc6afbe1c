"""What an audit found."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from veriplan import Requirement, Task
from veriplan_audit._process import Result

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

_VOID = ("broken-seal", "weakened-seal", "unapproved-seal", "broken-log", "bad-contract")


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
    digest: str | None = None
    signed: bool = False
    """A key was set, so the seal and the log had to be signed with it."""
    amendments: list[tuple[float, str]] = field(default_factory=list)
    protected: list[str] = field(default_factory=list)
    guarded: list[str] = field(default_factory=list)
    """The protected files, and those that must not appear."""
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
