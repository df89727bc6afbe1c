"""Moves in words, and the names in notes as an author would write them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from veriplan import Note, Plan, Ref
from veriplan.wording import label
from veriplan_sim._optimize.moves import Concurrent, Drop, Move, Parallel, Rewire


def in_note(name: str) -> str:
    """Write a name for a note. A bare `1.1` is an id there, but a bare `7` looks like a count."""
    return name if "." in name else label(name)


def targets_of(note: Note) -> list[str]:
    """List a note's targets, as the author spelt them where that is plain."""
    items = [each.strip() for each in note.value.split(",")]
    if len(items) == len(note.targets) and not re.search(r"phases|[*&]|and", note.value.lower()):
        return items
    return [_spell(ref) for ref in note.targets]


def _spell(ref: Ref) -> str:
    return "-".join(in_note(each) for each in (ref.first, ref.last) if each)


def marker(move: Rewire) -> str:
    return f"after: {', '.join(move.after) or 'none'}"


def describe(plan: Plan, move: Move) -> str:
    match move:
        case Drop(task, note, index):
            return f"remove (after: {targets_of(note)[index]}) from {plan.tasks[task].label}"
        case Parallel(tasks):
            return f"add [P] to {', '.join(plan.tasks[at].label for at in tasks)}"
        case Concurrent(phase):
            return f"add [concurrent] to {plan.phases[phase].name}"
        case Rewire(phase):
            return f"give {plan.phases[phase].name} [{marker(move)}]"


def describe_added(plan: Plan, added: Mapping[int, list[str]]) -> Iterator[str]:
    for task, names in added.items():
        note = f"(after: {', '.join(map(in_note, names))})"
        yield f"keep an order with {note} on {plan.tasks[task].label}"
