"""Fixes as edits to text, and the writer that puts them on disk.

Output goes through `veriplan.cli.write_output`, a change to the user's files through `edit_files`.
"""

from veriplan._cli.guard import edit_warnings
from veriplan._data.edits import AddNote, ChangeNote, Edit, MarkConcurrent, MarkParallel, Move
from veriplan._data.text_edits import Mend, TextEdit, apply_edits
from veriplan._files.guard import not_inputs
from veriplan._files.lock import locked
from veriplan._files.rewrite import original_bytes, rewritten
from veriplan._files.store import write_private
from veriplan._files.text import as_written
from veriplan._files.writer import ChangedError, append_file, edit_files, write_atomically
from veriplan_plans.fix.propose import mends, suggested_tasks

__all__ = [
    "AddNote",
    "ChangeNote",
    "ChangedError",
    "Edit",
    "MarkConcurrent",
    "MarkParallel",
    "Mend",
    "Move",
    "TextEdit",
    "append_file",
    "apply_edits",
    "as_written",
    "edit_files",
    "edit_warnings",
    "locked",
    "mends",
    "not_inputs",
    "original_bytes",
    "rewritten",
    "suggested_tasks",
    "write_atomically",
    "write_private",
]
