"""Requirements that OpenSpec itself will not see."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from veriplan._data.finding import Finding, Unread
from veriplan._data.plan import Plan
from veriplan._data.source import Change, Location
from veriplan_plans.openspec.deltas import DELTAS, STANDING, contents, entries

_STANDING_HOME = "`## Requirements`"
_DELTA_HOME = "`## ADDED Requirements` or another delta heading"


def hidden_requirements(plan: Plan) -> Iterator[Finding]:
    """OpenSpec reads only exact headings, in the files and sections where it expects them."""
    yield from _unseen_files(plan.change)
    yield from misplaced(plan.change)
    yield from _inexact_headings(plan)


def _hidden(message: str, location: Location, fix: str) -> Finding:
    return Finding("hidden-requirement", "warning", message, location, fix)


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
