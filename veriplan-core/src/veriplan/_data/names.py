"""How tasks and phases are named.

A *name* is a task's id (`"1.1"`) or a phase (`"phase 2"`).
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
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
