"""Changing the links file, after checking that what it will name exists."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from veriplan import (
    InputError,
    Link,
    Requirement,
    as_document,
    decoded,
    edit_files,
    locked,
    read_bytes,
    text_of,
)
from veriplan.wording import folded, listing, nearest
from veriplan_trace.fingerprint import wording_of
from veriplan_trace.links._declared import ProjectLinks, namesakes
from veriplan_trace.links._file import Kind, Record, parse_links, render_links
from veriplan_trace.suite import FoundTest

_FINGERPRINT_LENGTH = 12


class Edit(NamedTuple):
    added: Sequence[Record] = ()
    removed: Sequence[Record] = ()


def fingerprint(requirement: Requirement) -> str:
    return wording_of(requirement)[:_FINGERPRINT_LENGTH]


class Editor:
    """Each edit reads the file again, so that it loses nothing that was written meanwhile."""

    def __init__(self, links: ProjectLinks, changes: Sequence[str] = ()) -> None:
        """`changes` are the folders of the changes whose wordings are meant, if any were named."""
        self.links = links
        self._changes = tuple(f"{folder}/" for folder in changes)
        self._ids: dict[str, str] = {}
        _ = links.records  # A damaged file stops the command before any work is done.

    def versions(self, reference: str) -> list[Requirement]:
        """Find the wordings of a requirement, the standing one first."""
        catalog, link = self.links.catalog, Link("", reference)
        if not (versions := catalog.versions(link)):
            fault = catalog.resolve(link).finding
            problem = fault.message.rpartition(", which ")[2] if fault else "is not a requirement"
            problem = problem.replace("a change removes", "is removed by a change")
            raise InputError(f'"{reference}" {problem}', (fault and fault.fix) or "")
        if self._changes:
            versions = [it for it in versions if it.location.file.startswith(self._changes)]
        if not versions:
            raise InputError(f'that change does not have "{reference}"', "Leave out --change.")
        return sorted(versions, key=lambda each: each.operation is not None)

    def requirement(self, reference: str, scenario: str = "") -> tuple[Requirement, str]:
        """Find the wording that a new link is for, and the scenario's title as it has it."""
        versions = self.versions(reference)
        if not scenario:
            return versions[0], ""
        titles = [(each, it.title) for each in versions for it in each.scenarios]
        if found := next((it for it in titles if folded(it[1]) == folded(scenario)), None):
            return found
        near = nearest(scenario, (title for _, title in titles), cutoff=0)
        fix = f'Did you mean "{near}"?' if near else "It has no scenarios; leave that out."
        raise InputError(f'"{versions[0].id}" has no scenario "{scenario}"', fix)

    def record(
        self, requirement: Requirement, kind: Kind, value: str, scenario: str = "", by: str = ""
    ) -> Record:
        """Make a record for this wording. One that a change MODIFIES must be confirmed apart."""
        versions = [requirement]
        if requirement.operation != "MODIFIED":
            versions += self.links.catalog.versions(Link("", requirement.id))
        meant = {
            fingerprint(it) for it in versions if it is requirement or it.operation != "MODIFIED"
        }
        wordings = () if kind == "rejected" else tuple(sorted(meant))
        return Record(requirement.id, kind, value, scenario, wordings, by)

    def tests(self, name: str) -> list[FoundTest]:
        """Find what a user means: a test's id, `file:line`, a group, a file, or a unique name."""
        found = self.links.named(name) or self._in_file(name) or self._by_name(name)
        if not found and name.endswith("]") and ".py::" in name:  # pytest's id of one case.
            found = self._in_file(name.partition("[")[0])
        if not found:
            likely = self.links.likely_name(name)
            fix = "Write FILE::GROUP::NAME, FILE:LINE, or a name that only one test has."
            raise InputError(
                f"there is no test {name}", f"Did you mean {likely}?" if likely else fix
            )
        for test in found:
            if (same := self.links.named(test.id))[1:]:
                raise InputError(namesakes(same), "Rename one of them.")
        return found

    def _in_file(self, name: str) -> list[FoundTest]:
        path, _, names = name.partition("::")
        file, colon, line = path.rpartition(":")
        if not (colon and line.isdecimal()):
            file, line = path, ""
        root = self.links.suite.root
        here = Path(os.path.abspath(file.replace("\\", "/")))
        path_now = here if os.path.isfile(here) else Path(os.path.abspath(root / file))
        if not path_now.is_relative_to(root):
            return []
        file = path_now.relative_to(root).as_posix()
        tests = self.links.suite.tests([file])
        if line:
            return self.links.suite.at(file, int(line[:9]))[-1:]
        exact = [it for it in tests if "::".join(it.names) == names]
        within = [it for it in tests if not names or "::".join(it.names).startswith(f"{names}::")]
        return exact or within or _only(name, [it for it in tests if it.id.endswith(f"::{names}")])

    def _by_name(self, name: str) -> list[FoundTest]:
        suite, own = self.links.suite, name.rpartition("::")[2]
        tests = suite.tests(file for file in suite.files if own in suite.text(file))
        return _only(name, [it for it in tests if it.id.endswith((f"::{name}", f"/{name}"))])

    def add(self, records: Sequence[Record]) -> Edit:
        """Add records. Each takes the place of what the file said of the same pair."""

        def edit(old: Sequence[Record]) -> Edit:
            known = {self._key(each): each for each in old}
            changed = {}
            for new in records:
                if (before := known.get(key := self._key(new))) is None:
                    changed[key] = new
                elif (before.kind, before.value) != (new.kind, new.value):
                    if new.by and not before.by:  # An agent does not overrule a person.
                        continue
                    changed[key] = new._replace(entry_notes=before.entry_notes, notes=before.notes)
                elif not set(new.wordings) <= set(before.wordings) or (before.by and not new.by):
                    wordings = {*new.wordings, *self._current(before)}
                    changed[key] = before._replace(wordings=tuple(sorted(wordings)), by=new.by)
            return Edit([*changed.values()], [it for it in old if self._key(it) in changed])

        return self._save(edit)

    def remove(self, reference: str, tests: Sequence[str], scenario: str = "") -> Edit:
        """Take out some of a requirement's records, or all. They need not exist any more."""

        def edit(old: Sequence[Record]) -> Edit:
            own = self._records_of(reference, old, scenario)
            return Edit((), [it for test in tests for it in self._naming(test, own)] or own)

        return self._save(edit)

    def confirm(self, reference: str, tests: Sequence[str], scenario: str = "") -> Edit:
        """Say that a requirement's links fit each wording that it has now.

        A tag in a test has no place for that, so it gets a record, if it is named or there is none.
        """
        versions = self.versions(reference)
        now = set(map(fingerprint, versions))

        def edit(old: Sequence[Record]) -> Edit:
            known = {self._key(each): each.kind for each in old}
            alone = tests or all(
                kind == "rejected" or key[0] != self.id_of(reference) for key, kind in known.items()
            )
            tags = self._tags() if alone else []
            records = [*old, *(it for it in tags if self._key(it) not in known)]
            own = [
                it for it in self._records_of(reference, records, scenario) if it.kind != "rejected"
            ]
            chosen = [it for test in tests for it in self._naming(test, own)] or own
            confirmed = [
                each._replace(
                    requirement=self._name_now(each, versions),
                    wordings=tuple(sorted({*now, *self._current(each)})),
                )
                for each in chosen
            ]
            return Edit(confirmed, [each for each in chosen if each in old])

        return self._save(edit)

    def _tags(self) -> list[Record]:
        tags = (link for link, _, _ in self.links.declared if link.origin == "source")
        return [Record(it.requirement, "tests", it.test, it.scenario or "", (), "") for it in tags]

    def undo(self, done: Edit) -> None:
        added = set(map(self._key, done.added))
        self._save(lambda old: Edit(done.removed, [it for it in old if self._key(it) in added]))

    def _name_now(self, each: Record, versions: Sequence[Requirement]) -> str:
        known = any(folded(version.id) == folded(each.requirement) for version in versions)
        return each.requirement if known else versions[0].id

    def _current(self, each: Record) -> set[str]:
        """Pick the record's fingerprints that some version of its requirement still has."""
        now = list(map(wording_of, self.links.catalog.versions(Link("", each.requirement))))
        return {it for it in each.wordings if any(wording.startswith(it) for wording in now)}

    def id_of(self, reference: str) -> str:
        """Give one name for all the names that a requirement has had."""
        if reference not in self._ids:
            ids = self.links.catalog.resolve(Link("", reference)).ids
            self._ids[reference] = folded(min(ids, default=reference))
        return self._ids[reference]

    def _key(self, each: Record) -> tuple[str, str, str]:
        test = "" if each.kind == "manual" else each.value
        return self.id_of(each.requirement), folded(each.scenario), test

    def _records_of(self, reference: str, old: Sequence[Record], scenario: str) -> list[Record]:
        own = [it for it in old if self.id_of(it.requirement) == self.id_of(reference)]
        if own := [it for it in own if not scenario or folded(it.scenario) == folded(scenario)]:
            return own
        self.requirement(reference, scenario)
        fix = "Add a link with `veriplan link REQUIREMENT TEST`. Edit a tag in the test itself."
        raise InputError(f'{self.links.path} has no such link for "{reference}"', fix)

    def _naming(self, test: str, own: Sequence[Record]) -> list[Record]:
        found = [it for it in own if test == (it.kind if it.kind == "manual" else it.value)]
        if not found:
            ids = {each.id for each in self.tests(test)}
            found = [each for each in own if each.value in ids]
        if not found:
            linked = listing(sorted({each.value for each in own}))
            raise InputError(f'{test} is not linked to "{own[0].requirement}"', f"It has {linked}.")
        return found

    def _save(self, editing: Callable[[Sequence[Record]], Edit]) -> Edit:
        root, name = self.links.project.root, self.links.path
        with locked(root):
            old = read_bytes(root / name, name) if os.path.lexists(root / name) else b""
            text = text_of(old, name)
            file = parse_links(as_document(text, name))
            edit = editing(file.records)
            if edit.added or edit.removed:
                removed = set(edit.removed)
                kept = (each for each in file.records if each not in removed)
                new = render_links(file._replace(records=(*kept, *edit.added)))
                mark, _, encoding = decoded(old)
                new = mark + (new.replace("\n", "\r\n") if "\r\n" in text else new)
                edit_files(root, {name: (old, new.encode(encoding))})
        return edit


def _only(name: str, tests: list[FoundTest]) -> list[FoundTest]:
    if len(ids := sorted({each.id for each in tests})) > 1:
        raise InputError(
            f"{name} is the name of {len(ids)} tests", f"Write {listing(ids, 'or', 5)}."
        )
    return tests
