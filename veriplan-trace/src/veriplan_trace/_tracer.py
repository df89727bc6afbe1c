"""Tying the results of tests, from JUnit files or a stored run, to a project's requirements."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from veriplan import Finding, Link, Project, Requirement, RequirementResult, Resolution
from veriplan_trace.links import ProjectLinks
from veriplan_trace.proof import with_tests

if TYPE_CHECKING:
    from veriplan_trace._runs import Runs


class ProjectTracer:
    """The `veriplan.Tracer` of one project. Every check opens it, and few have a run to read."""

    def __init__(self, project: Project) -> None:
        self.links = ProjectLinks(project)
        self._opened = time.time()
        self._remarks: list[Finding] = []

    @cached_property
    def _runs(self) -> Runs:
        from veriplan_trace._runs import Runs  # noqa: PLC0415

        return Runs(self.links)

    def declared(self) -> tuple[Sequence[Link], Sequence[Finding]]:
        return [each.link for each in self.links.declared], self.links.findings

    def resolve(self, link: Link) -> Resolution:
        return self.links.catalog.resolve(link)

    def dated(self, links: Sequence[Link], requirement: Requirement) -> list[Link]:
        own = [it for it in links if self.links.confirmation(it, requirement) != "other"]
        if all(link.outcome in ("not-run", "manual") and link.origin for link in own):
            return own
        return self._runs.dated(own, requirement)

    def judge(self, result: RequirementResult, links: tuple[Link, ...]) -> RequirementResult:
        return with_tests(result, links)

    def read(self, junit: Sequence[Path]) -> list[Link]:
        links, self._remarks = self._runs.read(junit) if junit else (self._runs.stored(), [])
        return links

    def remarks(self) -> list[Finding]:
        return self._remarks

    def save(self, links: Iterable[Link]) -> None:
        self._runs.save(list(links), self._opened)
