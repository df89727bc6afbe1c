"""Tying the results of tests, from JUnit files or a stored run, to a project's requirements."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from veriplan import Link, Project, Requirement, Resolution
from veriplan_trace._catalog import Catalog
from veriplan_trace._junit import read_junit
from veriplan_trace._stored import read_links, write_links
from veriplan_trace.fingerprint import wording_of


class ProjectTracer:
    """The `veriplan.Tracer` of one project."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._root = project.root

    @cached_property
    def _catalog(self) -> Catalog:
        project = self._project
        verifiers = dict.fromkeys((*project.changes, project.standing, *project.opened))
        return Catalog(
            (each.plan for each in verifiers), lambda: (each.plan for each in project.archived)
        )

    def resolve(self, link: Link) -> Resolution:
        return self._catalog.resolve(link)

    def dated(self, links: Sequence[Link], requirement: Requirement) -> list[Link]:
        if all(link.time is None and link.wordings is None for link in links):
            return list(links)
        written, text = float("inf"), wording_of(requirement)
        with suppress(OSError):
            written = (self._root / requirement.location.file).stat().st_mtime

        def stale(link: Link) -> bool:
            older = link.time is not None and link.time < written
            return older or (link.wordings is not None and text not in link.wordings)

        # A failure stands until its test runs again: going stale would let the check pass.
        return [
            replace(link, outcome="stale", reason="the spec is newer")
            if link.outcome == "passed" and stale(link)
            else link
            for link in links
        ]

    def read(self, junit: Sequence[Path]) -> list[Link]:
        if not junit:
            return read_links(self._root)
        return [link for path in junit for link in self._junit_links(path)]

    def save(self, links: Iterable[Link]) -> None:
        stamped = [
            replace(link, wordings=frozenset(map(wording_of, self._catalog.versions(link))))
            for link in links
        ]
        write_links(self._root, stamped)

    def _junit_links(self, path: Path) -> Iterator[Link]:
        catalog = self._catalog
        shown = path.relative_to(self._root) if path.is_relative_to(self._root) else path
        for case in read_junit(path, shown.as_posix()):
            for mention in case.mentions:
                requirement = catalog.read_reference(mention.requirement)
                scenario = catalog.read_scenario(mention.scenario) if mention.scenario else None
                yield Link(case.name, requirement, scenario, case.outcome, case.location, case.time)
