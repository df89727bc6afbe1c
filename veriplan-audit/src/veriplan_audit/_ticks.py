"""Finding a task's box, and ticking it so that nothing else in the file changes."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path

from veriplan import Document, Location, Plan, Task
from veriplan.fixes import TextEdit, edit_files, original_bytes, rewritten

_OPENINGS = "[［【"
_BOX = re.compile(r"[\[［【]([ \t]*)(?:([^\]］】\s])[ \t]*)?[\]］】][\s>]*")


def has_box(plan: Plan, task: Task) -> bool:
    """A task that is a heading may have none."""
    document = _file_of(plan, task)
    return bool(document and _box(document, task))


def set_tick(root: Path, plan: Plan, task: Task, *, ticked: bool) -> bool:
    """Tick or untick a task of a freshly read plan. Say whether its box changed.

    Raise `ChangedError` if the file is no longer as it was read.
    """
    document = _file_of(plan, task)
    if task.checked == ticked or not (document and (box := _box(document, task))):
        return False
    old = original_bytes(root, document)
    new = rewritten(old, _edits(document, box, "x" if ticked else " "))
    edit_files(root, {document.path: (old, new)})
    return True


def _file_of(plan: Plan, task: Task) -> Document | None:
    return next((each for each in plan.change.task_files if each.path == task.location.file), None)


@lru_cache(maxsize=1)
def _line_starts(text: str) -> list[int]:
    return [0, *(found.end() for found in re.finditer("\n", text))]


def _box(document: Document, task: Task) -> re.Match[str] | None:
    """Find the box just before a task's text, on its line or the one above."""
    text, place = document.text, task.location
    starts = _line_starts(text)
    above, end = starts[max(place.line - 2, 0)], starts[place.line - 1] + place.column - 1
    opening = max(text.rfind(bracket, above, end) for bracket in _OPENINGS)
    return _BOX.fullmatch(text, opening, end) if opening >= 0 else None


def _edits(document: Document, box: re.Match[str], mark: str) -> list[TextEdit]:
    text = document.text

    def locate(offset: int) -> Location:
        line = text.count("\n", 0, offset) + 1
        return Location(document.path, line, offset - text.rfind("\n", 0, offset))

    start = box.start(2) if box[2] else box.start(1)
    width = 1 if box[2] or box[1] else 0
    edits = [TextEdit(locate(start), locate(start + width), mark)]
    if text.startswith("][", box.end() - 1):  # Markdown would take `[x][P]` for a link.
        edits.append(TextEdit(locate(box.end()), locate(box.end()), " "))
    return edits
