"""Code spans and quotations, whose content is not for veriplan to read."""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Iterator

from veriplan_plans.sentences.patterns import lazy

OPAQUE = "\ufffc"

BEHAVIOUR = lazy(r"<!--\s*veriplan\s*:\s*behaviou?r(?:al)?\s*-->", re.IGNORECASE)
"""After a sentence, this leaves it to a test."""

_TICKS = lazy(r"`+")
_QUOTATION = lazy(
    r"""(?<![\w"])"(?=\S)[^"]*(?<=\S)"(?!\w)"""
    r"""|(?<![\w'])'(?=\w)[^']*(?<=\S)'(?!\w)"""
    r"|“[^“”]*”|(?<!\w)‘[^‘’]*’(?!\w)|„[^„“]*“|«[^«»]*»|「[^「」]*」|『[^『』]*』",
    re.ASCII,
)


def code_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each code span starts and ends, its backticks included."""
    if "`" not in text:
        return
    runs = [found.span() for found in _TICKS.finditer(text)]
    by_length: defaultdict[int, deque[int]] = defaultdict(deque)
    for start, end in runs:
        by_length[end - start].append(end)
    done = 0
    for start, end in runs:
        later = by_length[end - start]
        later.popleft()
        if start >= done and later and text[start - 1 : start] != "\\":
            done = later[0]
            yield start, done


def hide_code(text: str) -> str:
    """Overwrite each code span with `OPAQUE`, keeping every offset."""
    if "`" not in text:
        return text
    pieces: list[str] = []
    done = 0
    for start, end in code_spans(text):
        pieces += text[done:start], OPAQUE * (end - start)
        done = end
    return "".join((*pieces, text[done:]))


def hide_opaque(text: str) -> str:
    """Overwrite each code span and quotation with `OPAQUE`, keeping every offset."""
    text = hide_code(text)
    if text.isascii() and '"' not in text and "'" not in text:
        return text
    return _QUOTATION.sub(lambda found: OPAQUE * len(found[0]), text)
