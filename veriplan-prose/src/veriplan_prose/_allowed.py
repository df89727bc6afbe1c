"""The terms that an author allows."""

from __future__ import annotations

import re
from collections.abc import Iterable

_REACH = 80
"""How far an allowed phrase may extend on either side of the words at fault."""
_START = re.compile(r"(?<!\w)\S")
_END = re.compile(r"\S(?!\w)")


class Allowed:
    """Looks up the phrases around some words, so that the number of terms costs nothing."""

    def __init__(self) -> None:
        self._terms: set[str] = set()

    def add(self, terms: Iterable[str]) -> None:
        for term in filter(None, map(_plain, terms)):
            self._terms |= {term, f"{term}s"}

    def covers(self, text: str, start: int, end: int) -> bool:
        """Whether an allowed term, or its plural, overlaps `text[start:end]`."""
        if not self._terms or start == end:
            return False
        starts = [found.start() for found in _START.finditer(text, max(start - _REACH, 0), end)]
        ends = [found.end() for found in _END.finditer(text, start, end + _REACH)]
        return any(_plain(text[first:last]) in self._terms for first in starts for last in ends)


def _plain(phrase: str) -> str:
    return " ".join(phrase.casefold().split())
