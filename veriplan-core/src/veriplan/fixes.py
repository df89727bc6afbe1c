"""Fixes as edits to text, for editors and other tools."""

from veriplan._data.edits import AddNote, ChangeNote, Edit, MarkConcurrent, MarkParallel, Move
from veriplan._data.text_edits import Mend, TextEdit, apply_edits
from veriplan._files.rewrite import original_bytes, replace_files, rewritten
from veriplan._files.text import as_written, write_atomically
from veriplan._mend.propose import mends, suggested_tasks

__all__ = [
    "AddNote",
    "ChangeNote",
    "Edit",
    "MarkConcurrent",
    "MarkParallel",
    "Mend",
    "Move",
    "TextEdit",
    "apply_edits",
    "as_written",
    "mends",
    "original_bytes",
    "replace_files",
    "rewritten",
    "suggested_tasks",
    "write_atomically",
]
