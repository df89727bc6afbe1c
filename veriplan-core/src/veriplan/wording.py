"""The core's ways of naming, counting and lining things up, so that plugins' text reads alike."""

from veriplan._data.likeness import within_edits
from veriplan._data.names import counted, label, labels, listing, project_names
from veriplan._report.redaction import Redactor
from veriplan._report.terminal import aligned

__all__ = [
    "Redactor",
    "aligned",
    "counted",
    "label",
    "labels",
    "listing",
    "project_names",
    "within_edits",
]
