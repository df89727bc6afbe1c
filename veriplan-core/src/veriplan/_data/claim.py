"""What a sentence promises, and what became of the promise."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from veriplan._data.finding import Doubt, Evidence, Finding
from veriplan._data.names import Ref
from veriplan._data.requirements import Category, Form
from veriplan._data.source import Location

if TYPE_CHECKING:
    from veriplan.logic import Formula, Status

Verdict = Literal["violated", "unchecked", "needs-test", "holds"]

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
"""Worst first."""


@dataclass(frozen=True, slots=True)
class Grounding:
    """The tasks that one statement names."""

    names: Mapping[Ref, tuple[str, ...]]
    """What each reference stands for. One that stands for nothing is absent."""
    problem: str | None = None
    """Why the statement cannot be checked, if so."""
    findings: tuple[Finding, ...] = ()

    @property
    def tasks(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for names in self.names.values() for name in names))


@dataclass(frozen=True, slots=True)
class Claim:
    """One thing to decide."""

    text: str
    location: Location
    category: Category
    reading: str
    """The claim read back to its author."""
    binding: bool = True
    tasks: tuple[str, ...] = ()
    form: Form[str] | None = None
    formula: Formula | None = None
    condition: Formula | None = None
    """What must be able to happen for the claim to say anything."""
    problem: str | None = None
    """Why no checker can be asked, if so."""
    proviso: str | None = None
    """A condition that the model lacks. The claim may hold, but is never called violated."""
    hint: str = ""
    """Advice on its wording, for a verbose report."""
    trigger: str = ""
    """What sets it off and what must follow, for the report of a violation."""


class Step(NamedTuple):
    """A task, by its position in `Plan.tasks`, takes a new status."""

    task: int
    status: Status


@dataclass(frozen=True, slots=True)
class Outcome:
    """A checker's answer.

    `steps` show a run that breaks the claim or, for a "can happen" claim, one that meets it.
    They may leave tasks out. The core fills those in as late as it can: they fail if they are
    among the `failures`, and else succeed, unless the plan skips them.
    """

    verdict: Literal["holds", "violated", "unchecked"]
    reason: str | None = None
    steps: tuple[Step, ...] | None = None
    failures: frozenset[int] = frozenset()
    evidence: Evidence = "decided"
    doubt: Doubt | None = None
    """Why it is `unchecked`. If None, the core looks whether the checker spent its budget."""

    def __post_init__(self) -> None:
        if self.verdict not in ("holds", "violated", "unchecked"):
            raise ValueError(f"verdict={self.verdict!r} must be holds, violated or unchecked")
        if self.doubt not in (None, *get_args(Doubt)):
            raise ValueError(f"doubt={self.doubt!r} must be one of {', '.join(get_args(Doubt))}")


@dataclass(frozen=True, slots=True)
class Checker:
    """A model checker, as `--checker` knows it."""

    name: str
    aliases: tuple[str, ...] = ()
    default: bool = False
    """Use it when none is named, and for what another declines."""
    missing: str | None = None
    """Why it cannot run here, and how to mend that."""
    versions: Callable[[], str] | None = None
    """Names the tools that it runs. Give this to have its decisions cached until that changes."""
