"""Names and words: reading them as people type them, and writing them alike in every report.

A *name* is a task's id (`"1.1"`) or a phase (`"phase 2"`). A likeness between words is only ever
offered to the author, never assumed.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

PHASE = "phase "


@dataclass(frozen=True, slots=True)
class Ref:
    """A name as an author wrote it, or a range of names. It may not exist."""

    first: str
    last: str | None = None

    def __str__(self) -> str:
        return label(self.first) + (f"-{label(self.last)}" if self.last else "")


def label(name: str) -> str:
    """Write a name as a requirement would: `T1.1`, `phase 2`."""
    return name if name.startswith(PHASE) else f"T{name}"


def listing(items: Sequence[str], conjunction: str = "and", most: int = 8) -> str:
    """Join items as prose does, leaving out the middle of a long list."""
    if len(items) > most:
        items = [*items[: most - 2], f"{len(items) - most + 1:,} more", items[-1]]
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if items[1:] else "".join(items)


def labels(names: Sequence[str], conjunction: str = "and") -> str:
    return listing([label(name) for name in names], conjunction)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def project_names(roots: Iterable[Path | None]) -> dict[Path | None, str]:
    """Name each project by its path from the folder that holds them all; with one, name none."""
    distinct = list(dict.fromkeys(filter(None, roots)))
    if len(distinct) < 2:
        return {}
    one_drive = len({root.anchor for root in distinct}) == 1
    top = os.path.commonpath(distinct) if one_drive else None
    return {root: (root.relative_to(top) if top else root).as_posix() for root in distinct}


def sort_key(name: str) -> tuple[tuple[int, str], ...]:
    """Order names by their numbers, so that 2.9 comes before 2.9a and 2.10."""
    parts = (part.lstrip("0") for part in re.findall(r"\d+|[a-z]+", name))
    return tuple((0 if part.isalpha() else len(part) + 1, part) for part in parts)


_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {
    ord(wide): ord(plain) for wide, plain in zip("、。【】’\u2011", ",.[]'-", strict=True)
}
_LEAD = re.compile(r"^(?:task\s+)?t?(?=\d)")


def narrow(text: str) -> str:
    """Turn full-width letters and punctuation into ASCII, keeping every offset."""
    return text if text.isascii() else text.translate(_NARROW)


def read_id(written: str) -> str:
    """Turn a task's id as people type it, such as `T1.2`, `task 1.2` or `１．２`, into `1.2`."""
    return _LEAD.sub("", narrow(written).strip().lower())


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
