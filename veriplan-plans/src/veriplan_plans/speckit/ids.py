"""The ids of requirements and outcomes, as tasks and tests cite them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from veriplan_plans.sentences.patterns import lazy

ID = r"(?:-[A-Z][A-Z0-9]{0,11}){0,2}-\d{1,5}(?:[A-Za-z]|(?:\.\d+)+|-[A-Za-z])?(?![A-Za-z0-9])"
"""What follows the `FR` of an id: `-001`, `-001a`, `-AUTH-001`."""

_CITED = lazy(rf"(?<![A-Za-z0-9])(?:N?FR|SC){ID}")
_RANGE = lazy(r" ?(?:[-–—~]|\.\.\.?|to|through) ?(?:N?FR-|SC-)?(\d{2,4})(?!\w)")
_MORE = lazy(r"(?:/|, ?)(\d{3})(?![\w-])")
_LONGEST_RANGE = 200


def key_of(written: str) -> str:
    """Make `FR-1` and `FR-001` equal."""
    return re.sub(r"(?<=-)0+(?=\d)", "", written.lower())


def cited_ids(text: str, *, ranges: bool = True) -> Iterator[tuple[str, re.Match[str]]]:
    """Yield the key of each id; with `ranges`, also those in `FR-001–004` and `FR-001/003`."""
    for found in _CITED.finditer(text):
        yield (key := key_of(found[0])), found
        stem, _, first = key.rpartition("-")
        if ranges and first.isdigit() and (last := _RANGE.match(text, found.end())):
            numbers = range(int(first) + 1, int(last[1]) + 1)[:_LONGEST_RANGE]
            yield from ((f"{stem}-{number}", found) for number in numbers)
        end = found.end()
        while ranges and (more := _MORE.match(text, end)):
            end = more.end()
            yield f"{stem}-{int(more[1])}", found
