"""A spec as OpenSpec sees it when it archives: titles and scenario names, line by line.

OpenSpec does not parse Markdown, so neither does this: a heading counts only at the margin, and
one inside an HTML comment counts too.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from veriplan import Change, Document, Location
from veriplan_plans.sentences.patterns import lazy

DELTAS = ("ADDED", "MODIFIED", "REMOVED", "RENAMED")
STANDING = "STANDING"

_SECTIONS = {f"{each.lower()} requirements": each for each in DELTAS}
_FENCE = lazy(r"`{3,}|~{3,}")
_SECTION = lazy(r"##\s(.*)")
_REQUIREMENT = lazy(r"###\s*Requirement:(.+)", re.IGNORECASE)
_SCENARIO = lazy(r"####\s+(?:Scenario:)?(.*)", re.IGNORECASE)
_LISTED = lazy(r"(?:[-*+]\s*)?(?:(FROM|TO):\s*)?`?###\s*Requirement:(.+)")


@dataclass(frozen=True, slots=True)
class Entry:
    """One requirement that a spec states, removes or renames."""

    section: str
    """One of `DELTAS`; `STANDING` under the first `## Requirements`; otherwise empty."""
    title: str
    location: Location = field(compare=False)
    """Two entries that say the same are equal, wherever they stand."""
    text: str = ""
    scenarios: tuple[str, ...] = ()
    successor: str = ""
    """The new title, if it is renamed."""


class Contents(NamedTuple):
    entries: tuple[Entry, ...]
    delta_headings: tuple[tuple[str, Location], ...]
    unpaired: tuple[Entry, ...] = ()
    """Each FROM line with no TO after it, and each TO with no FROM, as a rename with one title."""
    standing_end: int | None = None
    """The index of the line after the `## Requirements` section, if there is one."""


def entries(change: Change) -> Iterator[Entry]:
    return (entry for _, document in change.specs for entry in contents(document).entries)


@lru_cache(maxsize=1024)
def contents(document: Document) -> Contents:
    lines = document.text.split("\n")
    found: list[Entry] = []
    headings, standing_end = [], None
    for section, start, body, end in _sections(lines):
        standing_end = end if section == STANDING else standing_end
        if section in DELTAS:
            headings.append((section, Location(document.path, start + 1)))
        if section in ("REMOVED", "RENAMED"):
            found += _listed(section, body, document.path)
        if section != "RENAMED":
            found += _blocks(section, body, lines, end, document.path)
    whole = [each for each in found if not _is_half(each)]
    return Contents(tuple(whole), tuple(headings), tuple(filter(_is_half, found)), standing_end)


def _is_half(entry: Entry) -> bool:
    return entry.section == "RENAMED" and not (entry.title and entry.successor)


def unfenced(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    fence = ""
    for index, line in enumerate(lines):
        bare = line.strip()
        if fence:
            fence = "" if bare.startswith(fence) and not bare.strip(fence[0]) else fence
        elif bare.startswith(("```", "~~~")) and (found := _FENCE.match(bare)):
            fence = found[0]
        else:
            yield index, line


def _sections(lines: list[str]) -> Iterator[tuple[str, int, list[tuple[int, str]], int]]:
    """Yield each section's kind, first index, lines that may be headings, and end."""
    kinds = {**_SECTIONS, "requirements": STANDING}
    section, start = "", 0
    body: list[tuple[int, str]] = []
    for index, line in unfenced(lines):
        if line.startswith("##") and (found := _SECTION.match(line)):
            yield section, start, body, index
            section, start, body = kinds.get(found[1].strip().lower(), ""), index, []
            kinds = _SECTIONS if section == STANDING else kinds
        elif "###" in line:
            body.append((index, line))
    yield section, start, body, len(lines)


def _name(text: str) -> str:
    """Drop the closing hashes of a heading."""
    opened = text.rstrip().rstrip("#")
    return (opened if opened.endswith((" ", "\t")) else text).strip()


def _blocks(
    section: str, body: list[tuple[int, str]], lines: list[str], end: int, file: str
) -> Iterator[Entry]:
    heads: list[tuple[int, str, list[str]]] = []
    for index, line in body:
        if found := _REQUIREMENT.match(line):
            heads.append((index, _name(found[1]), []))
        elif heads and (found := _SCENARIO.match(line)):
            heads[-1][2].append(_name(found[1]))
    stops = [*(head[0] for head in heads), end][1:]
    for (index, title, scenarios), stop in zip(heads, stops, strict=True):
        text = "" if section == "REMOVED" else "\n".join(lines[index:stop]).strip()
        yield Entry(section, title, Location(file, index + 1), text, tuple(scenarios))


def _listed(section: str, body: list[tuple[int, str]], file: str) -> Iterator[Entry]:
    old = None
    for index, line in body:
        if found := _LISTED.match(line.strip()):
            side, title = found[1], _name(found[2].removesuffix("`"))
            location = Location(file, index + 1)
            if section == "REMOVED":
                if not side and found[0][0] in "-*+":
                    yield Entry(section, title, location)
            elif side == "FROM":
                yield from [Entry(section, *old)] if old else ()
                old = title, location
            elif side == "TO":
                yield Entry(section, *(old or ("", location)), successor=title)
                old = None
    if old:
        yield Entry(section, *old)
