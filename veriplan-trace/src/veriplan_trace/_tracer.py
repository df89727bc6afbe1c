"""Tying the results of tests, from JUnit files or a stored run, to a project's requirements."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from veriplan import Cache, Finding, Link, Project, Requirement, RequirementResult, Resolution
from veriplan.git import original
from veriplan_trace._age.code import Code, changed, is_source
from veriplan_trace._age.history import History
from veriplan_trace._age.junit import JUnitAge
from veriplan_trace._age.modified import Rewordings
from veriplan_trace._age.times import Times, modified
from veriplan_trace._catalog import Catalog
from veriplan_trace._junit.run import Run
from veriplan_trace._junit.sources import Sources
from veriplan_trace._stored import read_links, write_links
from veriplan_trace.fingerprint import wording_of
from veriplan_trace.proof import with_tests
from veriplan_trace.suite import Suite


class ProjectTracer:
    """The `veriplan.Tracer` of one project."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._root = project.root
        self._opened = time.time()
        self._remarks: list[Finding] = []
        code = self._code = Code(self._root)
        history = History(code.root)
        plans = history if code.root == original(self._root) else History(original(self._root))
        cache = Cache(plans.root if project.settings.cache else None)
        self._suite = Suite(code.root, project.plugins)
        self._spec_times = Times(code, plans)
        self._age = JUnitAge(code, Times(code, history), cache)
        self._rewordings = Rewordings(project, self._suite, plans, history)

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
        wording = wording_of(requirement) if any(it.wordings is not None for it in links) else ""

        def outdated(link: Link) -> str:
            if link.wordings is not None and wording not in link.wordings:
                return "the requirement was reworded after it ran"
            spec = requirement.location.file
            newer = link.time is not None and self._spec_times.is_newer(spec, link.time)
            return changed([spec] if newer else [])

        found = [_stale(link, outdated(link)) for link in links]
        if requirement.operation != "MODIFIED":
            return found
        standing = f"{self._project.standing.change.folder}/"
        versions = self._catalog.versions(Link("", requirement.id))
        old = next((each for each in versions if each.location.file.startswith(standing)), None)
        return self._rewordings.judged(found, requirement, old)

    def judge(self, result: RequirementResult, links: tuple[Link, ...]) -> RequirementResult:
        return with_tests(result, links)

    def read(self, junit: Sequence[Path]) -> list[Link]:
        if not junit:
            return self._stored_links()
        run = Run(self._catalog, Sources(self._suite), self._age)
        for path in junit:
            shown = path.relative_to(self._root) if path.is_relative_to(self._root) else path
            run.read(path, shown.as_posix())
        self._remarks = run.findings
        return run.links()

    def remarks(self) -> list[Finding]:
        return self._remarks

    def save(self, links: Iterable[Link]) -> None:
        links, code, now = list(links), Code(self._root), time.time()
        # The files are hashed now, so an edit while the tests ran must be told by its time.
        sources = filter(is_source, code.files) if links else ()
        edits = changed(it for it in sources if self._opened < modified(code.root / it) <= now)
        stamped = [
            replace(link, wordings=frozenset(map(wording_of, self._catalog.versions(link))))
            for link in links
        ]
        write_links(self._root, [_stale(link, edits) for link in stamped], lambda: code.hashes)

    def _stored_links(self) -> list[Link]:
        links, then, written = read_links(self._root)
        if not any(link.outcome == "passed" for link in links):
            return links
        if then is not None:
            why = changed(name for name, _ in then.items() ^ self._code.hashes.items())
        else:
            files = {link.location.file for link in links if link.location}
            gone = (name for name in files if not (self._code.root / name).exists())
            why = self._age.changes(written, written) or changed(gone)
        return [_stale(link, why) for link in links]


def _stale(link: Link, reason: str) -> Link:
    """Only a pass goes stale. A failure stands until its test runs again, or a check would pass."""
    passed = reason and link.outcome == "passed"
    return replace(link, outcome="stale", reason=reason) if passed else link
