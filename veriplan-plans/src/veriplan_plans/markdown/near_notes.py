"""Text that was probably meant as a note, and was not read as one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from veriplan import ORDER_KEYS, Note, Passage
from veriplan.wording import narrow, read_span, within_edits
from veriplan_plans.markdown.notes import DATA_KEYS, read_targets
from veriplan_plans.sentences.opaque import hide_code
from veriplan_plans.sentences.patterns import lazy

_ALIASES = {
    "after": "dependson depends deps dependencies blockedby waitsfor waitfor prerequisite prereq",
    "needs": "requires",
    "on-failure": "iffailed iffails onfail onerror",
}
_WORDS = frozenset({"user", "users", "used", "seeds", "steps", "ready", "tasks", "heads", "leads"})
"""Each is one letter from a key, and more likely meant as written."""

_START = lazy(r"(?<=[(\[{;,])|(?<![\w-])(?=[\w-]{2,14}[*_]{0,2} ?:)")
_HEADS = tuple(map(lazy, (r"[^:\n]{2,16}:", r"\s*\S{2,14}", r"[^\d\n]{2,16}(?=\d)")))
_VALUE = lazy(r"[\s*_:;.,)(=]*((?:[^;()\[\]{}\n,]|,(?! ?[a-zA-Z-]{2,20}:)){0,300})")
_CLOSED = lazy(r"[^(\[{]{0,300}[)\]}]")
_NAMES = r"[`\w./*:-]+(?:(?:, ?| and )[`\w./*:-]+)*"
_SHAPES = {
    "success": r"[\d.]+ ?%|0?\.\d+",
    "sets": r"[`!]?[^\W\d]\w*`?(?: ?=.*|,.*)?",
    "requires": r"[`!]?[^\W\d]\w*`?(?: ?[=<>!≥≤≠].*|,.*)?",
    "reads": _NAMES,
    "writes": _NAMES,
    "uses": _NAMES,
}
_IDS = lazy(r"[*`]*(?:(?:tasks?|phases?) )?t?(?:\d[\d.]*[a-z]?\b|\w?\.\d|\w\d+\.\d)", re.IGNORECASE)
_SURE_ID = lazy(r"[*`]*(?:t\d|\d+\.\d|(?:task|phase)s? \d)", re.IGNORECASE)
_MEASURE = lazy(r"[*`]*[\d.]+ ?(?:%|(?:ms|[kmg]i?b)\b)", re.IGNORECASE)
"""The value of `(before: 70%, after: 87.9%)`, which is no id."""


class NearNote(NamedTuple):
    meant: Note
    span: tuple[int, int]
    problem: str
    keyed: bool
    """It has a colon. Without one, `(uses Redis)` may well be plain English."""


def near_notes(rest: Passage, keys: frozenset[str]) -> Iterator[NearNote]:
    """Find a key, or a slip for one, before the kind of value that it takes."""
    text = narrow(rest.text)
    shown, done = hide_code(text), 0
    for start in (found.start() for found in _START.finditer(shown)):
        opened = shown[start - 1 : start] in ("(", "[", "{")
        if start >= done and (near := _near_note(rest, text, shown, start, keys)):
            enclosed = opened or _CLOSED.match(shown, start)
            orders = near.meant.key in ORDER_KEYS and _SURE_ID.match(near.meant.value)
            if enclosed or (near.keyed and orders):
                done = near.span[1]
                yield near


def _near_note(
    rest: Passage, text: str, shown: str, start: int, keys: frozenset[str]
) -> NearNote | None:
    for head in filter(None, (pattern.match(shown, start) for pattern in _HEADS)):
        letters = re.sub(r"[^a-z]", "", head[0].lower())
        keyed = ":" in head[0]
        for key in _meant(letters, keys):
            found = _VALUE.match(text, head.end())
            if found and _fits(key, value := found[1].strip(), keyed=keyed):
                targets = read_targets(value, any_of=True) if key in ORDER_KEYS else ()
                note = Note(key, value, rest.cut(start, found.end()).location, targets)
                exact = head[0].strip(" *_").lower() == f"{key}:"
                return NearNote(note, (start, found.end()), _problem(note, exact=exact), keyed)
    return None


@lru_cache(maxsize=4096)
def _meant(letters: str, keys: frozenset[str]) -> list[str]:
    spellings = [(key.replace("-", ""), key) for key in (*ORDER_KEYS, *sorted(keys))]
    spellings += [(each, key) for key, aliases in _ALIASES.items() for each in aliases.split()]
    spellings.sort(key=lambda pair: pair[0] != letters)
    return [
        key
        for spelling, key in (() if letters in _WORDS else spellings)
        if within_edits(letters, spelling, 1 + (len(spelling) > 7))
    ]


def _fits(key: str, value: str, *, keyed: bool) -> bool:
    if key in ORDER_KEYS:
        return bool((_IDS if keyed else _SURE_ID).match(value)) and not _MEASURE.match(value)
    if key == "takes":
        return read_span(value) is not None
    if key in DATA_KEYS:
        # The slip may be the `;` before the next note.
        first = re.sub(r"\W? ?[a-z-]{4,10}: .*", "", value)
        return bool(re.fullmatch(_SHAPES[key], first))
    return keyed and bool(value)


def _problem(note: Note, *, exact: bool) -> str:
    if note.key in ORDER_KEYS and not read_targets(note.value, any_of=note.key == "on-failure"):
        return "it holds more than task ids"
    if exact:
        return "it does not stand in its task's parentheses, with nothing but notes beside it"
    return "that is not how the key is written"
