"""Finding projects and changes."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from veriplan._data.likeness import did_you_mean
from veriplan._data.names import listing
from veriplan._data.source import Change, InputError
from veriplan._files.text import unreadable
from veriplan._files.walk import Tree
from veriplan_plans.openspec.config import follow_store
from veriplan_plans.openspec.reader import CHANGE_FILES, Reader

_MAX_DEPTH = 3
_MAX_FOLDERS = 5000
_NO_PROJECTS = ("openspec", "node_modules")
_MARKDOWN = (".md", ".markdown")


@dataclass(frozen=True, slots=True)
class Target:
    """A change on disk."""

    root: Path
    """The folder that holds `openspec/`; for a change outside any project, its own folder."""
    folder: Path
    """The change's folder, or the one file that holds the whole plan."""

    @property
    def standing(self) -> bool:
        """Whether this is no change, but the project's standing specs."""
        return self.folder == self.root / "openspec" / "specs"

    @property
    def code_root(self) -> Path:
        """`root`; but for a store, the project around the working directory that points to it."""
        with suppress(InputError):
            if (here := _root_above(Path.cwd())) and follow_store(here) == self.root:
                return here
        return self.root

    def shown(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def read(self, unsaved: Mapping[Path, str] | None = None) -> Change:
        """Read the change's files. What cannot be read goes into its `errors`.

        `unsaved` gives texts, by absolute path, that stand in for files. Those need not exist.
        """
        reader = Reader(Tree(self.root, unsaved or {}), self.folder)
        if _is_plan_file(self.folder):
            return reader.file()
        return reader.standing() if self.standing else reader.change()


def find_root(start: Path) -> Path | None:
    """Find the project at or above a path, or the store that it points to."""
    root = _root_above(start)
    return root and follow_store(root)


def _root_above(start: Path) -> Path | None:
    start = absolute(start)
    return next(
        (each for each in (start, *start.parents) if os.path.isdir(each / "openspec")), None
    )


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))


def active_changes(root: Path) -> list[Target]:
    return _changes_in(follow_store(root), "openspec/changes")


def archived_changes(root: Path) -> list[Target]:
    return _changes_in(follow_store(root), "openspec/changes/archive")


def standing_specs(root: Path) -> Target:
    root = follow_store(root)
    return Target(root, root / "openspec" / "specs")


def _changes_in(root: Path, path: str) -> list[Target]:
    folder = root / path
    try:
        names = sorted(os.listdir(folder)) if os.path.lexists(folder) else []
    except OSError as error:
        raise unreadable(error, path) from error
    return [
        Target(root, folder / name)
        for name in names
        if name != "archive" and not name.startswith(".") and not os.path.isfile(folder / name)
    ]


def find_targets(targets: Sequence[str | os.PathLike[str]], cwd: Path) -> list[Target]:
    """Find the changes that names and paths stand for; with none, all active ones around `cwd`."""
    if not targets:
        if root := find_root(cwd):
            return active_changes(root)
        return _at_path(absolute(cwd))
    return list(dict.fromkeys(each for target in targets for each in _find(target, cwd)))


def _find(target: str | os.PathLike[str], cwd: Path) -> list[Target]:
    root, text = _root_above(cwd), os.fspath(target)
    if root and isinstance(target, str) and Path(text).name == text:
        if named := [each for each in active_changes(root) if each.folder.name == target]:
            return named
    for path in (absolute(cwd / text), absolute(cwd / text.replace("\\", "/"))):
        if os.path.lexists(path):
            return _at_path(path)
    if root is None or not isinstance(target, str) or Path(text).name != text:
        raise InputError(f"{text} does not exist", "Give a change's name, or a path to a project.")
    return [find_change(text, root)]


def find_change(name: str, root: Path) -> Target:
    """Find a change by its name: an active one, or else an archived one."""
    active = active_changes(root)
    for target in (*active, *archived_changes(root)):
        if name in (
            target.folder.name,
            target.folder.relative_to(target.root / "openspec/changes").as_posix(),
        ):
            return target
    names = [target.folder.name for target in active]
    choices = f"The active changes are {listing(names)}." if names else "It has no active changes."
    raise InputError(f"the project has no change `{name}`", did_you_mean(name, names) or choices)


def _is_plan_file(path: Path) -> bool:
    """Whether this is a file that only a plugin could read: not Markdown, and not settings."""
    known = path.suffix.lower() in _MARKDOWN or path.name in CHANGE_FILES
    return not known and os.path.isfile(path)


def _at_path(path: Path) -> list[Target]:
    if _is_plan_file(path):
        return [Target(_root_above(path) or path.parent, path)]
    if os.path.isdir(path / "openspec"):
        return active_changes(path)
    root = _root_above(path)
    if root:
        match path.relative_to(root).parts:
            case ("openspec",) | ("openspec", "changes"):
                return active_changes(root)
            case ("openspec", "specs", *_):
                return [standing_specs(root)]
            case ("openspec", "changes", "archive"):
                return archived_changes(root)
            case ("openspec", "changes", "archive", name, *_):
                return [Target(root, root / "openspec/changes/archive" / name)]
            case ("openspec", "changes", name, *_):
                return [Target(root, root / "openspec/changes" / name)]
    for folder in (path, *path.parents):
        if os.path.lexists(folder / "tasks.md") and (
            folder == path or path.relative_to(folder).parts[0] in ("specs", *CHANGE_FILES)
        ):
            return [Target(folder, folder)]
    if root:
        message = f"{path.relative_to(root).as_posix()} is not part of a change"
        raise InputError(message, "Give a change's name or folder, or the project's folder.")
    fix = "Run veriplan inside a project, give the path to one, or make one with `openspec init`."
    if below := projects_below(path):
        fix = f"Give one or more of the projects below it: {below}."
    raise InputError(f"there is no OpenSpec project (no openspec/ folder) at or above {path}", fix)


def projects_below(top: Path) -> str:
    """Look a few levels down, so that the top of a monorepo can name its projects."""
    found = []
    for folder, below, _ in islice(os.walk(top), _MAX_FOLDERS):
        place = Path(folder).relative_to(top)
        if "openspec" in below and place.parts:
            found.append(place.as_posix())
        wanted = (name for name in below if not name.startswith(".") and name not in _NO_PROJECTS)
        below[:] = sorted(wanted) if len(place.parts) < _MAX_DEPTH else []
    return ", ".join(f"`{each}`" for each in found)
