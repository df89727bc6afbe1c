"""The core's readers of words, for plugins that parse plans from other formats."""

from veriplan._data.limits import MAX_FILE_BYTES, MAX_NESTING, MAX_TASKS
from veriplan._files.yaml import yaml_errors, yaml_events
from veriplan_plans.markdown.formula_blocks import read_block
from veriplan_plans.markdown.notes import read_notes
from veriplan_plans.markdown.scenarios import with_implied
from veriplan_plans.sentences.formulas import LOGICS
from veriplan_plans.sentences.reader import read_sentence
from veriplan_plans.sentences.tokens import read_id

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
