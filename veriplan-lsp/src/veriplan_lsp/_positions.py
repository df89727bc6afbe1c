"""Between veriplan's locations, in code points from 1, and the editor's, in code units from 0."""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import accumulate

from lsprotocol import types

from veriplan import Location

_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Text:
    """One file as the editor has it."""

    def __init__(self, file: str, uri: str, text: str, encoding: str) -> None:
        self.file = file
        self.uri = uri
        self._codec, self._size = _UNITS[encoding]
        self._mark = self._units("\ufeff") if text.startswith("\ufeff") else 0
        # Not `splitlines`, which also splits at characters that end no line in an editor.
        self._lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))

    def _units(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._size

    def _lead(self, line: int) -> int:
        """Count the units before a line's first column: those of a byte-order mark."""
        return self._mark if line == 1 else 0

    def line(self, number: int) -> str:
        return self._lines[number - 1] if 0 < number <= len(self._lines) else ""

    def position(self, location: Location) -> types.Position:
        line = min(max(location.line, 1), len(self._lines))
        units = self._units(self.line(line)[: max(location.column - 1, 0)])
        return types.Position(line - 1, units + self._lead(line))

    def location(self, position: types.Position) -> Location:
        ends = list(accumulate(map(self._units, self.line(position.line + 1))))
        units = position.character - self._lead(position.line + 1)
        return Location(self.file, position.line + 1, bisect_right(ends, units) + 1)

    def range(self, start: Location, end: Location | None = None) -> types.Range:
        """With no `end`, reach to the end of the line."""
        last = Location(self.file, start.line, len(self.line(start.line).rstrip()) + 1)
        return types.Range(self.position(start), self.position(max(start, end or last)))
