"""What a sentence promises, a checker's answer, and the cause and fix of a violation."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

from veriplan._data.finding import Doubt, Evidence, Finding
from veriplan._data.plan import Category, Form
from veriplan._data.source import Location
from veriplan.wording import Ref

if TYPE_CHECKING:
    from veriplan.logic import Formula, Status
    from veriplan.model import Model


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
    """Why it cannot run here, and how to fix that."""
    versions: Callable[[], str] | None = None
    """Names the tools that it runs. Give this to have its decisions cached until that changes."""
    takes_over: bool = False
    """With no checker named, it gets the claims that the default one would be slow on."""


Trial = Callable[[Sequence[Any]], "Model | None"]
"""Makes edits on a copy of the plan, and gives its model; None if they break a claim or a link."""


@dataclass(frozen=True, slots=True)
class Cause:
    """The line of the plan that lets a violation happen."""

    text: str
    location: Location


@dataclass(frozen=True, slots=True)
class Fix:
    """What to do about a violation."""

    text: str
    location: Location
    edits: tuple[object, ...] = ()
    """Tried on a copy of the plan: they fix the claim and break no other. Empty for advice."""


class Fixer:
    """Explains and fixes the violations of one plan. Override what you can do better."""

    def story(self, claim: Claim, trace: Sequence[Step]) -> str:
        """Tell the steps of a replayed counterexample that matter. Some claims have no trace."""
        return "a run of the plan breaks it" if trace else "the plan does not keep it"

    def cause(self, claim: Claim, trace: Sequence[Step]) -> Cause | None:
        """Find the line that lets it happen."""

    def fix(self, claim: Claim, trace: Sequence[Step]) -> Fix | None:
        """Find a fix. This may be slow: it is called only for a fix that is shown."""

    def trial(self, edits: Sequence[Any]) -> Model | None:
        """Serve as the `trial` of `veriplan_check`."""
