"""What a rule is, what it reads and what it says."""

from __future__ import annotations

import re
import string
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from veriplan import Passage
from veriplan_plans.sentences.opaque import OPAQUE

Zone = Literal["requirement", "task", "document", "step"]

WORD = re.compile(rf"[\w{OPAQUE}]+(?:[-'’./][\w{OPAQUE}]+)*")
DUTY = re.compile(r"\b(?:shall|must|should)\b", re.IGNORECASE)
_QUOTE_LIMIT = 70
_SPACES = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))


class Sentence(NamedTuple):
    source: Passage
    text: str
    """`source.text` with the same offsets, less code, quotations, link targets and emphasis."""
    zone: Zone
    before: str
    """The sentence or step before it that a pronoun could point to, if any."""

    def quote(self, start: int = 0, end: int | None = None) -> str:
        """Give some of the author's own words, on one line and not too many."""
        words = " ".join(self.source.text[start:end].replace("**", "").split()).strip(" ,;:.")
        if len(words) > _QUOTE_LIMIT:
            words = words[:_QUOTE_LIMIT].rsplit(" ", 1)[0] + " …"
        return words


class Glance(NamedTuple):
    """A paragraph before the costly work of splitting it and hiding its code."""

    text: str
    words: list[str]
    """Its `plain_words`."""
    zone: Zone
    max_words: int


class Context(NamedTuple):
    """What rules know beyond one sentence."""

    max_words: int
    names: dict[str, tuple[str, Sentence]]
    """For each thing, the first name that the change's requirements gave it, and where."""
    told: set[str]
    """The other names that have been reported: once is enough."""


class Advice(NamedTuple):
    start: int
    end: int
    """The offsets of the words at fault."""
    message: str
    directive: str


class Rule(NamedTuple):
    code: str
    reason: str
    bad: str
    good: str
    zones: tuple[Zone, ...]
    find: Callable[[Sentence, Context], Iterator[Advice]]
    cue: Callable[[Glance], bool] = lambda _: True
    """A quick test that is true of every paragraph in which `find` could find something."""


def plain_words(text: str) -> list[str]:
    """Split text into ASCII words in lower case, several times faster than a pattern can."""
    return text.encode("ascii", "replace").lower().translate(_SPACES).decode().split()


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
