"""Lines for a terminal, which a plan's text must never be able to drive."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from unicodedata import combining, east_asian_width

from veriplan._data.report import Style

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CODES = {"red": 31, "green": 32, "yellow": 33, "bold": 1, "dim": 2}
_LEAST_ROOM = 16
TONES = {"✗": "red", "✓": "green", "~": "yellow", "!": "yellow"}


def printable(text: str) -> str:
    """Show control characters, and those that reorder text, as escapes."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _cells(character: str) -> int:
    return 0 if combining(character) else 1 + (east_asian_width(character) in "WF")


def columns(text: str) -> int:
    """Count the cells of a terminal that some text takes."""
    return len(text) if text.isascii() else sum(map(_cells, text))


def fit(text: str, room: int) -> str:
    """Take as much of the start of a text as fits, and at least one character."""
    totals = accumulate(map(_cells, text[: max(room, 1)]))
    return text[: max(sum(total <= room for total in totals), 1)]


def aligned(rows: Sequence[Sequence[str]], widest: int | None = None) -> list[str]:
    """Join each row's cells, padded into columns. No cell is padded past `widest`."""
    widths = [max(map(columns, column)) for column in zip(*rows, strict=True)]
    widths = [min(width, widest or width) for width in widths]

    def padded(cell: str, width: int) -> str:
        return cell + " " * (width - columns(cell))

    return ["  ".join(map(padded, row, widths)).rstrip() for row in rows]


def _wrap(text: str, first: int, later: int) -> Iterator[str]:
    """Break at spaces, and within a word only where it is wider than a row."""
    room, start = first, 0
    while start + len(row := fit(text[start : start + max(room, 1)], room)) < len(text):
        space = text.rfind(" ", start + 1, start + len(row) + 1)
        yield text[start:space] if space > 0 else row
        room, start = later, space + 1 if space > 0 else start + len(row)
    yield row


class Page:
    """Collects lines. All text passes through `printable` before any colour is added."""

    def __init__(self, style: Style) -> None:
        self.style = style
        self._lines: list[str] = []

    def _paint(self, text: str, tone: str | None) -> str:
        return f"\x1b[{_CODES[tone]}m{text}\x1b[0m" if tone and text and self.style.colour else text

    def line(self, lead: str, text: str = "", aside: str = "", tone: str | None = None) -> None:
        """Add a line: a label or mark, its text, and a place or formula to one side."""
        lead, text, aside = map(printable, (lead, text, aside) if text else ("", lead, aside))
        width = self.style.width
        if width and columns(lead) > width - _LEAST_ROOM:
            lead, text = "", lead + text
        indent = " " * columns(lead) if width and columns(lead) < width / 2 else "    "
        rows = list(_wrap(text, width - columns(lead), width - len(indent))) if width else [text]
        lines = [indent + self._paint(row, tone) for row in rows]
        lines[0] = self._paint(lead, TONES.get(lead.strip())) + self._paint(rows[0], tone)
        used = columns(rows[-1]) + (len(indent) if rows[1:] else columns(lead)) if width else 0
        if aside and width and used + 4 + columns(aside) > width:
            room = width - len(indent)
            lines += (indent + self._paint(row, "dim") for row in _wrap(aside, room, room))
        elif aside:
            lines[-1] += f"    {self._paint(aside, 'dim')}"
        self._lines += lines

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def __str__(self) -> str:
        return "\n".join(self._lines).rstrip("\n") + "\n"
