"""The core's readers of words, for plugins that parse plans from other formats."""

from veriplan._data.limits import MAX_FILE_BYTES, MAX_NESTING, MAX_TASKS
from veriplan._files.yaml import yaml_errors, yaml_events
from veriplan._grammar.formulas import LOGICS
from veriplan._grammar.reader import read_sentence
from veriplan._grammar.tokens import read_id
from veriplan._parse.formula_blocks import read_block
from veriplan._parse.notes import read_notes
from veriplan._parse.scenarios import with_implied

__all__ = [
    "LOGICS",
    "MAX_FILE_BYTES",
    "MAX_NESTING",
    "MAX_TASKS",
    "read_block",
    "read_id",
    "read_notes",
    "read_sentence",
    "with_implied",
    "yaml_errors",
    "yaml_events",
]
