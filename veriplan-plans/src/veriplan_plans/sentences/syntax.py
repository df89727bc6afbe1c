"""A parsed sentence. It knows its tasks only by their places among the words."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

Joint = Literal["all", "each", "any", "none", "unsaid"]


class Tasks(NamedTuple):
    places: tuple[int, ...]
    joint: Joint = "unsaid"
    """How the words join them. `A, B` and a range do not say."""
    extent: Literal["named", "members", "others", "later", "plan"] = "named"
    """`members` is `the tasks in phase 2`. For `others`, any places say where to look."""


class Event(NamedTuple):
    tasks: Tasks
    state: str | None = None
    """The sense of a `state` wording, or `own` for a phrase about the software."""


class Condition(NamedTuple):
    events: tuple[Event, ...]
    either: bool = False
    """The events are joined by `or`."""


class Link(NamedTuple):
    """A wording that was found, and what fills its slots."""

    sense: str
    slots: tuple[Any, ...] = ()
    only: bool = False


class Clause(NamedTuple):
    """`subject SHALL [NOT] verb links`. A frame, which is a whole clause, is its one link."""

    subject: Tasks
    verb: str
    """The sense of a `verb` wording; or `own`, `predicate` or `frame`."""
    links: tuple[Link, ...] = ()
    negated: bool = False
    able: bool = False
    """It says `be able to`."""


class Parse(NamedTuple):
    clauses: tuple[Clause, ...]
    behavioural: bool = False
    """It ends with a clause about the software."""
