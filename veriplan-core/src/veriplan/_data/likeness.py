"""Finding what an author may have meant. A likeness is only ever offered, never assumed."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches

_COMPARED = 200
"""Only so many characters count, for a comparison takes quadratic time."""


def folded(title: str) -> str:
    """Make titles that differ only in case or spacing equal."""
    return " ".join(title.casefold().split())


def nearest(text: str, candidates: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Find the candidate most like `text`, if any is like it at all."""
    by_key = {candidate.casefold()[:_COMPARED]: candidate for candidate in candidates}
    matches = get_close_matches(text.casefold()[:_COMPARED], by_key, n=1, cutoff=cutoff)
    return by_key[matches[0]] if matches else None


def did_you_mean(text: str, candidates: Iterable[str]) -> str | None:
    found = nearest(text, candidates)
    return f"Did you mean `{found}`?" if found else None


def within_edits(first: str, second: str, edits: int) -> bool:
    """Whether so few added, dropped, changed or swapped letters turn one word into the other."""
    if abs(len(first) - len(second)) > edits:
        return False
    while first and second and first[0] == second[0]:
        first, second = first[1:], second[1:]
    if not first or not second:
        return True
    if not edits:
        return False
    rests = [(first[1:], second), (first, second[1:]), (first[1:], second[1:])]
    if first[:2] == second[1::-1]:
        rests.append((first[2:], second[2:]))
    return any(within_edits(*rest, edits - 1) for rest in rests)
