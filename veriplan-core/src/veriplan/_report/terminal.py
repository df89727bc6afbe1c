"""Lines for a terminal, which a plan's text must never be able to drive."""

from __future__ import annotations

import re
from collections.abc import Sequence
from importlib import import_module

from veriplan._data.report import Style

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CODES = {"red": 31, "green": 32, "yellow": 33, "bold": 1, "dim": 2}
_NARROW = re.compile("[ -\xac\xae-\u02ff\u2010-\u2027\u2190-\u21ff✓✗]*")
"""One cell for each character. Such text needs no wcwidth, which is slow to import."""
_LONGEST_WRAPPED = 5_000
"""The terminal wraps anything longer: the libraries take quadratic time on a long word."""
_LEAST_ROOM = 16
TONES = {"✗": "red", "✓": "green", "~": "yellow", "!": "yellow"}


def printable(text: str) -> str:
    """Show control characters, and those that reorder text, as escapes."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def columns(text: str) -> int:
    """Count the cells of a terminal that some text takes."""
    return len(text) if _NARROW.fullmatch(text) else int(import_module("wcwidth").width(text))


def fit(text: str, room: int) -> str:
    """Take as much of the start of a text as fits."""
    narrow = _NARROW.fullmatch(text)
    return text[:room] if narrow else str(import_module("wcwidth").clip(text, 0, room, fillchar=""))


def aligned(rows: Sequence[Sequence[str]], widest: int | None = None) -> list[str]:
    """Join each row's cells, padded into columns. No cell is padded past `widest`."""
    widths = [max(map(columns, column)) for column in zip(*rows, strict=True)]
    widths = [min(width, widest or width) for width in widths]

    def padded(cell: str, width: int) -> str:
        return cell + " " * (width - columns(cell))

    return ["  ".join(map(padded, row, widths)).rstrip() for row in rows]


def _wrap(text: str, first: int, later: int) -> list[str]:
    """Break at spaces, and within a word only where it is wider than a row."""
    if len(text) > _LONGEST_WRAPPED or columns(text) <= first:
        return [text]
    library = import_module("textwrap" if _NARROW.fullmatch(text) else "wcwidth")
    width = max(first, later, 2)
    indents = " " * (width - max(first, 2)), " " * (width - max(later, 2))
    rows = library.wrap(
        text, width, initial_indent=indents[0], subsequent_indent=indents[1], break_on_hyphens=False
    )
    return [row[len(indents[n > 0]) :] for n, row in enumerate(rows)] or [""]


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
        rows = _wrap(text, width - columns(lead), width - len(indent)) if width else [text]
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
