"""The core's ways of naming, counting and lining things up, so that plugins' text reads alike."""

from veriplan._data.likeness import within_edits
from veriplan._data.names import PHASE, counted, label, labels, listing, project_names, sort_key
from veriplan._data.values import show_value
from veriplan._report.redaction import Redactor
from veriplan._report.terminal import aligned

__all__ = [
    "PHASE",
    "Redactor",
    "aligned",
    "counted",
    "label",
    "labels",
    "listing",
    "project_names",
    "show_value",
    "sort_key",
    "within_edits",
]
