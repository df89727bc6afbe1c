"""How long tasks take."""

from __future__ import annotations

from veriplan import Task
from veriplan_plans.durations import read_span


def duration(task: Task) -> tuple[int, str] | None:
    """Give the upper end of a task's `takes` in milliseconds, and the note in words."""
    notes = [note.value for note in task.notes if note.key == "takes"]
    if len(notes) != 1 or not (span := read_span(notes[0])):
        return None
    return int(round(span[1] * 1000, 3)), f"{task.label} takes {notes[0]}"
