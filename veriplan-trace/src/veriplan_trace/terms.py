"""Turning prose and code into the same terms, so that one can be searched for in the other."""

from __future__ import annotations

import re
from functools import cache
from itertools import chain, pairwise

from Stemmer import Stemmer  # type: ignore[import-not-found]

_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(r"[\w-]+")
_PART = re.compile(rf"([{_CJK}]+)|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z{_CJK}]+|\d+")
_COMPOUND = re.compile(r"--\w|[^\W_][-_]+[^\W_]|[a-z][A-Z]")
_FILLERS = frozenset(
    """a an and are as at be by for from given has have if in into is it its must of on or shall
    should so such test tests that the their then there these they this to was when which will with
    """.split()
)
_stemmer = Stemmer("english")
SPELLINGS: dict[str, str] = {}
"""The first word that was seen for each stem, to show in its place."""


@cache
def _split(token: str) -> tuple[str, ...]:
    found: list[str] = []
    for part in _PART.finditer(token):
        word = part[0].lower()
        if part[1]:  # These scripts put no spaces between words.
            found += map("".join, pairwise(word)) if word[1:] else [word]
        elif word not in _FILLERS:
            found.append(_stemmer.stemWord(word))
            SPELLINGS.setdefault(found[-1], word)
    return tuple(found)


@cache
def _whole(token: str) -> tuple[str, ...]:
    return (token.rstrip("-"),) if _COMPOUND.search(token) else ()


def words(text: str) -> list[str]:
    """List the stems of the words, with identifiers split and CJK text in bigrams."""
    return list(chain.from_iterable(map(_split, _TOKEN.findall(text))))


def literals(text: str) -> list[str]:
    """List the flags, and the names of several words, as written: `--no-color`, `skillsDir`."""
    return list(chain.from_iterable(map(_whole, _TOKEN.findall(text))))


def words_and_literals(text: str) -> tuple[list[str], list[str]]:
    tokens = _TOKEN.findall(text)
    split = chain.from_iterable(map(_split, tokens))
    return list(split), list(chain.from_iterable(map(_whole, tokens)))
