"""The ways in which a test may spell a requirement's name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from veriplan._data.likeness import folded


def link_key(reference: str) -> str:
    """Make references to one requirement equal, whatever their case and spacing."""
    return "::".join(map(folded, reference.split("::", 1)))


def _unspaced(name: str) -> str:
    """Go writes the spaces in a test's name as underscores."""
    return link_key(name.replace("_", " "))


class Names:
    """Tells which of some known names a tag in a test's name spells."""

    def __init__(self, names: Iterable[str]) -> None:
        self._known: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for name in names:
            self._known[_unspaced(name)].setdefault(link_key(name), name)

    def find(self, readings: Sequence[str]) -> str | None:
        for reading in reversed(readings):
            alike = self._known.get(_unspaced(reading), {})
            if link_key(reading) in alike:
                return reading
            if len(alike) == 1 and " " not in reading:
                return next(iter(alike.values()))
        return None


def balanced(readings: Sequence[str]) -> str:
    """Choose the shortest reading whose brackets close."""
    return next((each for each in readings if each.count("[") <= each.count("]")), readings[0])
