"""Quoting the lines that a report is about."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from veriplan import ChangeReport, Location, Report


@dataclass(frozen=True, slots=True)
class Line:
    location: Location
    text: str
    after_gap: bool


class Sources:
    """The files of every change, each split into lines when it is first quoted."""

    def __init__(self, report: Report) -> None:
        self._texts = {
            (id(change), document.path): document.text
            for change in report.changes
            for document in change.plan.change.documents
        }
        self._lines: dict[tuple[int, str], list[str]] = {}

    def quote(
        self, change: ChangeReport, file: str, lines: Collection[int], around: int
    ) -> list[Line]:
        """Quote some lines with their neighbours; nothing, of a file that could not be read."""
        key = id(change), file
        if key not in self._texts:
            return []
        if key not in self._lines:
            self._lines[key] = self._texts[key].removesuffix("\n").split("\n")
        text = self._lines[key]
        near = {each + gap for each in lines for gap in range(-around, around + 1)}
        numbers = sorted(each for each in near if 1 <= each <= len(text))
        return [
            Line(Location(file, each), text[each - 1], each > numbers[0] and each - 1 not in near)
            for each in numbers
        ]
