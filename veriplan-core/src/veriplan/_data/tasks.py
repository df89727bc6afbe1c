"""A plan's tasks and phases, and looking them up by name."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from veriplan._data.source import InputError, Location, Passage
from veriplan.wording import PHASE, Ref, label, sort_key

ORDER_KEYS = ("after", "needs", "on-failure", "unless")


@dataclass(frozen=True, slots=True)
class Note:
    """One `key: value` in a task's parentheses, or a bare key such as `always`."""

    key: str
    """In lower case; `depends on` is `after`."""
    value: str
    location: Location
    targets: tuple[Ref, ...] = ()
    """The tasks that a note with one of `ORDER_KEYS` names."""
    any_of: bool = False
    """It is `needs: 1.1 or 1.2`, which one success meets."""

    @property
    def items(self) -> list[str]:
        """Its value as a list, split at commas, at `and`, and between code spans."""
        parts = re.findall(r"`([^`]+)`|((?:(?! and | & )[^`,、，])+)| and | & ", self.value)
        found = (code.strip() or text.strip() for code, text in parts)
        return [each for each in found if each]

    def __str__(self) -> str:
        return f"({self.key}: {self.value})" if self.value else f"({self.key})"


@dataclass(frozen=True, slots=True)
class Task:
    """A checkbox. One with `subtasks` is a group: they run in its place."""

    id: str | None
    text: str
    """Its description, without the id, `[P]` and the notes."""
    location: Location
    checked: bool = False
    parallel: bool = False
    notes: tuple[Note, ...] = ()
    subtasks: tuple[Task, ...] = ()
    bullets: tuple[Passage, ...] = ()
    """The plain bullets nested under it."""
    source: Passage | None = None
    """Its first paragraph as written, from just after the box."""
    markers: tuple[Note, ...] = ()
    """The notes that its headings give it, outermost first. A subtask has its group's."""

    @property
    def label(self) -> str:
        return label(self.id) if self.id else f"the task on line {self.location.line}"

    def walk(self) -> Iterator[Task]:
        """Yield this task and all below it, in file order."""
        yield self
        for task in self.subtasks:
            yield from task.walk()


@dataclass(frozen=True, slots=True)
class Phase:
    """A heading and the tasks directly under it."""

    id: str
    """Its number; failing that its position, or its title if that number is taken."""
    title: str
    heading: str
    """The heading as written, without its markers."""
    location: Location
    tasks: tuple[Task, ...]
    concurrent: bool = False
    after: tuple[Ref, ...] | None = None
    """The phases that it waits for; None means the one above."""
    within: tuple[str, ...] = ()
    """The numbers of the headings that enclose it."""

    @property
    def name(self) -> str:
        return PHASE + self.id


class UnresolvedError(LookupError):
    """A reference does not pick out tasks of the plan."""

    def __init__(self, message: str, fix: str, *, doubled: bool = False) -> None:
        super().__init__(message)
        self.message = message
        self.fix = fix
        self.doubled = doubled


class Directory:
    """The tasks of a plan by position, and the names that stand for them."""

    def __init__(self, phases: Sequence[Phase]) -> None:
        self._tasks: list[Task] = []
        self._phases: list[Phase] = []
        self._parents: list[int | None] = []
        self._roots: dict[str, list[int]] = {}
        self._doubled: set[str] = set()
        self._members: dict[str, tuple[int, ...]] = {}
        numbers: set[str] = set()
        previous: tuple[str, ...] = ()
        for phase in phases:
            roots = [self._enter(task, phase, None) for task in phase.tasks]
            for number in dict.fromkeys((*phase.within, phase.id)):
                if number in numbers and not (number in phase.within and number in previous):
                    self._doubled.add(PHASE + number)
                numbers.add(number)
                self._roots.setdefault(PHASE + number, []).extend(roots)
            previous = (*phase.within, phase.id)
        self.tasks = tuple(self._tasks)

    def _enter(self, task: Task, phase: Phase, parent: int | None) -> int:
        position = len(self._tasks)
        self._tasks.append(task)
        self._phases.append(phase)
        self._parents.append(parent)
        if task.id and self._roots.setdefault(task.id, [position]) != [position]:
            self._doubled.add(task.id)
        for subtask in task.subtasks:
            self._enter(subtask, phase, position)
        return position

    def __contains__(self, name: str) -> bool:
        return name in self._roots

    def phase(self, position: int) -> Phase:
        return self._phases[position]

    def lineage(self, position: int) -> list[int]:
        """List a task and the groups around it, innermost first."""
        found = [position]
        while (parent := self._parents[found[-1]]) is not None:
            found.append(parent)
        return found

    def notes(self, position: int) -> list[Note]:
        """List the notes that bear on a task: its headings', its groups', and last its own."""
        around = [self.tasks[at] for at in reversed(self.lineage(position))]
        return [note for task in around for note in (*task.markers, *task.notes)]

    def tries(self, position: int) -> int | None:
        """Count the tries that `retries` gives a task, if any. It fails only when all have."""
        counts = [int(note.value) + 1 for note in self.notes(position) if note.key == "retries"]
        return counts[-1] if counts else None

    def positions(self, name: str) -> Sequence[int]:
        """Find the task of that name, or the outermost tasks of that phase."""
        return self._roots[name]

    def task(self, name: str) -> Task | None:
        """Find the task with that id."""
        if name in self._roots and not name.startswith(PHASE):
            return self.tasks[self._roots[name][0]]
        return None

    def members(self, name: str) -> tuple[int, ...]:
        """Find the tasks that really run for a name: itself, or all in a group or phase."""
        if name not in self._members:
            self._members[name] = tuple(
                position
                for root in self._roots[name]
                for position, task in enumerate(self.tasks[root].walk(), root)
                if not task.subtasks
            )
        return self._members[name]

    def all_members(self, names: Iterable[str]) -> tuple[int, ...]:
        return tuple(dict.fromkeys(task for name in names for task in self.members(name)))

    def resolve(self, ref: Ref) -> tuple[str, ...]:
        """List the names that a reference stands for, or raise `UnresolvedError`."""
        for end in (ref.first, ref.last or ref.first):
            if end not in self._roots:
                kind = "phase" if end.startswith(PHASE) else "task"
                raise UnresolvedError(f"{label(end)} is not a {kind} of this plan", self._hint(end))
        names = self._between(ref.first, ref.last) if ref.last else (ref.first,)
        if not names:
            raise UnresolvedError(f"the range {ref} runs backwards", "Put the lower id first.")
        for name in names:
            if name in self._doubled:
                message = f"{label(name)} is used twice in this plan, so it could mean either"
                raise UnresolvedError(message, "Give one of them a new number.", doubled=True)
        return names

    def require(self, name: str) -> None:
        """Raise `InputError` unless a name that a user gave stands for one task, group or phase."""
        try:
            self.resolve(Ref(name))
        except UnresolvedError as error:
            raise InputError(error.message, error.fix) from error

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._roots, key=_rank)

    def _between(self, first: str, last: str) -> tuple[str, ...]:
        """List a range by number. A group stands for its subtasks unless it ends among them."""
        low = bisect_left(self._sorted, _rank(first), key=_rank)
        names = self._sorted[low : bisect_right(self._sorted, _rank(last), key=_rank)]
        if first.startswith(PHASE):
            return tuple(names)
        partial = set(self.lineage(self._roots[last][0])[1:])
        chosen = {self._roots[name][0]: name for name in names}
        whole = chosen.keys() - partial
        return tuple(
            name
            for position, name in chosen.items()
            if position in whole and whole.isdisjoint(self.lineage(position)[1:])
        )

    def _hint(self, name: str) -> str:
        at = bisect_left(self._sorted, _rank(name), key=_rank)
        stem = _rank(name)[0], sort_key(name)[:-1]
        for near in self._sorted[max(at - 1, 0) : at + 1]:
            if (_rank(near)[0], sort_key(near)[:-1]) == stem:
                task = self.task(near)
                described = f'{label(near)} "{task.text}"' if task else label(near)
                return f"Correct it, or add it to the tasks. The nearest is {described}."
        return "Correct it, or add it to the tasks."


def _rank(name: str) -> tuple[bool, tuple[tuple[int, str], ...]]:
    return name.startswith(PHASE), sort_key(name)
