"""Warnings of what would go wrong when OpenSpec archives a change."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from veriplan._data.finding import Finding
from veriplan._data.likeness import folded, nearest
from veriplan._data.names import listing
from veriplan._data.plan import Plan
from veriplan._data.source import Change, Location
from veriplan_plans.openspec.deltas import DELTAS, STANDING, Entry, contents, entries
from veriplan_plans.openspec.hidden import hidden_requirements, misplaced

CODES = (
    "change-overlap",
    "dangling-delta",
    "scenario-dropped",
    "hidden-requirement",
    "bad-rename",
    "ignored-config",
)
_MOST_HINTS = 20
"""Each search for a like title reads all titles, so only so many are made for one spec."""


def archive_findings(
    plan: Plan, neighbours: Callable[[str], Sequence[Change]]
) -> Iterator[Finding]:
    if plan.change.root is None:
        return
    owners = {(each.location.file, each.location.line): each.id for each in plan.requirements}
    for finding in (*hidden_requirements(plan), *_against_neighbours(plan.change, neighbours)):
        place = finding.location or Location("")
        yield replace(finding, requirement=owners.get((place.file, place.line)))


def _against_neighbours(
    change: Change, neighbours: Callable[[str], Sequence[Change]]
) -> Iterator[Finding]:
    for capability, document in change.specs:
        own = [each for each in contents(document).entries if each.section in DELTAS]
        yield from bad_renames(own, contents(document).unpaired)
        around = neighbours(capability) if own else ()
        for error in (error for each in around for error in each.errors):
            message = f"{change.name} is not compared with this file: {error.message}"
            yield Finding("unreadable-input", "warning", message, error.location, error.fix)
        others = [
            (each.name, entry)
            for each in around
            for entry in entries(each)
            if not each.standing and entry.section in DELTAS
        ]
        for spec in (each for each in around if each.standing):
            yield from _against_standing(own, others, spec)


def _against_standing(
    own: Sequence[Entry], others: Sequence[tuple[str, Entry]], spec: Change
) -> Iterator[Finding]:
    standing = {each.title: each for each in entries(spec) if each.section == STANDING}
    yield from overlaps(own, others, standing)
    if spec.errors:  # A spec that cannot be read must not be taken for an empty one.
        return
    hidden = {each.title: each for each in entries(spec) if each.section != STANDING}
    promised = {_created(entry) for _, entry in others} - {""}
    after = _renamed(standing, own)
    yield from misplaced(spec)
    yield from dangling_deltas(own, standing, promised, hidden)
    yield from added_again(own, after)
    yield from taken_titles(own, standing)
    yield from dropped_scenarios(own, after)


def _created(entry: Entry) -> str:
    return entry.title if entry.section == "ADDED" else entry.successor


def _renamed(standing: Mapping[str, Entry], own: Sequence[Entry]) -> dict[str, Entry]:
    """OpenSpec renames first, so the other deltas of a change go by the new titles."""
    after = dict(standing)
    for entry in own:
        if entry.successor and entry.title in after:
            after.setdefault(entry.successor, after.pop(entry.title))
    return after


def overlaps(
    own: Sequence[Entry], others: Sequence[tuple[str, Entry]], standing: Mapping[str, Entry]
) -> Iterator[Finding]:
    """Two deltas clash unless they are the same, or one builds on what the other creates."""
    touching = defaultdict(list)
    for name, other in others:
        for title in filter(None, {other.title, other.successor}):
            touching[title].append((name, other))
    for entry in own:
        for title in filter(None, dict.fromkeys((entry.title, entry.successor))):
            clashes = [
                f"{other.section} by {name} ({other.location})"
                for name, other in touching.get(title, ())
                if other != entry
                and (title in standing or (_created(entry) == title) == (_created(other) == title))
            ]
            if clashes:
                message = f'"{title}" is {entry.section} here, and {listing(clashes)}'
                fix = "Keep it in one change, or archive one and rewrite the other to match."
                yield Finding("change-overlap", "warning", message, entry.location, fix)


def dangling_deltas(
    own: Sequence[Entry],
    standing: Mapping[str, Entry],
    promised: set[str],
    hidden: Mapping[str, Entry],
) -> Iterator[Finding]:
    """A delta finds its requirement by the exact title. A rename may be in place already."""
    known, hints = {*standing, *promised}, _MOST_HINTS
    renamed: dict[str, str] = {}
    for entry in sorted(own, key=lambda each: each.section != "RENAMED"):
        title = entry.title
        if entry.section == "ADDED":
            continue
        if title in known or entry.successor in standing:
            if entry.successor:
                known.discard(title)
                known.add(entry.successor)
                renamed[title] = entry.successor
            continue
        problem = "is in neither the standing spec nor another active change"
        fix = "Put it under ADDED." if entry.section == "MODIFIED" else "Correct or drop it."
        if title in renamed:
            problem, fix = "is renamed by this change", f"Call it `{renamed[title]}`."
        elif title in hidden:
            problem = f"stands at {hidden[title].location}, where OpenSpec does not see it"
            fix = "Move it under `## Requirements` there."
        elif (hints := hints - 1) >= 0:
            fix = _offer(title, sorted(known), fix)
        message = f'{entry.section} "{title}" {problem}'
        yield Finding("dangling-delta", "warning", message, entry.location, fix)


def bad_renames(own: Sequence[Entry], unpaired: Sequence[Entry]) -> Iterator[Finding]:
    """OpenSpec refuses half a rename, and one whose titles another delta also claims."""
    for entry in unpaired:
        side, other = ("FROM", "TO") if entry.title else ("TO", "FROM")
        message = f'RENAMED {side} "{entry.title or entry.successor}" has no {other} line'
        fix = "Write each rename as a FROM line, with its TO line right after it."
        yield Finding("bad-rename", "warning", message, entry.location, fix)
    old = {folded(each.title): "REMOVED" for each in own if each.section == "REMOVED"}
    new = {each.title: "ADDED" for each in own if each.section == "ADDED"}
    for entry in (each for each in own if each.successor):
        for title, clash in (
            (entry.title, old.get(folded(entry.title))),
            (entry.successor, new.get(entry.successor)),
        ):
            if clash:
                message = f'"{title}" is in this rename, and is also {clash} by this change'
                yield Finding("bad-rename", "warning", message, entry.location, "Keep one of them.")
        old[folded(entry.title)] = new[entry.successor] = "RENAMED"


def taken_titles(own: Sequence[Entry], standing: Mapping[str, Entry]) -> Iterator[Finding]:
    """OpenSpec renames in order, and never to a title that stands, in any case or spacing."""
    taken = {folded(title): title for title in standing}
    for entry in own:
        if entry.successor and taken.get(folded(entry.title)) == entry.title:
            del taken[folded(entry.title)]
            if folded(entry.successor) in taken or entry.successor == entry.title:
                message = f'RENAMED TO "{entry.successor}" is the title of a requirement already'
                fix = "Give it a title of its own."
                yield Finding("bad-rename", "warning", message, entry.location, fix)
            taken[folded(entry.successor)] = entry.successor


def _offer(title: str, titles: Sequence[str], otherwise: str) -> str:
    """Offer the nearest title: as a likely slip if it is close, and else as a second choice."""
    if meant := nearest(title, titles, cutoff=0.8):
        return f"Did you mean `{meant}`?"
    contained = [each for each in titles if f" {folded(each)} " in f" {folded(title)} "]
    near = nearest(title, contained or titles, cutoff=0)
    return f"{otherwise} The nearest title is `{near}`." if near else otherwise


def added_again(own: Sequence[Entry], standing: Mapping[str, Entry]) -> Iterator[Finding]:
    """OpenSpec refuses a title that stands, in any case or spacing, unless the text is the same."""
    removed = {each.title for each in own if each.section == "REMOVED"}
    taken = {folded(title): each for title, each in standing.items() if title not in removed}
    for entry in (each for each in own if each.section == "ADDED"):
        if (old := taken.get(folded(entry.title))) and old.text != entry.text:
            message = f'ADDED "{entry.title}" already stands with other words at {old.location}'
            fix = "Put it under MODIFIED, or give it a title of its own."
            yield Finding("dangling-delta", "warning", message, entry.location, fix)


def dropped_scenarios(own: Sequence[Entry], standing: Mapping[str, Entry]) -> Iterator[Finding]:
    """A MODIFIED requirement replaces the whole of the standing one."""
    for entry in own:
        if entry.section == "MODIFIED" and (old := standing.get(entry.title)):
            missing = Counter(old.scenarios) - Counter(entry.scenarios)
            if names := [f'"{name}"' for name in missing.elements()]:
                noun = "scenarios" if names[1:] else "scenario"
                message = f'MODIFIED "{entry.title}" leaves out the {noun} {listing(names)}'
                fix = f"Copy the {noun} from {old.location}."
                yield Finding("scenario-dropped", "warning", message, entry.location, fix)
