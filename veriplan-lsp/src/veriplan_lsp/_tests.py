"""A requirement's linked tests and their last results, and the way from one to the other."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from lsprotocol import types

from veriplan import InputError, Link, Location, Plugins, Project, Requirement, find_root
from veriplan_trace.links import project_links
from veriplan_trace.proof import weigh

_MOST_SHOWN = 20


class Tests:
    """Read from the disk for one request. Checking each key's edit must not wait for that."""

    def __init__(self, root: Path, plugins: Plugins) -> None:
        self._project = Project(root, {"profile": "lax"}, plugins)
        self._links = project_links(self._project)

    @classmethod
    def around(cls, path: Path, plugins: Plugins) -> Tests | None:
        with suppress(InputError):
            if root := find_root(path.parent):
                return cls(root, plugins)
        return None

    def _of(self, requirement: Requirement) -> list[Link]:
        project, tests = self._project, self._project.tests
        tests.give(tests.tracer.read([]))
        changes = (each.change for each in (*project.changes, project.standing))
        file = requirement.location.file
        change = next((it for it in changes if file.startswith(it.folder)), project.standing.change)
        return tests.of(change, requirement)

    def describe(self, requirement: Requirement) -> list[str]:
        if not (links := self._of(requirement)):
            return []
        verdict, reason = weigh(links, [each.title for each in requirement.scenarios])
        lines = dict.fromkeys(
            f"  {link.outcome}: {link.test}" + (f" ({link.scenario})" if link.scenario else "")
            for link in links
        )
        return ["\n".join((f"Last test run: {verdict}; {reason}", *[*lines][:_MOST_SHOWN]))]

    def places(self, requirement: Requirement) -> list[types.Location]:
        sources = dict.fromkeys(link.source for link in self._of(requirement) if link.source)
        return [_place(self._links.suite.root, each) for each in sources]

    def requirements_at(self, path: Path, line: int) -> list[Requirement]:
        """Find what the test around a line of a file is linked to."""
        suite = self._links.suite
        if not path.is_relative_to(suite.root):
            return []
        file = path.relative_to(suite.root).as_posix()
        here = (
            link
            for link, test, _ in self._links.declared
            if test and test.file == file
            if test.span[0] <= line <= test.span[1] or link.location == Location(file, line)
        )
        versions = (each for link in here for each in self._links.catalog.versions(link))
        return list({each.location: each for each in versions}.values())

    def place_of(self, requirement: Requirement) -> types.Location:
        return _place(self._project.root, requirement.location)


def _place(root: Path, location: Location) -> types.Location:
    start = types.Position(location.line - 1, 0)
    return types.Location((root / location.file).as_uri(), types.Range(start, start))
