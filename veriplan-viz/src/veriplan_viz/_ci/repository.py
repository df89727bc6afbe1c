"""Places as GitHub names them: from the root of the repository, not of the project."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from veriplan import Change, Location


@dataclass(frozen=True, slots=True)
class Spot:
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
        top = repository_top(project)
        # GitHub shows nothing on a symbolic link, so name its target if the repository has it.
        target = Path(os.path.realpath(project / file))
        if target.is_relative_to(top):
            return target.relative_to(top).as_posix()
        return (project.relative_to(top) / file).as_posix()


def repository_top(project: Path) -> Path:
    """Find the repository's root. A workflow's checkout has no `.git` where git is missing."""
    for folder in (project, *project.parents):
        if os.path.exists(folder / ".git"):
            return folder
    if workspace := os.environ.get("GITHUB_WORKSPACE"):
        if project.is_relative_to(top := Path(workspace).resolve()):
            return top
    return project
