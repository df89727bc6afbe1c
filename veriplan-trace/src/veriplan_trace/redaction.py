"""Keeping this machine out of a report that others will read."""

from __future__ import annotations

import os
import re
from functools import cache, cached_property

from veriplan import Change

_START = r"(?:(?:file://)?/(?!/)|[A-Za-z]:[\\/](?!/)|\\\\(?=[\w\\]))"
_PATH = re.compile(
    rf"(?<=['\"`]){_START}[^'\"`\n]+(?=['\"`])"  # In quotes, a path may have spaces.
    rf"|(?<![\w./\\~*<)}}\]…-]){_START}[^\s'\"`:,;()\[\]<>]+(?<!\.)"
)
_SECRET = re.compile("KEY|TOKEN|SECRET|PASS|AUTH|CREDENTIAL", re.IGNORECASE)
_COMMON = re.compile(r".{,7}|[A-Za-z]{,15}")
"""Values such as `true` or `veriplan`, which a message is likely to hold by chance."""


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
