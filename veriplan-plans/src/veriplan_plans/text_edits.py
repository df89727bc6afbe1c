"""Edits to a user's file: made so that only the edited bytes change, or shown as a patch."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import unified_diff
from pathlib import Path

from veriplan import (
    Change,
    ChangedError,
    Document,
    Location,
    as_document,
    decoded,
    printable,
    text_of,
    unreadable,
)


@dataclass(frozen=True, slots=True)
class TextEdit:
    """Put `text` in place of what lies from `start` up to `end`, which are in one file."""

    start: Location
    end: Location
    text: str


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


def rewritten(data: bytes, edits: Iterable[TextEdit]) -> bytes:
    """Make edits in a file's bytes, keeping its encoding, byte-order mark and line ends."""
    mark, text, encoding = decoded(data)
    return (mark + apply_edits(text, edits)).encode(encoding)


def original_bytes(root: Path, document: Document) -> bytes:
    """Read a document's file again. Raise `ChangedError` if it is no longer what was checked."""
    try:
        data = (root / document.path).read_bytes()
    except OSError as error:
        raise unreadable(error, document.path) from error
    if as_document(text_of(data, document.path), document.path) != document:
        raise ChangedError(document.path)
    return data


def edited_files(
    change: Change, rounds: Sequence[Sequence[TextEdit]]
) -> Iterator[tuple[str, bytes, bytes]]:
    """Yield the path, old bytes and new bytes of each file that some rounds of edits change."""
    for document in change.documents:
        own = [[edit for edit in each if edit.start.file == document.path] for each in rounds]
        if any(own) and change.root:
            before = after = original_bytes(change.root, document)
            for edits in own:
                after = rewritten(after, edits)
            yield document.path, before, after


_UNENDED = "\n\\ No newline at end of file\n"


def patch(path: str, before: str, after: str) -> str:
    """Write a unified diff. Control characters are escaped, but not tabs and line ends."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    lines = unified_diff(old, new, f"a/{path}", f"b/{path}")
    text = "".join(line if line.endswith("\n") else line + _UNENDED for line in lines)
    return re.sub(r"[^\t\r\n]+|\r(?!\n)", lambda found: printable(found[0]), text)
