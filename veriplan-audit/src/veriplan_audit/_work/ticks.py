"""Ticking a box, so that nothing else in the file changes."""

from __future__ import annotations

import re
from pathlib import Path

from veriplan import Document, InputError, Location, Plan, Task
from veriplan.fixes import TextEdit, original_bytes, replace_files, rewritten

_BOX = re.compile(r"\[([ \t]*)(?:([^\]\s])[ \t]*)?\][\s>]*")


def set_tick(root: Path, plan: Plan, task: Task, *, ticked: bool) -> bool:
    """Tick or untick a task of a freshly read plan. Say whether its box changed."""
    files = {each.path: each for each in plan.change.task_files}
    document = files.get(task.location.file)
    if task.checked == ticked or document is None:
        return False
    if not (edits := _edits(document, task, "x" if ticked else " ")):
        return False
    _write(root, document, edits)
    return True


def _edits(document: Document, task: Task, mark: str) -> list[TextEdit]:
    """Find the box just before a task's text. A task that is a heading may have none."""
    text, place = document.text, task.location
    above = text.split("\n", place.line - 1)
    end = len(text) - len(above[-1]) + place.column - 1
    if not (box := _BOX.fullmatch(text, max(text.rfind("[", 0, end), 0), end)):
        return []

    def locate(offset: int) -> Location:
        line = text.count("\n", 0, offset) + 1
        return Location(document.path, line, offset - text.rfind("\n", 0, offset))

    start = box.start(2) if box[2] else box.start(1)
    width = 1 if box[2] or box[1] else 0
    edits = [TextEdit(locate(start), locate(start + width), mark)]
    if text.startswith("][", end - 1):  # Markdown would take `[x][P]` for a link.
        edits.append(TextEdit(locate(end), locate(end), " "))
    return edits


def _write(root: Path, document: Document, edits: list[TextEdit]) -> None:
    try:
        replace_files(root, {document.path: rewritten(original_bytes(root, document), edits)})
    except InputError as error:
        cause = error.message.partition(", so ")[0]
        message = f"the try is recorded, but its box was left as it was: {cause}"
        raise InputError(message, "Mend that, and set the box by hand.", error.location) from error
