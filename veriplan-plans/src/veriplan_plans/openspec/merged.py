"""What OpenSpec asks of a requirement's text, and of a spec once the deltas are merged into it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from veriplan import Document, Location
from veriplan_plans.openspec.deltas import STANDING, Entry, contents, unfenced
from veriplan_plans.sentences.patterns import lazy

_HEADING = lazy(r"(#{1,6})\s+(.*)")
_BULLET = lazy(r"\s*(?:[-*+]|\d{1,9}[.)])\s")
_ADD_SCENARIO = "Add a `#### Scenario:` heading, with its steps under it."


class Fault(NamedTuple):
    message: str
    location: Location
    fix: str


class _Part(NamedTuple):
    """A heading, and all that stands under it."""

    level: int
    title: str
    start: int
    end: int


def _outline(lines: Sequence[str]) -> list[_Part]:
    parts: list[_Part] = []
    open_parts: list[int] = []
    for index, line in unfenced(lines):
        if line.startswith("#") and (found := _HEADING.match(line)):
            while open_parts and parts[open_parts[-1]].level >= len(found[1]):
                closed = open_parts.pop()
                parts[closed] = parts[closed]._replace(end=index)
            open_parts.append(len(parts))
            parts.append(_Part(len(found[1]), found[2].strip(), index, len(lines)))
    return parts


def _has_body(part: _Part, lines: Sequence[str]) -> bool:
    return any(lines[at].strip() for at in range(part.start + 1, part.end))


def _has_text(entry: Entry) -> bool:
    below = (line for _, line in unfenced(entry.text.split("\n")[1:]))
    return any(line.strip() for line in takewhile(lambda it: not _HEADING.match(it), below))


def _children(parts: Sequence[_Part], parent: int) -> Iterator[int]:
    end = 0
    for at in range(parent + 1, len(parts)):
        if parts[at].start >= parts[parent].end:
            return
        if parts[at].start >= end:
            end = parts[at].end
            yield at


def block_faults(entry: Entry) -> Iterator[Fault]:
    """Check one ADDED or MODIFIED requirement."""
    name, lines = f'{entry.section} "{entry.title}"', entry.text.split("\n")
    if not _has_text(entry):
        yield Fault(f"{name} has no text", entry.location, "Say what it requires, under its title.")
    if not _has_scenario(lines):
        yield Fault(f"{name} has no scenario", entry.location, _ADD_SCENARIO)


def _has_scenario(lines: Sequence[str]) -> bool:
    return any(part.level == 4 and _has_body(part, lines) for part in _outline(lines))


def _frame(old: Document | None) -> tuple[list[str], int, int]:
    """Give a spec's lines, and where its requirements start and end."""
    if old is None:
        return ["## Purpose", "TBD", "## Requirements"], 3, 3
    lines = old.text.split("\n")
    if (end := contents(old).standing_end) is None:
        return [*lines, "## Requirements"], len(lines) + 1, len(lines) + 1
    starts = (it.location.line - 1 for it in contents(old).entries if it.section == STANDING)
    return lines, next(starts, end), end


def merged_faults(old: Document | None, blocks: Sequence[Entry]) -> Iterator[Fault]:
    """Check the spec that has these requirements. Leave out what `block_faults` reports."""
    frame, start, end = _frame(old)
    path = old.path if old else ""
    lines, places = frame[:start], [(path, at + 1) for at in range(start)]
    reported = set()
    for entry in blocks:
        own = entry.text.split("\n")
        if entry.section != STANDING and not _has_scenario(own):
            reported.add(len(lines))
        elif entry.section == STANDING and not _has_text(entry):
            message = f'the standing requirement "{entry.title}" has no text'
            yield Fault(message, entry.location, "Say what it requires, under its title.")
        lines += own
        places += ((entry.location.file, entry.location.line + at) for at in range(len(own)))
    lines += frame[end:]
    places += ((path, at + 1) for at in range(end, len(frame)))
    parts = _outline(lines)
    first = {part.title.lower(): at for at, part in reversed(list(enumerate(parts)))}
    if "purpose" not in first or not _has_body(parts[first["purpose"]], lines):
        fix = "Add `## Purpose`, with a sentence, above its requirements."
        yield Fault("the standing spec has no `## Purpose`", Location(path), fix)
    home = first.get("requirements")
    children = [] if home is None else list(_children(parts, home))
    if blocks and not children:
        place = Location(*places[parts[home].start]) if home is not None else Location(path)
        fix = "Keep one `Requirements` heading, of level 2, right above them."
        yield Fault("OpenSpec would find no requirement in the standing spec", place, fix)
    for at in children:
        part = parts[at]
        if part.start not in reported and not any(
            _has_body(parts[each], lines) for each in _children(parts, at)
        ):
            yield _without_scenario(part.title, Location(*places[part.start]), path)


def _without_scenario(title: str, place: Location, standing: str) -> Fault:
    kind, _, name = title.partition(":")
    if kind.lower() != "requirement":
        message = f'OpenSpec takes the heading "{title}" for a requirement with no scenario'
        return Fault(message, place, "Make it bold text, or move it out of the requirements.")
    whose = "the standing requirement " if place.file == standing else ""
    return Fault(f'{whose}"{name.strip()}" has no scenario', place, _ADD_SCENARIO)


def beside_requirements(old: Document) -> Location | None:
    """Find text that is not the title, the purpose, a requirement's body or a scenario's steps."""
    lines, start, end = _frame(old)
    known: set[int] = set()
    for number, part in enumerate(_outline(lines[:start])):
        if part.level == 2 and part.title.lower() == "purpose":
            known.update(range(part.start, part.end))
        elif (part.level, number) == (1, 0) or part[:2] == (2, "Requirements"):
            known.add(part.start)
    strays = [at for at, line in enumerate(lines) if not start <= at < end and line.strip()]
    strays = [at for at in strays if at not in known]
    for entry in contents(old).entries:
        strays += (entry.location.line - 1 + at for at in _strays(entry.text.split("\n")))
    return Location(old.path, min(strays) + 1) if strays else None


def _strays(lines: Sequence[str]) -> Iterator[int]:
    """After a scenario's heading, only one unbroken list belongs to the requirement."""
    state = "body"
    for at, line in list(unfenced(lines))[1:]:
        if not line.strip():
            state = "after" if state == "steps" else state
        elif line.lower().startswith("#### scenario:"):
            state = "scenario"
        elif state == "scenario" and _BULLET.match(line):
            state = "steps"
        elif state not in ("body", "steps") or line.startswith(("# ", "### ", "|", "<", "---")):
            yield at
