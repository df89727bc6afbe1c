"""Making edits on a copy of a plan."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from veriplan._data.edits import AddNote, ChangeNote, Edit, MarkConcurrent, MarkParallel, Move
from veriplan._data.names import Ref
from veriplan._data.plan import Plan
from veriplan._data.tasks import Note, Task


def edited(plan: Plan, edits: Sequence[Edit]) -> Plan:
    """Copy a plan with the edits made. Only its phases differ."""
    by_task: defaultdict[int, list[Edit]] = defaultdict(list)
    markers, arrivals, departures = {}, {}, set()
    for edit in edits:
        if isinstance(edit, MarkConcurrent):
            markers[id(edit.phase)] = edit.concurrent
        elif isinstance(edit, Move):
            arrivals[id(edit.above)] = edit.task
            departures.add(id(edit.task))
        else:
            by_task[id(edit.task)].append(edit)

    def copy(task: Task) -> Task:
        result = replace(task, subtasks=tuple(siblings(task.subtasks))) if task.subtasks else task
        for edit in by_task.get(id(task), ()):
            result = _apply(result, edit)
        return result

    def siblings(tasks: Sequence[Task]) -> Iterator[Task]:
        for task in tasks:
            if id(task) in arrivals:
                yield copy(arrivals[id(task)])
            if id(task) not in departures:
                yield copy(task)

    phases = (
        replace(
            phase,
            tasks=tuple(siblings(phase.tasks)),
            concurrent=markers.get(id(phase), phase.concurrent),
        )
        for phase in plan.phases
    )
    return replace(plan, phases=tuple(phase for phase in phases if phase.tasks))


def _apply(task: Task, edit: Edit) -> Task:
    match edit:
        case AddNote(_, key, names):
            note = Note(key, ", ".join(names), task.location, tuple(map(Ref, names)))
            return replace(task, notes=(*task.notes, note))
        case ChangeNote(_, note, new_key):
            changed = [replace(note, key=new_key)] if new_key else []
            return replace(task, notes=(*(each for each in task.notes if each != note), *changed))
        case MarkParallel():
            return replace(task, parallel=True)
        case _:
            return task
