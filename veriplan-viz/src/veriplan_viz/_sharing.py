"""Making a report fit to share, whatever its format.

It is redacted, its changes are ordered and named, and its places are those of the repository.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from urllib.parse import quote

from veriplan import Change, ChangeReport, ClaimResult, Finding, Link, Location, Report
from veriplan.wording import counted, project_names
from veriplan_trace.redaction import Redactor


def shareable(report: Report) -> Report:
    """Redact a report, and take the local paths out of it."""
    return Report(tuple(map(_change, report.changes)))


def _change(change: ChangeReport) -> ChangeReport:
    redact, root = cache(Redactor(change.plan.change)), change.plan.change.root

    def finding(each: Finding) -> Finding:
        message, fix = redact(each.message), each.fix and redact(each.fix)
        location = each.location and _relative(each.location, root)
        return replace(each, message=message, fix=fix, location=location)

    def link(each: Link) -> Link:
        return replace(each, test=redact(each.test), reason=redact(each.reason))

    def result(each: ClaimResult) -> ClaimResult:
        claim = each.claim
        claim = replace(claim, problem=redact(claim.problem)) if claim.problem else claim
        return replace(each, claim=claim, reason=each.reason and redact(each.reason))

    requirements = tuple(
        replace(
            it,
            claims=tuple(map(result, it.claims)),
            findings=tuple(map(finding, it.findings)),
            tests=tuple(map(link, it.tests)),
        )
        for it in change.requirements
    )
    return replace(change, requirements=requirements, findings=tuple(map(finding, change.findings)))


def _relative(location: Location, root: Path | None) -> Location:
    """Name a file from the project if it is in the repository, and else by its name alone."""
    if not os.path.isabs(location.file):
        return location
    path = Path(os.path.realpath(location.file))
    if root and path.is_relative_to(_repository_top(root.resolve())):
        return replace(location, file=Path(os.path.relpath(path, root.resolve())).as_posix())
    return replace(location, file=Path(location.file).name)


def worst_first(changes: Iterable[ChangeReport]) -> list[ChangeReport]:
    return sorted(changes, key=lambda each: (not each.violated, -each.exit_code))


def baseline_note(report: Report) -> str:
    """Say how much a baseline hides, if there is one."""
    counts = [each.baselined for each in report.changes if each.baselined is not None]
    return f"baseline: {counted(sum(counts), 'known finding')} set aside" if counts else ""


class Names:
    """Tells changes apart, though a monorepo may have one name in several projects."""

    def __init__(self, changes: Sequence[ChangeReport]) -> None:
        self._projects = project_names(each.plan.change.root for each in changes)

    def project(self, change: ChangeReport) -> str | None:
        """Name a change's project, if the report has several."""
        return self._projects.get(change.plan.change.root)

    def of(self, change: ChangeReport) -> str:
        name = "standing specs" if change.plan.change.standing else change.name
        project = self.project(change)
        return f"{project}: {name}" if project else name


@dataclass(frozen=True, slots=True)
class Spot:
    """A place as GitHub names it: from the root of the repository, not of the project."""

    path: str
    line: int
    column: int
    source: str
    """The text of the line, if it is known."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"

    @property
    def uri(self) -> str:
        return quote(self.path, errors="surrogateescape")


class Locator:
    """Finds the places of one change in its repository."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._texts = {each.path: each.text for each in change.documents}
        self._files: dict[str, tuple[str, list[str]]] = {}

    def spot(self, location: Location) -> Spot:
        file = location.file
        if file not in self._files:
            self._files[file] = self._path(file), self._texts.get(file, "").split("\n")
        path, lines = self._files[file]
        line = max(location.line, 1)
        source = lines[line - 1] if line <= len(lines) else ""
        return Spot(path, line, max(location.column, 1), source)

    @property
    def home(self) -> Spot:
        """The place that stands for the whole change."""
        return self.spot(Location(next(iter(self._texts), self._change.folder or ".")))

    def _path(self, file: str) -> str:
        if self._change.root is None:
            return file
        project = self._change.root.resolve()
        top = _repository_top(project)
        # GitHub shows nothing on a symbolic link, so name its target if the repository has it.
        target = Path(os.path.realpath(project / file))
        if target.is_relative_to(top):
            return target.relative_to(top).as_posix()
        return (project.relative_to(top) / file).as_posix()


def _repository_top(project: Path) -> Path:
    """Find the repository's root. A workflow's checkout has no `.git` where git is missing."""
    for folder in (project, *project.parents):
        if os.path.exists(folder / ".git"):
            return folder
    if workspace := os.environ.get("GITHUB_WORKSPACE"):
        if project.is_relative_to(top := Path(workspace).resolve()):
            return top
    return project
