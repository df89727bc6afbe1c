"""What the specs say, and a whole parsed change."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Generic, Literal, TypeVar

from veriplan._data.finding import Finding
from veriplan._data.source import Change, Location, Passage
from veriplan._data.tasks import Directory, Phase, Task
from veriplan.wording import Ref

if TYPE_CHECKING:
    from veriplan.logic import Formula, State


T = TypeVar("T")

Kind = Literal[
    "order", "not-after", "ahead", "together", "apart", "one-of", "if-run", "if-ever",
    "if-not", "unless", "always", "never", "reachable", "deadline", "delay",
]  # fmt: skip
Category = Literal[
    "sequential",
    "concurrent",
    "exclusive",
    "conditional",
    "global",
    "fixed-time",
    "formula",
    "behavioural",
    "unreadable",
    "history",
]
Operation = Literal["ADDED", "MODIFIED", "REMOVED", "RENAMED"]

_KINDS: dict[Category, tuple[Kind, ...]] = {
    "sequential": ("order", "not-after"),
    "concurrent": ("together", "ahead"),
    "exclusive": ("apart", "one-of"),
    "conditional": ("if-run", "if-ever", "if-not", "unless"),
    "global": ("always", "never", "reachable"),
    "fixed-time": ("deadline", "delay"),
}
_CATEGORIES = {kind: category for category, kinds in _KINDS.items() for kind in kinds}


@dataclass(frozen=True)
class Form(Generic[T]):
    """One of the sentence forms, over references (as parsed) or names (once grounded).

    | kind      | meaning                                              |
    | --------- | ---------------------------------------------------- |
    | order     | `right` starts only once `left` has reached `state`  |
    | not-after | once `left` has reached `state`, `right` never runs  |
    | ahead     | each of `right` can start before `left` does         |
    | together  | all of `left` can be active at once                  |
    | apart     | none of `left` is ever active with any of `right`    |
    | one-of    | at most `most` of `left` are active                  |
    | if-run    | if `left` reaches `state`, `right` runs after that   |
    | if-ever   | the same, but `right` may run at any time            |
    | if-not    | no run has both that and `right` running             |
    | unless    | `right` runs on every run without that               |
    | always    | `left` runs on every run; `never`, on none           |
    | reachable | `left` runs on some run                              |
    | deadline  | `left` completes within `seconds`, of `right` if any |
    | delay     | `left` starts at least `seconds` after `right` ends  |
    """

    kind: Kind
    left: tuple[T, ...]
    right: tuple[T, ...] = ()
    state: State = "done"
    seconds: float | None = None
    marks: frozenset[str] = frozenset()
    """`any`: one of `left` is enough. For a time, see `veriplan_sim._deadlines`."""
    most: int = 1
    doubt: Refusal | None = None
    """Only the stricter of two meanings has this form. To break it is to be refused."""

    @property
    def category(self) -> Category:
        return _CATEGORIES[self.kind]


@dataclass(frozen=True, slots=True)
class Refusal:
    """Why a sentence cannot be read, and how to write it so that it can."""

    reason: str
    fix: str
    slip: tuple[str, str] | None = None
    """A mistyped word and its correction, where that is all that is wrong."""
    location: Location | None = None
    """The very spot, where it is known."""


@dataclass(frozen=True, slots=True)
class Statement:
    """A sentence with SHALL, MUST or SHOULD, or one line of a formula block.

    A format may give only `text` and `location`. The rest is a first reading, which a plugin's
    translation overrules: the claims are final.
    """

    text: str
    location: Location
    binding: bool = True
    """False for SHOULD."""
    forms: tuple[Form[Ref], ...] = ()
    formula: Formula | None = None
    behavioural: bool = False
    """It says something about the software, perhaps beside its forms."""
    mentions: tuple[Ref, ...] = ()
    temporal: bool = False
    """It has a keyword of time or order, or is a formula."""
    refusal: Refusal | None = None
    implied: bool = False
    """It comes from a scenario, or stands for a body that has no keyword."""
    proviso: str | None = None
    """Its scenario's WHEN. It may be meant only under that, so breaking it proves nothing."""
    marked: bool = False
    """Its author marked it as behavioural."""


@dataclass(frozen=True, slots=True)
class CodeBlock:
    """A fenced block in a requirement's body."""

    language: str
    source: Passage


@dataclass(frozen=True, slots=True)
class Scenario:
    title: str
    location: Location
    steps: tuple[Passage, ...]


@dataclass(frozen=True, slots=True)
class Requirement:
    """A `### Requirement:` section."""

    id: str
    """`<capability>::<Title>`, with `#2` on the second of that name."""
    title: str
    capability: str
    location: Location
    operation: Operation | None = None
    """The delta heading that it stands under, if any."""
    statements: tuple[Statement, ...] = ()
    body: tuple[Passage, ...] = ()
    blocks: tuple[CodeBlock, ...] = ()
    scenarios: tuple[Scenario, ...] = ()
    optional: bool = False
    """It says SHOULD or MAY, and neither SHALL nor MUST."""

    @property
    def binding(self) -> bool:
        """Whether it says SHALL or MUST."""
        return any(statement.binding for statement in self.statements)


@dataclass(frozen=True, slots=True)
class Retired:
    """A requirement that a change removes, or renames to `successor`."""

    capability: str
    title: str
    location: Location
    successor: str | None = None


@dataclass(frozen=True)
class Plan:
    """The tasks and requirements of one change."""

    change: Change
    phases: tuple[Phase, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    """Those to check: not the REMOVED and RENAMED ones."""
    retired: tuple[Retired, ...] = ()
    findings: tuple[Finding, ...] = ()
    """What the parser noticed."""

    @classmethod
    def of(
        cls, change: Change, tasks: Iterable[Task], requirements: Mapping[str, Sequence[Statement]]
    ) -> Plan:
        """Make a plan of one phase, from its tasks and the statements under each title.

        A statement needs only its text and location. The `sentences` plugin reads it.
        """
        name, listed = change.name, tuple(tasks)
        start = Location(change.documents[0].path if change.documents else change.folder)
        items = (
            Requirement(
                f"{name}::{title}",
                title,
                name,
                said[0].location if said else start,
                statements=tuple(said),
            )
            for title, said in requirements.items()
        )
        phases = (Phase("1", name, name, listed[0].location, listed),) if listed else ()
        return cls(change, phases, tuple(items))

    @property
    def name(self) -> str:
        return self.change.name

    @property
    def tasks(self) -> tuple[Task, ...]:
        """Every task in file order, groups too. Models refer to tasks by position here."""
        return self.directory.tasks

    @property
    def unread(self) -> tuple[Finding, ...]:
        """What the parser could not read. `Verifier.unread` adds what other readers could not."""
        return tuple(each for each in self.findings if each.unread)

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.phases)
