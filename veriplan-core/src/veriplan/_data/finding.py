"""Something that an author should know about a plan."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, get_args

from veriplan._data.deferred import Deferred
from veriplan._data.source import InputError, Location

if TYPE_CHECKING:
    from veriplan._data.claim import Step
    from veriplan._data.rule import Rule
    from veriplan._data.tasks import Note

Severity = Literal["blocker", "warning", "info"]
Evidence = Literal["decided", "heuristic", "sampled", "tested"]
Doubt = Literal["over-budget", "no-checker", "undecidable"]
"""Why something is `unchecked`. A commit hook lets only the first two pass."""

UnreadKind = Literal["claim", "task", "order"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
UNREAD_KINDS: tuple[UnreadKind, ...] = get_args(UnreadKind)


@dataclass(frozen=True, slots=True)
class Unread:
    """Text that looks meant for veriplan, but whose meaning is not certain."""

    kind: UnreadKind
    """`claim` for a requirement, a claim, a formula or a constraint; `task` for a task or one of
    its checks; `order` for a marker, a note, or an order stated in words."""
    tasks: tuple[Location, ...] | None = field(default=None, compare=False)
    """The `location` of each task whose runs it could change. None stands for all, () for none."""
    notes: tuple[Note, ...] = ()
    """The notes that were probably meant. They tell what is in doubt, and are never obeyed."""

    def meant(self, *keys: str) -> list[Note]:
        return [note for note in self.notes if note.key in keys]

    def __post_init__(self) -> None:
        if self.kind not in UNREAD_KINDS:
            raise ValueError(f"kind={self.kind!r} must be one of {', '.join(UNREAD_KINDS)}")


@dataclass(frozen=True)
class Finding:
    """One remark, under a stable code. A blocker makes the check exit 2."""

    code: str
    severity: Severity
    message: str
    location: Location | None = None
    fix: Deferred[str] = field(default=Deferred(), compare=False)
    """Text, or a function that gives it and is called only if the fix is shown."""
    evidence: Evidence = "decided"
    requirement: str | None = None
    """The id of the requirement that it is about, if any."""

    verdict: Literal["violated", "unchecked"] | None = None
    """Set where the plan itself made a claim. It then bears on the exit code as a SHALL would."""
    trace: tuple[Step, ...] = ()
    """A run of the whole plan that shows it."""
    doubt: Doubt | None = None
    """Why its verdict is `unchecked`."""
    unread: Unread | None = None
    """Set if it reports text that was not read. Nothing that may rest on that text passes."""
    rule: Rule | None = field(default=None, compare=False, repr=False)
    """Its policy. `Rule.finding` sets this."""

    @property
    def hides_a_claim(self) -> bool:
        """Whether it is a blocker under every profile and setting."""
        return self.unread is not None and self.unread.kind == "claim"

    @property
    def usual(self) -> bool:
        """Whether every plan that names no task gets it."""
        return bool(self.rule and self.rule.usual)

    @property
    def sums_up(self) -> bool:
        """Whether it stands for the `usual` findings."""
        return bool(self.rule and self.rule.sums_up)

    @property
    def profiled(self) -> bool:
        """Whether the profile rates it: it is about a plan's completeness, and no fault."""
        return bool(self.rule and self.rule.lax)

    @property
    def lifted_by_link(self) -> bool:
        return bool(self.rule and self.rule.lifted_by_link)

    @property
    def fails(self) -> bool:
        """Whether it keeps the check from passing."""
        return self.severity == "blocker" or self.verdict is not None

    def changed(self, **fields: object) -> Finding:
        """Copy it with other values. `dataclasses.replace` would read the fix, and so try it."""
        changed = copy(self)
        vars(changed).update(fields)
        changed.__post_init__()
        return changed

    def __post_init__(self) -> None:
        for name, allowed in (("severity", SEVERITIES), ("evidence", get_args(Evidence))):
            if (value := getattr(self, name)) not in allowed:
                raise ValueError(f"{name}={value!r} must be one of {', '.join(allowed)}")
        if not isinstance(self.location, Location | None):
            raise TypeError(f"location={self.location!r} must be a veriplan.Location or None")
        if not isinstance(self.code, str) or not isinstance(self.message, str):
            raise TypeError("code and message must be strings")
        if self.hides_a_claim:
            object.__setattr__(self, "severity", "blocker")


def input_finding(error: InputError) -> Finding:
    return Finding("unreadable-input", "blocker", error.message, error.location, error.fix)
