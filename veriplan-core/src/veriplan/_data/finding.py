"""Something that an author should know about a plan, and the rule behind its code."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar, get_args

from veriplan._data.source import InputError, Location

if TYPE_CHECKING:
    from veriplan._data.claim import Step
    from veriplan._data.tasks import Note


T = TypeVar("T")


class Deferred(Generic[T]):
    """An optional dataclass field that takes a value, or a function to call on the first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: object, value: T | Callable[[], T | None] | None) -> None:
        value = None if value is self else value
        vars(instance)[self._name] = _Once(value) if callable(value) else value

    def __get__(self, instance: object, owner: type) -> T | None:
        value: T | _Once[T] | None = None if instance is None else vars(instance)[self._name]
        return value.get() if isinstance(value, _Once) else value


class _Once(Generic[T]):
    def __init__(self, find: Callable[[], T | None] | None, value: T | None = None) -> None:
        self._find, self._value = find, value

    def get(self) -> T | None:
        if self._find:
            self._value, self._find = self._find(), None
        return self._value

    def __reduce__(self) -> tuple[object, ...]:
        """The function needs the checkers of this process, so another process gets its result."""
        return _Once, (None, self.get())


Severity = Literal["blocker", "warning", "info"]
Evidence = Literal["decided", "heuristic", "sampled", "tested"]
Doubt = Literal["over-budget", "no-checker", "undecidable"]
"""Why something is `unchecked`. A commit hook lets only the first two pass."""

UnreadKind = Literal["claim", "task", "order"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
_EVIDENCE: tuple[Evidence, ...] = get_args(Evidence)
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
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), **fields)
        changed.__post_init__()
        return changed

    def __post_init__(self) -> None:
        for name, allowed in (("severity", SEVERITIES), ("evidence", _EVIDENCE)):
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


@dataclass(frozen=True, slots=True)
class Rule:
    """The description and the policy of one code.

    The policy travels on the findings that `finding` makes, so a check looks up no rules.
    """

    code: str
    reason: str
    """Why the finding matters."""
    bad: str = ""
    """An example that gets the finding."""
    good: str = ""
    """The same example, fixed."""
    _: KW_ONLY
    place: Literal["requirement", "spec", "tasks", "settings", "other"] = "requirement"
    """What the examples are: a requirement's body, a whole spec, a task list or settings."""
    tasks: str = ""
    """The task list that the examples need beside them, if any."""
    cause: str = ""
    """When the finding is given, in a line."""
    fix: str = ""

    severity: Severity | None = None
    """Under the strict profile; None if it varies."""
    moderate: Severity | None = None
    """Under the moderate profile; None if the profile makes no difference."""
    lax: Severity | None = None
    lowest: Literal["blocker", "info", "off"] = "off"
    """How far the `severity` setting may lower it."""
    check: int | None = None
    """The number of the convertibility check that it fails."""
    baseline: bool = False
    """A baseline may hold it. Set this only if hiding the finding can change no verdict."""
    lifted_by_link: bool = False
    """It is dropped once a test is linked to its requirement or, if it has none, to any."""
    usual: bool = False
    """Every plan that names no task gets it, so reports leave it to the finding that sums up."""
    sums_up: str = ""
    """Set if it stands for the `usual` findings: the words that introduce the lines of its fix."""
    merged: str = ""
    """The message, with `{count}`, of one finding that stands for many in a file."""
    advice: bool = False
    """Unless it blocks, a report that is short of room may count it with the advice."""

    @property
    def summary(self) -> str:
        return self.cause or self.reason

    def finding(
        self,
        message: str,
        location: Location | None = None,
        fix: str | Callable[[], str] | None = None,
        **fields: Any,
    ) -> Finding:
        """Make a finding under this rule. `fields` are those of `Finding`, such as `severity`."""
        fields.setdefault("severity", self.severity or "warning")
        return Finding(self.code, message=message, location=location, fix=fix, rule=self, **fields)
