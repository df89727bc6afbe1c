"""A diagram, before it is written in any language."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from veriplan import Verdict, printable

Mark = Verdict | Literal["stale", "missing"]
"""What is known of a claim."""
Shape = Literal["task", "ticked", "group", "handler", "join", "claim", "note"]
Line = Literal["order", "failure", "recovery", "cycle", "claim"]

MARKS: dict[Mark, str] = {
    "violated": "✗ violated",
    "unchecked": "~ unchecked",
    "needs-test": "~ needs a test",
    "stale": "? stale",
    "missing": "? no result",
    "holds": "✓ holds",
}
"""Most urgent first."""
COLOURS: dict[Mark | Line, str] = {
    "violated": "#cf222e",
    "unchecked": "#d97706",
    "needs-test": "#d97706",
    "stale": "#808080",
    "missing": "#808080",
    "holds": "#1a7f37",
    "order": "#57606a",
    "failure": "#8250df",
    "recovery": "#8250df",
    "cycle": "#cf222e",
}
FILLS: dict[Shape, str] = {
    "task": "#ffffff",
    "ticked": "#dafbe1",
    "group": "#ddf4ff",
    "handler": "#fbefff",
    "join": "#57606a",
    "claim": "#f6f8fa",
    "note": "#fffbe6",
}
INK = "#1f2328"
TICK = "✅"
_LONGEST_TEXT = 80


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    lines: tuple[str, ...]
    shape: Shape = "task"
    focused: bool = False


@dataclass(frozen=True, slots=True)
class Edge:
    source: str
    target: str
    line: Line = "order"
    label: str = ""
    mark: Mark | None = None
    directed: bool = True
    free: bool = False
    """Its source is no task, and may be placed wherever suits its target."""

    @property
    def colour(self) -> str:
        return COLOURS[self.mark or self.line]


@dataclass(frozen=True, slots=True)
class Box:
    """A phase, a change or the legend."""

    id: str
    title: str
    items: tuple[Node | Box, ...]

    def nodes(self) -> Iterator[Node]:
        for item in self.items:
            yield from item.nodes() if isinstance(item, Box) else (item,)


@dataclass(frozen=True, slots=True)
class Picture:
    box: Box
    edges: tuple[Edge, ...]
    notes: tuple[str, ...] = ()
    """What the reader must know: what is left out, and what cannot be trusted."""


def short(text: str) -> str:
    """Fit an author's text on a label."""
    text = printable(" ".join(text.split()))
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1].rstrip() + "…"
