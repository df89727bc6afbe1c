"""Editing a user's file, so that only the edited bytes change."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from veriplan._data.fixes import TextEdit, apply_edits
from veriplan._data.source import Document
from veriplan._files.text import decode, decoded, unreadable
from veriplan._files.writer import ChangedError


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
    if decode(data, document.path) != document:
        raise ChangedError(document.path)
    return data
