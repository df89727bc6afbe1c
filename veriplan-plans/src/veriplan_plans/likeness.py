"""Whether two short texts, such as a task and a gloss, speak of the same work.

A likeness is only ever a reason to refuse or to doubt. No claim is bound to a task by it.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[{_IDEOGRAPHS}]|\d+|[^\W\d_{_IDEOGRAPHS}]+"
_ENDING = r"(?<=\w{3})(?:(?:ication|ation|ment|ion|ate|ing|er|e)s?|at(?:ed|ing)|ie[sd]|ed|al|s|y)$"
LINKS = frozenset(
    "after against and as at before by for from if in into of on once onto or per so that to "
    "under until using via when where which while with without".split()
)
"""The words that end the main clause of a task's text."""
_FILLERS = LINKS | frozenset(
    "a an the all any each its our their this these is are be it step steps task tasks job stage "
    "phase optional required manual automatic slow quick final 的".split()
)
_SYNONYMS = (
    "backup snapshot dump checkpoint copy archive export",
    "restore rollback revert undo recover fallback",
    "deploy release ship rollout publish launch push promote",
    "test check verify validate qa smoke confirm",
    "migrate schema upgrade ddl alter",
    "announce notify tell inform email message page alert",
    "remove delete drop cleanup clean decommission teardown retire purge",
    "build compile package bundle",
    "approve signoff review",
    "switch cutover flip failover repoint",
    "stop freeze pause halt drain quiesce",
    "docs documentation readme guide",
    "setup install provision prepare bootstrap configure",
    "database db postgres mysql sql",
    "frontend ui client web",
    "backend api server service",
)


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    """Cut an English ending, so that `migrate`, `migrated` and `migration` are one word."""
    return re.sub(r"([^\W\d])\1$", r"\1", re.sub(_ENDING, "", word))


def spelt(text: str) -> list[str]:
    """Split a text into words with no case or accents. Each ideograph counts as a word."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKD", text))
    text = re.sub("[\u0300-\u036f]", "", text)
    return re.findall(_WORD, unicodedata.normalize("NFC", text).casefold())


@lru_cache(maxsize=65_536)
def words(text: str) -> tuple[str, ...]:
    """List the stems of the words that carry meaning. A last `A`, as in `zone A`, is a name."""
    found = spelt(text)
    last = found[-1:] if found[-1:] == ["a"] else []
    return (*(stem(word) for word in found if word not in _FILLERS), *last)


@lru_cache(maxsize=65_536)
def forms(text: str) -> frozenset[str]:
    """With each two neighbours as one word too, since `back up` is `backup`."""
    return frozenset((*words(text), *(stem(a + b) for a, b in pairwise(spelt(text)))))


def overlap(text: str, other: str) -> bool:
    return not forms(text).isdisjoint(forms(other))


def missing(text: str, other: str) -> list[str]:
    """List the words of a text that the other lacks."""
    theirs = forms(other)
    joined = (pair for pair in pairwise(spelt(text)) if stem("".join(pair)) in theirs)
    found = theirs.union(stem(word) for pair in joined for word in pair)
    return [word for word in words(text) if word not in found]


def same(text: str, other: str) -> bool:
    return bool(words(text)) and not missing(text, other) and not missing(other, text)


def likeness(text: str, other: str) -> float:
    """Give the share of all their words that both have, from 0 to 1."""
    total = len(words(text)) + len(words(other))
    return 1 - (len(missing(text, other)) + len(missing(other, text))) / total if total else 0


def abbreviates(word: str, text: str) -> bool:
    """Whether a word is short or long for one in the text, or is the initials of some."""
    theirs = spelt(text)
    return len(word) > 1 and (
        word in "".join(each[0] for each in words(text))
        or any(_is_short_for(word, each) or _is_short_for(stem(each), word) for each in theirs)
    )


def _is_short_for(short: str, long: str) -> bool:
    """As `config` and `cfg` are: by its start, or by its consonants."""
    if not (short.isalpha() and short[1:] and long.startswith(short[0])):
        return False
    letters = iter(long)
    consonants = not re.search("[aeiou]", short[1:]) and all(each in letters for each in short)
    return consonants or (len(short) > 2 and long.startswith(short))


def paraphrases(word: str, text: str) -> bool:
    """Whether the text has another usual word for the same thing."""
    return any(word in group and not group.isdisjoint(forms(text)) for group in _groups())


@lru_cache(maxsize=1)
def _groups() -> Sequence[frozenset[str]]:
    return [frozenset(words(line)) for line in _SYNONYMS]
