"""Warnings of what would go wrong when OpenSpec archives a change."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from veriplan import Change, Finding, Location, Plan, Rule, Unread
from veriplan.wording import folded, listing, nearest
from veriplan_plans.markdown.spec import HIDDEN_REQUIREMENT
from veriplan_plans.openspec.deltas import DELTAS, STANDING, Entry, contents, entries
from veriplan_plans.sentences.examples import ORDER, TWO_TASKS

CHANGE_OVERLAP = Rule(
    code="change-overlap",
    severity="warning",
    cause="Two active changes add, modify, rename or remove the same requirement.",
    reason="Archiving one would undo the other, or stop it from being archived.",
    fix="Keep it in one change, or archive one and rewrite the other to match.",
    place="other",
    bad="One change: MODIFIED Login\nAnother: REMOVED Login",
    good="One change: MODIFIED Login\nAnother: REMOVED Logout",
    baseline=True,
    advice=True,
)
DANGLING_DELTA = Rule(
    code="dangling-delta",
    severity="warning",
    cause="A delta's title matches nothing, or an ADDED one already stands with other words.",
    reason="OpenSpec refuses to archive the change, or removes nothing.",
    fix="Use the exact title of the standing spec, or another delta heading.",
    place="spec",
    tasks=TWO_TASKS,
    bad=f"## MODIFIED Requirements\n### Requirement: Order\n{ORDER}",
    good=f"## ADDED Requirements\n### Requirement: Order\n{ORDER}",
    baseline=True,
    advice=True,
)
SCENARIO_DROPPED = Rule(
    code="scenario-dropped",
    severity="warning",
    cause="A MODIFIED requirement leaves out a scenario that the standing one has.",
    reason="It replaces the whole requirement, so OpenSpec refuses to archive it.",
    fix="Copy the scenario from the standing spec, under the same name.",
    place="other",
    bad="Standing: scenarios Accepted, Refused\nMODIFIED: scenario Accepted",
    good="Standing: scenarios Accepted, Refused\nMODIFIED: scenarios Accepted, Refused",
    baseline=True,
    advice=True,
)
BAD_RENAME = Rule(
    code="bad-rename",
    severity="warning",
    cause="A rename lacks its FROM or TO line, or one of its titles is taken or used twice.",
    reason="OpenSpec refuses to archive the change.",
    fix="Write each rename once, as a FROM line with its TO line right after it.",
    place="spec",
    tasks=TWO_TASKS,
    bad="## RENAMED Requirements\n- FROM: `### Requirement: Order`",
    good="## RENAMED Requirements\n- FROM: `### Requirement: Order`\n"
    "- TO: `### Requirement: Sequence`",
    baseline=True,
    advice=True,
)

_MOST_HINTS = 20
"""Each search for a like title reads all titles, so only so many are made for one spec."""
_STANDING_HOME = "`## Requirements`"
_DELTA_HOME = "`## ADDED Requirements` or another delta heading"


def archive_findings(
    plan: Plan, neighbours: Callable[[str], Sequence[Change]]
) -> Iterator[Finding]:
    if plan.change.root is None or plan.change.tasks in [it for _, it in plan.change.specs]:
        return  # A plan in one text is never archived.
    owners = {(each.location.file, each.location.line): each.id for each in plan.requirements}
    for finding in (*hidden_requirements(plan), *_against_neighbours(plan.change, neighbours)):
        place = finding.location or Location("")
        yield finding.changed(requirement=owners.get((place.file, place.line)))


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
    promised = {created(entry) for _, entry in others} - {""}
    after = renamed(standing, own)
    yield from misplaced(spec)
    yield from dangling_deltas(own, standing, promised, hidden)
    yield from added_again(own, after)
    yield from taken_titles(own, standing)
    yield from dropped_scenarios(own, after)


def created(entry: Entry) -> str:
    return entry.title if entry.section == "ADDED" else entry.successor


def renamed(standing: Mapping[str, Entry], own: Sequence[Entry]) -> dict[str, Entry]:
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
                and (title in standing or (created(entry) == title) == (created(other) == title))
            ]
            if clashes:
                message = f'"{title}" is {entry.section} here, and {listing(clashes)}'
                fix = "Keep it in one change, or archive one and rewrite the other to match."
                yield CHANGE_OVERLAP.finding(message, entry.location, fix)


def dangling_deltas(
    own: Sequence[Entry],
    standing: Mapping[str, Entry],
    promised: set[str],
    hidden: Mapping[str, Entry],
) -> Iterator[Finding]:
    """A delta finds its requirement by the exact title. A rename may be in place already."""
    known, hints = {*standing, *promised}, _MOST_HINTS
    successors: dict[str, str] = {}
    for entry in sorted(own, key=lambda each: each.section != "RENAMED"):
        title = entry.title
        if entry.section == "ADDED":
            continue
        if title in known or entry.successor in standing:
            if entry.successor:
                known.discard(title)
                known.add(entry.successor)
                successors[title] = entry.successor
            continue
        problem = "is in neither the standing spec nor another active change"
        fix = "Put it under ADDED." if entry.section == "MODIFIED" else "Correct or drop it."
        hint = None
        if title in successors:
            problem, fix = "is renamed by this change", f"Call it `{successors[title]}`."
        elif title in hidden:
            problem = f"stands at {hidden[title].location}, where OpenSpec does not see it"
            fix = "Move it under `## Requirements` there."
        elif (hints := hints - 1) >= 0:
            hint = partial(offer, title, sorted(known), fix)  # Slow, so made only if shown.
        message = f'{entry.section} "{title}" {problem}'
        yield DANGLING_DELTA.finding(message, entry.location, hint or fix)


def bad_renames(own: Sequence[Entry], unpaired: Sequence[Entry]) -> Iterator[Finding]:
    """OpenSpec refuses half a rename, and one whose titles another delta also claims."""
    for entry in unpaired:
        side, other = ("FROM", "TO") if entry.title else ("TO", "FROM")
        message = f'RENAMED {side} "{entry.title or entry.successor}" has no {other} line'
        fix = "Write each rename as a FROM line, with its TO line right after it."
        yield BAD_RENAME.finding(message, entry.location, fix)
    old = {folded(each.title): "REMOVED" for each in own if each.section == "REMOVED"}
    new = {each.title: "ADDED" for each in own if each.section == "ADDED"}
    for entry in (each for each in own if each.successor):
        for title, clash in (
            (entry.title, old.get(folded(entry.title))),
            (entry.successor, new.get(entry.successor)),
        ):
            if clash:
                message = f'"{title}" is in this rename, and is also {clash} by this change'
                yield BAD_RENAME.finding(message, entry.location, "Keep one of them.")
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
                yield BAD_RENAME.finding(message, entry.location, fix)
            taken[folded(entry.successor)] = entry.successor


def offer(title: str, titles: Sequence[str], otherwise: str) -> str:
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
            yield DANGLING_DELTA.finding(message, entry.location, fix)


def dropped_scenarios(own: Sequence[Entry], standing: Mapping[str, Entry]) -> Iterator[Finding]:
    """A MODIFIED requirement replaces the whole of the standing one."""
    for entry in own:
        if entry.section == "MODIFIED" and (old := standing.get(entry.title)):
            missing = Counter(old.scenarios) - Counter(entry.scenarios)
            if names := [f'"{name}"' for name in missing.elements()]:
                noun = "scenarios" if names[1:] else "scenario"
                message = f'MODIFIED "{entry.title}" leaves out the {noun} {listing(names)}'
                fix = f"Copy the {noun} from {old.location}."
                yield SCENARIO_DROPPED.finding(message, entry.location, fix)


def hidden_requirements(plan: Plan) -> Iterator[Finding]:
    """OpenSpec reads only exact headings, in the files and sections where it expects them."""
    yield from _unseen_files(plan.change)
    yield from misplaced(plan.change)
    yield from _inexact_headings(plan)


def _hidden(message: str, location: Location, fix: str) -> Finding:
    return HIDDEN_REQUIREMENT.finding(message, location, fix, severity="warning")


def _unseen_files(change: Change) -> Iterator[Finding]:
    specs = PurePosixPath(change.folder, "" if change.standing else "specs")
    for document in change.unseen:
        if not (found := contents(document).entries):
            continue
        path = PurePosixPath(document.path).relative_to(specs)
        if path.name != "spec.md":
            capability = path.parent if path.parent.name else path.stem
            reason, fix = "is not named spec.md", f"Move them to specs/{capability}/spec.md."
        elif not path.parent.name:
            reason, fix = "is in no capability's folder", "Move it to specs/<capability>/spec.md."
        else:
            reason, fix = "is in a linked folder", "Put a real folder in place of the link."
        message = f"OpenSpec does not see the requirements in this file, which {reason}"
        finding = _hidden(message, found[0].location, fix)
        kept = any(each.section not in ("REMOVED", "RENAMED") for each in found)
        unread = kept and all(document != spec for _, spec in change.specs)
        yield replace(finding, unread=Unread("claim")) if unread else finding


def misplaced(change: Change) -> Iterator[Finding]:
    """Find what stands under the wrong heading. In a standing spec, that stops any archiving."""
    home = _STANDING_HOME if change.standing else _DELTA_HOME
    for _, document in change.specs if change.standing else ():
        for section, location in contents(document).delta_headings:
            message = f"OpenSpec sees nothing under `## {section} Requirements` in a standing spec"
            fix = f"Remove the heading, and keep the requirements under {home}."
            yield _hidden(message, location, fix)
    for entry in entries(change):
        if entry.section not in DELTAS and not (change.standing and entry.section == STANDING):
            message = f'OpenSpec does not see "{entry.title}" in this part of the file'
            yield _hidden(message, entry.location, f"Put it under {home}.")


def _inexact_headings(plan: Plan) -> Iterator[Finding]:
    files = {document.path: document.text.split("\n") for _, document in plan.change.specs}
    exact = {entry.location for entry in entries(plan.change)}
    for requirement in plan.requirements:
        place = requirement.location
        if place.file in files and Location(place.file, place.line) not in exact:
            if (
                plan.change.standing
                and "requirement" not in files[place.file][place.line - 1].lower()
            ):
                continue  # OpenSpec counts any `###` heading of `## Requirements`.
            message = f'OpenSpec does not take this heading for "{requirement.title}"'
            yield _hidden(message, place, "Start the line with exactly `### Requirement: `.")
