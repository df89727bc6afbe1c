"""What can go wrong with a plan's data."""

from __future__ import annotations

from dataclasses import dataclass

from veriplan import Location, Outcome
from veriplan.state import Condition

BROKEN = "a task involved is at or behind a cycle, a broken note or unread text"


@dataclass(frozen=True, slots=True)
class Hazard:
    """Something that goes wrong for `task` on a run in which `failures` fail."""

    code: str
    task: int
    subject: str | Condition
    location: Location
    failures: frozenset[int] = frozenset()
    other: int | None = None
    """The task that it clashes with, or that sets the wrong value."""
    missed: tuple[int, ...] | None = ()
    """Writers before it that do not write on that run. None until a precondition is spelt out."""
    doubt: Outcome | None = None
    """Why it could not be decided, if so."""
