"""Comparing what a source file says of a test with what a run says."""

from __future__ import annotations

from veriplan_trace.suite._data import HOLE, Fit


def fits(template: str, name: str) -> Fit:
    """Compare a name with one that may have holes. Runners differ in the spaces that they keep."""
    first, *rest = " ".join(template.split()).split(HOLE)
    name = " ".join(name.split())
    if not rest:
        return Fit.EXACT if first == name else Fit.NONE
    *middle, last = rest
    if not (name.startswith(first.rstrip()) and name.endswith(last.lstrip())):
        return Fit.NONE
    # The spaces beside a hole are lost if it is filled with nothing, so give them back.
    padded, position = f" {name} ".replace(" ", "  "), 0
    for part in (f" {first}", *middle):
        wanted = _doubled(part)
        if (position := padded.find(wanted, position)) < 0:
            return Fit.NONE
        position += len(wanted)
    return Fit.PATTERN if padded[position:].rstrip().endswith(_doubled(last)) else Fit.NONE


def _doubled(part: str) -> str:
    """Double the spaces between words, and leave one at either end."""
    words = "  ".join(part.split())
    return " " * part.startswith(" ") + words + " " * bool(words and part.endswith(" "))


def same_file(path: str, reported: str) -> Fit:
    """A runner gives a path from its own root, or from the root of the machine that it ran on."""
    reported = reported.replace("\\", "/").removeprefix("./")
    if path == reported:
        return Fit.EXACT
    alike = f"/{reported}".endswith(f"/{path}") or path.endswith(f"/{reported}")
    return Fit.PATTERN if alike else Fit.NONE
