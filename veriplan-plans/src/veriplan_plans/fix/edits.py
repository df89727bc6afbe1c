"""Edits to a plan's tasks and phases, and making them on a copy."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from veriplan import Note, Phase, Plan, Ref, Task


@dataclass(frozen=True, slots=True)
class AddNote:
    """Add names to a task's note with that key, or give it such a note. A flag has no names."""

    task: Task
    key: str
    names: tuple[str, ...] = ()

    @property
    def note(self) -> Note:
        targets = tuple(map(Ref, self.names))
        return Note(self.key, ", ".join(self.names), self.task.location, targets)

    def __str__(self) -> str:
        return f"add {self.note} to {self.task.label}"


@dataclass(frozen=True, slots=True)
class AddChoice:
    """Let the success of another task meet a `needs` too."""

    task: Task
    old: Note
    name: str

    @property
    def note(self) -> Note:
        value, targets = f"{self.old.value} or {self.name}", (*self.old.targets, Ref(self.name))
        return replace(self.old, value=value, targets=targets, any_of=True)

    def __str__(self) -> str:
        return f"change {self.old} to {self.note} on {self.task.label}"


@dataclass(frozen=True, slots=True)
class ChangeNote:
    """Give a note another key, or with None remove it."""

    task: Task
    note: Note
    key: str | None

    def __str__(self) -> str:
        if self.key is None:
            return f"remove {self.note} from {self.task.label}"
        value = self.note.value.replace(" or ", ", ")
        return f"change {self.note} to ({self.key}: {value}) on {self.task.label}"


@dataclass(frozen=True, slots=True)
class MarkParallel:
    task: Task
    parallel: bool = True

    def __str__(self) -> str:
        return f"{'add [P] to' if self.parallel else 'take [P] off'} {self.task.label}"


@dataclass(frozen=True, slots=True)
class MarkConcurrent:
    phase: Phase
    concurrent: bool

    def __str__(self) -> str:
        action = "add [concurrent] to" if self.concurrent else "remove [concurrent] from"
        return f"{action} the heading of {self.phase.name}"


@dataclass(frozen=True, slots=True)
class Move:
    task: Task
    above: Task

    def __str__(self) -> str:
        return f"move {self.task.label} to just above {self.above.label}"


Edit = AddNote | AddChoice | ChangeNote | MarkParallel | MarkConcurrent | Move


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
        case AddNote():
            return replace(task, notes=(*task.notes, edit.note))
        case AddChoice(_, old):
            return replace(task, notes=tuple(edit.note if it == old else it for it in task.notes))
        case ChangeNote(_, note, new_key):
            changed = [replace(note, key=new_key, any_of=False)] if new_key else []
            return replace(task, notes=(*(each for each in task.notes if each != note), *changed))
        case MarkParallel(_, parallel):
            return replace(task, parallel=parallel)
        case _:
            return task
