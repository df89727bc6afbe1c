"""Writing users' text into Markdown so that GitHub shows it as it is, and notifies nobody."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from veriplan import printable

_CODE = r"(?<![^ ])`(?! )[^`|]+(?<! )`(?=[.,;:]?(?: |$))"
"""A code span that stands as a word of its own, so that no mark beside it can end it early."""
_PIECE = re.compile(rf"(?P<code>{_CODE})|[^ |`]+|[|`]")
_LIVE = re.compile(r"[@$]|#\d|://|www\.|gh-\d|:[\w+-]{1,50}:", re.IGNORECASE)
"""Mentions, maths, references, links and emoji: GitHub finds them even behind a backslash."""
_LITERAL = str.maketrans(
    {mark: f"\\{mark}" for mark in "\\*_[]~#"} | {mark: f"&#{ord(mark)};" for mark in "&<>|`"}
)


def literal(text: str) -> str:
    return _PIECE.sub(_piece, printable(text))


def _piece(found: re.Match[str]) -> str:
    if found["code"]:
        return found["code"]
    return f"`{found[0]}`" if _LIVE.search(found[0]) else found[0].translate(_LITERAL)


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Write a table whose cells are text."""
    lines = (head, ["---"] * len(head), *([literal(cell) for cell in row] for row in rows))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
