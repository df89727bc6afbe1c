"""Every link that a project declares, and what is wrong with them, with no test run."""

from __future__ import annotations

import os
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Literal, NamedTuple

from veriplan import (
    Citation,
    Finding,
    InputError,
    Link,
    Location,
    Project,
    Requirement,
    input_finding,
    read_document,
)
from veriplan.git import original
from veriplan.layout import default_layout, find_root, layouts_of, standing_specs
from veriplan.wording import folded, listing, nearest
from veriplan_trace._catalog import Catalog
from veriplan_trace.fingerprint import is_confirmed
from veriplan_trace.links._tags import (
    Tag,
    commented_tags,
    is_cited_on,
    may_have_tags,
    tags_in_runs,
    tags_on,
)
from veriplan_trace.suite import FoundTest, Suite

if TYPE_CHECKING:
    from veriplan_trace.links._file import LinksFile, Record

NAME = "veriplan-links.yaml"
_MOST_OFFERS = 20
"""Each likely name is a search of the whole suite, and a moved folder can lose hundreds."""


class Declared(NamedTuple):
    link: Link
    """With the outcome `not-run`, or `manual`."""
    test: FoundTest | None = None
    """None unless the link names exactly one test."""
    in_runs: bool = False
    """It is a marker or a name tag, which a run reports by itself."""

    @property
    def is_marker(self) -> bool:
        """Whether pytest reads it, and so knows better than its source can say."""
        return self.in_runs and self.test is not None and self.test.file.endswith(".py")


def project_links(project: Project) -> ProjectLinks:
    """Give the links of a project. They are read once, when first needed."""
    return getattr(project.tests.tracer, "links", None) or ProjectLinks(project)


class ProjectLinks:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._layouts = layouts_of(project.root)
        layout = next(iter(self._layouts), None) or default_layout()
        self.path = str(PurePosixPath(layout.settings).with_name(NAME))
        """The links file, from the project's root."""
        self.suite = Suite(standing_specs(original(project.root)).code_root, project.plugins)
        self._by_id: dict[str, dict[str, list[FoundTest]]] = {}
        self._cited: list[tuple[Citation, list[FoundTest]]] = []

    @cached_property
    def catalog(self) -> Catalog:
        project = self.project
        verifiers = dict.fromkeys((*project.changes, project.standing, *project.opened))
        return Catalog(
            (each.plan for each in verifiers), lambda: (each.plan for each in project.archived)
        )

    @cached_property
    def _file(self) -> LinksFile | InputError | None:
        root = self.project.root
        if not os.path.lexists(root / self.path):
            for other in (NAME, self.path.replace(".yaml", ".yml")):
                if os.path.lexists(root / other):
                    fix = f"Move it to {self.path}."
                    return InputError("the links file is not read here", fix, Location(other))
            return None
        from veriplan_trace.links._file import parse_links  # noqa: PLC0415

        try:
            return parse_links(read_document(root / self.path, self.path))
        except InputError as error:
            return error

    @property
    def damaged(self) -> bool:
        return isinstance(self._file, InputError)

    @property
    def records(self) -> Sequence[Record]:
        """What the links file says. Raise `InputError` if it cannot be read."""
        if isinstance(self._file, InputError):
            raise self._file
        return self._file.records if self._file else ()

    @property
    def declared(self) -> Sequence[Declared]:
        """The links that name a requirement. The others are among the `findings`."""
        return self._read[0]

    @property
    def findings(self) -> Sequence[Finding]:
        return self._read[1]

    @property
    def doubtful_citations(self) -> Sequence[tuple[Citation, Sequence[FoundTest]]]:
        """Those that are no link, each with the tests that it is on, or else all of its file."""
        _ = self._read
        return self._cited

    def on(self, test: FoundTest) -> Sequence[Link]:
        """List the links of a test that its runner knows nothing of."""
        return self._on.get((test.file, test.names), ())

    @cached_property
    def _on(self) -> dict[tuple[str, tuple[str, ...]], list[Link]]:
        found = defaultdict(list)
        for link, test, in_runs in self.declared:
            if test and not in_runs:
                found[test.file, test.names].append(link)
        return dict(found)

    @cached_property
    def files(self) -> frozenset[str]:
        """The files with a linked test."""
        return frozenset(each.test.file for each in self.declared if each.test)

    def named(self, name: str) -> list[FoundTest]:
        """Find the tests that have this id. There should be one."""
        file = name.partition("::")[0]
        if file not in self._by_id:
            self._by_id[file] = defaultdict(list)
            inside = not (os.path.isabs(file) or ".." in file.split("/"))
            for test in self.suite.tests([file] if inside else []):
                self._by_id[file][test.id].append(test)
        return self._by_id[file].get(name, [])

    def likely_name(self, name: str, taken: Collection[str] = ()) -> str | None:
        """Guess what a test that is gone is called now: it was moved, or else renamed."""
        file, _, names = name.partition("::")
        own = names.rpartition("::")[2] or file
        suite = self.suite
        beside = [it for it in suite.tests({file} & {*suite.files}) if it.id not in taken]
        if same := [it.id for it in beside if it.name == own]:
            return nearest(name, same, cutoff=0)
        elsewhere = suite.tests(each for each in suite.files if own in suite.text(each))
        if moved := [it.id for it in elsewhere if it.name == own and it.id not in taken]:
            return nearest(name, moved, cutoff=0)
        by_name = {test.name: test.id for test in (beside if names else suite.tests())}
        return by_name.get(nearest(own, by_name) or "")

    def confirmation(self, link: Link, version: Requirement) -> Literal["fits", "other", "old"]:
        """Say whether a link was confirmed for this wording, an `other` that exists, or an `old`.

        A MODIFIED wording fits a link of the standing one, as it has a rule of its own.
        """
        if not link.confirmed or is_confirmed(link, version):
            return "fits"
        others = [each for each in self.catalog.versions(link) if is_confirmed(link, each)]
        if version.operation == "MODIFIED":
            return "fits" if others else "old"
        return "other" if any(each.operation == "MODIFIED" for each in others) else "old"

    @cached_property
    def _read(self) -> tuple[list[Declared], list[Finding]]:
        found: list[Declared | Finding] = []
        try:
            found += self._in_file(self.records)
        except InputError as error:
            found.append(input_finding(error))
        # A plan that is in no project may lie in any folder, such as a home folder.
        for file in self.suite.files if self._layouts else ():
            text = self.suite.text(file)
            if may_have_tags(text):
                found += self._tagged_in(file, text)
            found += self._cited_in(file, text)
        declared = [each for each in found if isinstance(each, Declared)]
        findings = (each for each in found if isinstance(each, Finding))
        return declared, list(dict.fromkeys(findings))

    def _in_file(self, records: Sequence[Record]) -> Iterator[Declared | Finding]:
        gone: dict[str, str | None] = {}
        reworded: set[str] = set()
        for record in (each for each in records if each.kind != "rejected"):
            link = self._link_of(record)
            ids, fault = self.catalog.resolve(link)
            yield from filter(None, [fault])
            if not ids:
                continue
            versions = self.catalog.versions(link) if ids[0] not in reworded else ()
            if any(self.confirmation(link, each) == "old" for each in versions):
                reworded.add(ids[0])
                yield _reworded(link, ids[0])
            tests = self.named(record.value) if record.kind == "tests" else []
            if len(tests) == 1:
                source = Location(tests[0].file, tests[0].line)
                yield Declared(replace(link, source=source), tests[0])
            elif record.kind == "manual":
                yield Declared(link)
            elif tests:
                yield Declared(replace(link, reason="two tests have that name"))
                message = f"{namesakes(tests)}, so the link counts for none"
                yield Finding("ambiguous-link", "warning", message, link.location, "Rename one.")
            else:
                if link.test not in gone and len(gone) < _MOST_OFFERS:
                    taken = {it.value for it in records if it.requirement == record.requirement}
                    gone[link.test] = self.likely_name(link.test, taken)
                yield Declared(replace(link, reason="there is no such test"))
                yield _missing(link, gone.get(link.test))

    def _link_of(self, record: Record) -> Link:
        manual = record.kind == "manual"
        return Link(
            "manual" if manual else record.value,
            record.requirement,
            record.scenario or None,
            "manual" if manual else "not-run",
            Location(self.path, record.line),
            reason=record.value if manual else "",
            confirmed=frozenset(record.wordings),
            origin="agent" if record.by == "agent" else "file",
        )

    def _tagged_in(self, file: str, text: str) -> Iterator[Declared | Finding]:
        placed = set()
        for test in self.suite.tests([file]):
            for tag in tags_on(test):
                placed.add(tag.line)
                ids, fault = self.catalog.resolve(link := self._tagged(tag, file, test))
                if ids:
                    yield Declared(link, test)
                if fault and self._is_meant(link, file):
                    yield fault
            for tag in tags_in_runs(test):
                # What is wrong with one of these is reported by the run that carries it.
                if self.catalog.resolve(link := self._tagged(tag, file, test)).ids:
                    yield Declared(link, test, in_runs=True)
        for tag in commented_tags(text):
            if tag.line not in placed and self._is_meant(link := self._tagged(tag, file), file):
                message = f'the tag for "{link.requirement}" is on no test, so it links nothing'
                fix = "Put it right above a test or a group of tests, or inside a test."
                yield Finding("stray-link", "warning", message, link.location, fix)

    def _tagged(self, tag: Tag, file: str, test: FoundTest | None = None) -> Link:
        requirement = self.catalog.read_reference(tag.requirement)
        scenario = self.catalog.read_scenario(tag.scenario) if tag.scenario else None
        return _in_source(requirement, scenario, Location(file, tag.line), test)

    def _is_meant(self, link: Link, file: str) -> bool:
        """Tell a tag with a slip from a remark (`// req: the request`), and another project's."""
        root = self.suite.root
        if (inner := find_root((root / file).parent)) and inner != find_root(root):
            return False
        capability, qualified, title = link.requirement.rpartition("::")
        if self.catalog.resolve(replace(link, scenario=None)).ids or (qualified and " " in title):
            return True
        known = self.catalog.requirements
        if folded(capability) in {folded(each.capability) for each in known}:
            return True
        return bool(nearest(title, (each.title for each in known), cutoff=0.85))

    def _cited_in(self, file: str, text: str) -> Iterator[Declared | Finding]:
        faults: list[Finding] = []
        plugins = self.project.plugins.without(self.project.settings.disable)
        arguments = {"project": self.project, "file": file, "text": text}
        for _, cited in plugins.gather("veriplan_citations", Citation, faults, **arguments):
            tests = [it for it in self.suite.tests([file]) if is_cited_on(cited, it)]
            place = Location(file, cited.line)
            if cited.certain and tests and self.catalog.resolve(Link("", cited.requirement)).ids:
                yield from (
                    Declared(_in_source(cited.requirement, None, place, it), it) for it in tests
                )
            else:
                self._cited.append((cited, tests or self.suite.tests([file])))
        yield from faults


def _in_source(name: str, scenario: str | None, place: Location, test: FoundTest | None) -> Link:
    source = Location(test.file, test.line) if test else None
    named = test.id if test else place.file
    return Link(named, name, scenario, location=place, source=source, origin="source")


def namesakes(tests: Sequence[FoundTest]) -> str:
    lines = listing([str(each.line) for each in tests])
    return f"{tests[0].id} is the name of the tests on lines {lines}"


def _reworded(link: Link, name: str) -> Finding:
    message = f'"{name}" was reworded after its links were confirmed'
    fix = f"If they still fit, run: veriplan link --confirm {shlex.quote(name)}"
    return Finding("reworded-link", "warning", message, link.location, fix)


def _missing(link: Link, likely: str | None) -> Finding:
    message = f'"{link.requirement}" is linked to {link.test}, and there is no such test'
    fix = "Restore the test, or take the link out with `veriplan link --remove`."
    if likely:
        fix = f"If it is now {likely}, write that name on this line."
    return Finding("missing-link", "warning", message, link.location, fix)
