"""The ids of requirements and outcomes, as tasks and tests cite them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from veriplan_plans.sentences.patterns import lazy

_PREFIX = r"(?:-[A-Z][A-Z0-9]{0,11}){0,2}"
_SUFFIX = r"(?:[A-Za-z]|(?:\.\d+)+|-[A-Za-z])?(?![A-Za-z0-9])"
ID = rf"{_PREFIX}(?:-\d{{1,5}}){{1,3}}{_SUFFIX}"
"""What follows the `FR` of an id: `-001`, `-001a`, `-AUTH-001`, `-03-001`."""

_CITED = lazy(rf"(?<![A-Za-z0-9])(?:N?FR|SC){ID}")
_CITED_SHORT = lazy(rf"(?:N?FR|SC){_PREFIX}-(\d{{2,5}})(?=-(\d{{2,5}})(?![\w-]))")
_RANGE = lazy(r" ?(?:[-–—~]|\.\.\.?|to|through) ?(?:N?FR-|SC-)?(\d{2,4})(?!\w)")
_MORE = lazy(r"(?:/|, ?)(\d{3})(?![\w-])")
_LONGEST_RANGE = 200


def key_of(written: str) -> str:
    """Make `FR-1` and `FR-001` equal."""
    return re.sub(r"(?<=-)0+(?=\d)", "", written.lower())


def cited_ids(text: str, *, ranges: bool = True) -> Iterator[tuple[str, re.Match[str]]]:
    """Yield the key of each id; with `ranges`, also those in `FR-001–004` and `FR-001/003`."""
    for found in map(_without_range, _CITED.finditer(text)):
        yield (key := key_of(found[0])), found
        stem, _, first = key.rpartition("-")
        if ranges and first.isdigit() and (last := _RANGE.match(text, found.end())):
            numbers = range(int(first) + 1, int(last[1]) + 1)[:_LONGEST_RANGE]
            yield from ((f"{stem}-{number}", found) for number in numbers)
        end = found.end()
        while ranges and (more := _MORE.match(text, end)):
            end = more.end()
            yield f"{stem}-{int(more[1])}", found


def _without_range(found: re.Match[str]) -> re.Match[str]:
    """`FR-001-004` is a range, where `FR-03-001` and `FR-004-1` are each one id."""
    short = _CITED_SHORT.match(found.string, found.start())
    is_range = short and len(short[2]) <= len(short[1]) and int(short[2]) > int(short[1])
    return short if short and is_range else found
