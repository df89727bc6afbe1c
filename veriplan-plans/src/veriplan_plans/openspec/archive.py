"""Whether `openspec archive --yes` would accept a change today, and every reason why not.

OpenSpec checks the deltas, merges them into the standing spec, and checks the result. So does this.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from veriplan import Change, Document, Finding, InputError, Location, Rule, decoded
from veriplan.wording import counted, folded
from veriplan.yaml_reader import load_yaml
from veriplan_plans.openspec import across
from veriplan_plans.openspec.config import DEFAULT_SCHEMA, named_schema
from veriplan_plans.openspec.deltas import DELTAS, STANDING, Entry, contents, entries
from veriplan_plans.openspec.merged import (
    Fault,
    beside_requirements,
    block_faults,
    merged_faults,
)
from veriplan_plans.openspec.reader import METADATA, WrapperError

ARCHIVE_REFUSED = Rule(
    code="archive-refused",
    severity="warning",
    cause="`openspec archive` would refuse the change. `check` says so once `severity` names this.",
    reason="The change cannot be finished, and that is found out only when the work is done.",
    fix="Follow the advice for the reason that is shown.",
    place="other",
    bad="An ADDED requirement has no scenario.",
    good="It has a `#### Scenario:` with a step under it.",
    baseline=True,
    advice=True,
)
AWAITS_CHANGE = Rule(
    code="awaits-change",
    severity="info",
    cause="A delta builds on a requirement that another active change adds. `status` gives this.",
    reason="OpenSpec refuses this change until the other one is archived.",
    fix="Archive the other change first.",
    place="other",
    bad="One change: ADDED Login\nAnother: MODIFIED Login",
    good="Standing: Login\nA change: MODIFIED Login",
)

_Around = Callable[[str], Sequence[Change]]


def refusals(change: Change, root: Path, neighbours: _Around) -> list[Finding]:
    """List the reasons for an active change. Raise `InputError` if a spec cannot be read."""
    if os.path.islink(root / change.folder):
        fix = "Put the folder itself here."
        return [_refusal(Fault("this change is a symbolic link", Location(change.folder), fix))]
    for error in change.errors:
        place = error.location or Location(change.folder)
        if isinstance(error, WrapperError):
            return [_refusal(Fault(error.message, place, error.fix))]
        if f"{place.file}/".startswith(f"{change.folder}/specs/") or place.file == change.folder:
            raise error
    marker = _Markers(change, root)
    found = [*map(_refusal, (*_unseen_deltas(change), *marker.against_skipping()))]
    for capability, document in change.specs:
        if document not in change.unseen:
            found += _of_spec(root, document, neighbours(capability), marker)
    owners = {
        entry.location: f"{capability}::{entry.title}"
        for capability, document in change.specs
        for entry in contents(document).entries
    }
    return [it.changed(requirement=owners.get(it.location or Location(""))) for it in found]


def _refusal(fault: Fault) -> Finding:
    return ARCHIVE_REFUSED.finding(*fault)


def _as_refusal(finding: Finding) -> Finding:
    return finding.changed(code=ARCHIVE_REFUSED.code, rule=ARCHIVE_REFUSED, unread=None)


def _unseen_deltas(change: Change) -> Iterator[Fault]:
    top = f"{change.folder}/specs/spec.md"
    for document in change.unseen:
        misnamed = not document.path.endswith("/spec.md") and contents(document).delta_headings
        if misnamed or document.path == top:
            fix = "Move it to specs/<capability>/spec.md."
            yield Fault("OpenSpec does not read this delta file", Location(document.path), fix)


class _Markers:
    """`skip_specs` and `retire_capabilities`, which count only in metadata that is all valid."""

    def __init__(self, change: Change, root: Path) -> None:
        self._root, self._specs = root, root / change.folder / "specs"
        self.place = Location(f"{change.folder}/{METADATA}")
        text = next((it.text for it in change.others if it.path == self.place.file), "")
        self._values: Mapping[str, object]
        try:
            self._values = load_yaml(Document(self.place.file, text)).values if text else {}
        except InputError:
            self._values = {"skip_specs": None} if re.search(r"skip_specs\W?\s*:", text) else {}

    def _invalid(self) -> str:
        values, schema = self._values, self._values.get("schema")
        for key in ("skip_specs", "retire_capabilities"):
            if not isinstance(values.get(key, False), bool):
                return f"`{key}` is not `true` or `false`"
        if not re.fullmatch(r"\d{4}-\d\d-\d\d", str(values.get("created", "2000-01-01"))):
            return "`created` is not a date such as 2026-01-31"
        if schema != DEFAULT_SCHEMA and not named_schema(self._root, schema):
            return f"there is no schema `{schema}`" if schema else "it has no `schema`"
        return ""

    def against_skipping(self) -> Iterator[Fault]:
        if self._values.get("skip_specs", False) is False:
            return
        if problem := self._invalid():
            fix = f"Write `schema: {DEFAULT_SCHEMA}` and `skip_specs: true`."
            yield Fault(f"OpenSpec cannot use `skip_specs` here: {problem}", self.place, fix)
        elif any(path.is_file() for path in self._specs.rglob("[!.]*")):
            fix = "Remove `skip_specs`, or the files."
            yield Fault("`skip_specs` is set, but specs/ has files", self.place, fix)

    @property
    def may_retire(self) -> bool:
        return self._values.get("retire_capabilities") is True and not self._invalid()


def _of_spec(
    root: Path, delta: Document, around: Sequence[Change], marker: _Markers
) -> Iterator[Finding]:
    standing = next(each for each in around if each.standing)
    if standing.errors:
        raise standing.errors[0]
    old = standing.specs[0][1] if standing.specs else None
    if faults := [it for each in filter(None, (delta, old)) for it in _encoding(root, each)]:
        yield from map(_refusal, faults)
        return
    own = [each for each in contents(delta).entries if each.section in DELTAS]
    yield from map(_as_refusal, across.bad_renames(own, contents(delta).unpaired))
    if not own and not contents(delta).unpaired:
        fix = "Put each `### Requirement:` under `## ADDED Requirements` or another delta heading."
        yield _refusal(Fault("OpenSpec finds no delta in this file", Location(delta.path), fix))
    yield from map(_refusal, _of_deltas(own))
    if unfit := list(_unfit(standing)):
        yield from map(_refusal, unfit)
    elif own:
        yield from _of_merging(own, old, around, marker)


def _encoding(root: Path, document: Document) -> Iterator[Fault]:
    with suppress(OSError, ValueError):  # An editor's unsaved file.
        if (encoding := decoded((root / document.path).read_bytes())[2]) != "utf-8":
            message = f"OpenSpec cannot read {encoding}"
            yield Fault(message, Location(document.path), "Save it as UTF-8.")


def _of_deltas(own: Sequence[Entry]) -> Iterator[Fault]:
    first: dict[str, Entry] = {}
    for entry in own:
        if entry.section in ("ADDED", "MODIFIED"):
            yield from block_faults(entry)
        if not entry.successor and (other := first.setdefault(entry.title, entry)) is not entry:
            message = f'"{entry.title}" is {entry.section} here, and {other.section} above'
            yield Fault(message, entry.location, "Keep one of them.")
    for entry in own:
        if entry.successor and (other := first.get(entry.title, entry)).section == "MODIFIED":
            message = f'MODIFIED "{entry.title}" is renamed by this change'
            yield Fault(message, other.location, f"Call it `{entry.successor}`.")


def _unfit(standing: Change) -> Iterator[Fault]:
    """Find what keeps OpenSpec from touching a standing spec at all: one reason for each cause."""
    found = list(entries(standing))
    outside = [each for each in found if each.section != STANDING]
    for _, document in standing.specs:
        if headings := contents(document).delta_headings:
            message = f"the standing spec has the delta heading `## {headings[0][0]} Requirements`"
            yield Fault(message, headings[0][1], "Keep its requirements under `## Requirements`.")
        elif outside:
            count = counted(len(outside), "requirement")
            message = f"the standing spec has {count} outside `## Requirements`"
            yield Fault(message, outside[0].location, "Put them all under that heading.")
    first: dict[str, Entry] = {}
    for entry in found:
        if entry.section == STANDING and first.setdefault(entry.title, entry) is not entry:
            message = f'the standing spec has "{entry.title}" twice'
            yield Fault(message, entry.location, "Merge them, or give one a title of its own.")


def _of_merging(
    own: Sequence[Entry], old: Document | None, around: Sequence[Change], marker: _Markers
) -> Iterator[Finding]:
    before = {each.title: each for each in contents(old).entries} if old else {}
    renamed = across.renamed(before, own)
    lost = list(_lost(own, before, renamed))
    makers = {
        across.created(entry): each.name
        for each in around
        for entry in entries(each)
        if not each.standing and entry.section in DELTAS
    }
    for entry in lost:
        if entry.title in makers:
            message = f'{entry.section} "{entry.title}" is added by {makers[entry.title]}'
            yield AWAITS_CHANGE.finding(message, entry.location, "Archive that change first.")
        else:
            yield _refusal_of_lost(entry, renamed)
    merged = dict(renamed)
    for entry in own:
        if entry.section == "REMOVED":
            merged.pop(entry.title, None)
        elif not entry.successor:
            merged[entry.title] = entry
    clashes = (
        *across.taken_titles(own, before),
        *across.added_again(own, renamed),
        *across.dropped_scenarios(own, renamed),
    )
    yield from map(_as_refusal, clashes)
    yield from map(_refusal, _added_alike(own))
    if not lost:
        yield from map(_refusal, merged_faults(old, list(merged.values())))
    if not (merged or lost):
        yield from map(_refusal, _of_emptying(own[0], old, marker))


def _lost(
    own: Sequence[Entry], before: Mapping[str, Entry], renamed: Mapping[str, Entry]
) -> Iterator[Entry]:
    """Find the deltas that match nothing. One that is in place already is fine, but for a slip."""
    titles, folds = set(before), Counter(map(folded, before))
    for entry in (each for each in own if each.successor):
        old, new = folded(entry.title), folded(entry.successor)
        if entry.title in titles:
            titles.remove(entry.title)
            titles.add(entry.successor)
            folds[old] -= 1
            folds[new] += 1
        elif entry.successor not in titles or folds[old] > (old == new):
            yield entry
    sources = {each.title for each in own if each.successor}  # `_of_deltas` reports those.
    for entry in (each for each in own if each.title not in renamed and each.title not in sources):
        slip = entry.section == "REMOVED" and folds[folded(entry.title)]
        if slip or entry.section == "MODIFIED":
            yield entry


def _refusal_of_lost(entry: Entry, standing: Mapping[str, Entry]) -> Finding:
    problem = "is not in the standing spec" if standing else "has no standing spec to change"
    fix = "Put it under ADDED." if entry.section == "MODIFIED" else "Correct or drop it."
    return ARCHIVE_REFUSED.finding(
        f'{entry.section} "{entry.title}" {problem}',
        entry.location,
        lambda: across.offer(entry.title, sorted(standing), fix),
    )


def _added_alike(own: Sequence[Entry]) -> Iterator[Fault]:
    first: dict[str, str] = {}
    for entry in (each for each in own if each.section == "ADDED"):
        if (other := first.setdefault(folded(entry.title), entry.title)) != entry.title:
            message = f'ADDED "{entry.title}" differs from "{other}" only in case or spacing'
            yield Fault(message, entry.location, "Give it a title of its own.")


def _of_emptying(entry: Entry, old: Document | None, marker: _Markers) -> Iterator[Fault]:
    if not marker.may_retire:
        fix = f"To delete it, put `retire_capabilities: true` and a `schema` in {METADATA}."
        yield Fault("this leaves the standing spec with no requirement", entry.location, fix)
    elif old and (place := beside_requirements(old)):
        fix = "Move it into `## Purpose` or a requirement, or delete the spec yourself."
        yield Fault("retiring the standing spec would delete this text too", place, fix)
