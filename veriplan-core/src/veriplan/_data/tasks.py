"""A plan's tasks and phases."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from veriplan._data.names import PHASE, Ref, label
from veriplan._data.source import Location, Passage

ORDER_KEYS = ("after", "needs", "on-failure")


@dataclass(frozen=True, slots=True)
class Note:
    """One `key: value` in a task's parentheses."""

    key: str
    """In lower case; `depends on` is `after`."""
    value: str
    location: Location
    targets: tuple[Ref, ...] = ()
    """The tasks that an `after`, `needs` or `on-failure` note names."""

    @property
    def items(self) -> list[str]:
        """Its value as a list, split at commas, at `and`, and between code spans."""
        parts = re.findall(r"`([^`]+)`|((?:(?! and | & )[^`,、，])+)| and | & ", self.value)
        found = (code.strip() or text.strip() for code, text in parts)
        return [each for each in found if each]

    def __str__(self) -> str:
        return f"({self.key}: {self.value})"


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
