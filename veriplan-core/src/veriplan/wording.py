"""Reading ids as people type them, and wording reports alike and with nothing private."""

from __future__ import annotations

import os
import re
from functools import cache, cached_property

from veriplan._data.likeness import within_edits
from veriplan._data.names import PHASE, counted, label, labels, listing, project_names, sort_key
from veriplan._data.source import Change
from veriplan._report.terminal import aligned

__all__ = [
    "PHASE",
    "Redactor",
    "aligned",
    "counted",
    "label",
    "labels",
    "listing",
    "narrow",
    "project_names",
    "read_id",
    "sort_key",
    "within_edits",
]

_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {
    ord(wide): ord(plain) for wide, plain in zip("、。【】’\u2011", ",.[]'-", strict=True)
}
_LEAD = re.compile(r"^(?:task\s+)?t?(?=\d)")
_START = r"(?:(?:file://)?/(?!/)|[A-Za-z]:[\\/](?!/)|\\\\(?=[\w\\]))"
_PATH = re.compile(
    rf"(?<=['\"`]){_START}[^'\"`\n]+(?=['\"`])"  # In quotes, a path may have spaces.
    rf"|(?<![\w./\\~*<)}}\]…-]){_START}[^\s'\"`:,;()\[\]<>]+(?<!\.)"
)
_SECRET = re.compile("KEY|TOKEN|SECRET|PASS|AUTH|CREDENTIAL", re.IGNORECASE)
_COMMON = re.compile(r".{,7}|[A-Za-z]{,15}")
"""Values such as `true` or `veriplan`, which a message is likely to hold by chance."""


def narrow(text: str) -> str:
    """Turn full-width letters and punctuation into ASCII, keeping every offset."""
    return text if text.isascii() else text.translate(_NARROW)


def read_id(written: str) -> str:
    """Turn a task's id as people type it, such as `T1.2`, `task 1.2` or `１．２`, into `1.2`."""
    return _LEAD.sub("", narrow(written).strip().lower())


class Redactor:
    """Takes absolute paths and the environment's values out of messages about a change.

    What the plan itself says is kept, as the report quotes the plan anyway.
    """

    def __init__(self, change: Change) -> None:
        self._change = change
        self._variables = _variables()
        self._in_plan = cache(
            lambda text: any(text in it.text or text in it.path for it in change.documents)
        )

    def __call__(self, text: str) -> str:
        """Make a path relative or cut it to its last name, and write `$NAME` for a value."""
        text = self._inside.sub("", text) if self._inside else text
        for value, name in self._variables:
            if value in text and not self._in_plan(value):
                text = text.replace(value, f"${name}")
        return _PATH.sub(self._cut, text)

    def _cut(self, found: re.Match[str]) -> str:
        if self._in_plan(found[0]):
            return found[0]
        return "…/" + re.split(r"[\\/]", found[0].rstrip("\\/"))[-1]

    @cached_property
    def _inside(self) -> re.Pattern[str] | None:
        root = self._change.root
        if not (root and root.name):
            return None
        spellings = "|".join(re.escape(str(each)) for each in (root, root.resolve()))
        return re.compile(rf"(?<![\w./\\-])(?:{spellings})[\\/]")


def _variables() -> list[tuple[str, str]]:
    """List the values to hide, longest first. An exception may quote one with escapes."""
    found = {
        spelling: name
        for name, whole in sorted(os.environ.items())
        for value in [whole.strip()]
        if not _COMMON.fullmatch(value) or (len(value) > 3 and _SECRET.search(name))
        for spelling in (value, repr(value)[1:-1])
    }
    return sorted(found.items(), key=lambda pair: -len(pair[0]))
