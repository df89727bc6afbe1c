"""Changes to the text of a file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from veriplan._data.source import Change, Document, Location


@dataclass(frozen=True, slots=True)
class TextEdit:
    """Put `text` in place of what lies from `start` up to `end`, which are in one file."""

    start: Location
    end: Location
    text: str


@dataclass(frozen=True, slots=True)
class Mend:
    """A fix whose meaning is certain."""

    title: str
    location: Location
    """That of the finding or the claim that it mends."""
    edits: tuple[TextEdit, ...]


def apply_edits(text: str, edits: Iterable[TextEdit]) -> str:
    """Make edits that do not overlap, in a text with any line ends."""
    starts = [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n", text))]
    pieces: list[str] = []
    done = 0
    for edit in sorted(edits, key=lambda edit: edit.start):
        start, end = (starts[each.line - 1] + each.column - 1 for each in (edit.start, edit.end))
        pieces += text[done:start], edit.text
        done = end
    return "".join((*pieces, text[done:]))


def edited_change(change: Change, edits: Sequence[TextEdit]) -> Change:
    """Copy a change with edits made in any of its files."""

    def edited(document: Document) -> Document:
        own = [edit for edit in edits if edit.start.file == document.path]
        return Document(document.path, apply_edits(document.text, own)) if own else document

    return replace(
        change,
        tasks=change.tasks and edited(change.tasks),
        more_tasks=tuple(map(edited, change.more_tasks)),
        specs=tuple((capability, edited(spec)) for capability, spec in change.specs),
        others=tuple(map(edited, change.others)),
    )
