"""Reading ids as people type them, and wording reports alike."""

from __future__ import annotations

import re

from veriplan._data.likeness import did_you_mean, folded, nearest, within_edits
from veriplan._data.names import PHASE, counted, label, labels, listing, project_names, sort_key
from veriplan._data.units import SECONDS_PER_UNIT, read_span
from veriplan._report.scope import by_project
from veriplan._report.terminal import TONES, Page, aligned, columns, fit
from veriplan._report.text import write_project_name

__all__ = [
    "PHASE",
    "SECONDS_PER_UNIT",
    "TONES",
    "Page",
    "aligned",
    "by_project",
    "columns",
    "counted",
    "did_you_mean",
    "fit",
    "folded",
    "label",
    "labels",
    "listing",
    "narrow",
    "nearest",
    "project_names",
    "read_id",
    "read_span",
    "sort_key",
    "within_edits",
    "write_project_name",
]

_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {
    ord(wide): ord(plain) for wide, plain in zip("、。【】’\u2011", ",.[]'-", strict=True)
}
_LEAD = re.compile(r"^(?:task\s+)?t?(?=\d)")


def narrow(text: str) -> str:
    """Turn full-width letters and punctuation into ASCII, keeping every offset."""
    return text if text.isascii() else text.translate(_NARROW)


def read_id(written: str) -> str:
    """Turn a task's id as people type it, such as `T1.2`, `task 1.2` or `１．２`, into `1.2`."""
    return _LEAD.sub("", narrow(written).strip().lower())
