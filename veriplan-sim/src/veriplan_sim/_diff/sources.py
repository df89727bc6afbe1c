"""Finding one version of a plan, on disk or in git."""

from __future__ import annotations

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from veriplan import (
    Change,
    InputError,
    Plugins,
    Project,
    Target,
    Verifier,
    find_root,
    find_targets,
)
from veriplan_sim._diff.git import files_at

_TASKS = "tasks.md"
_MODELLED = (_TASKS, "veriplan.yaml", ".openspec.yaml")
_OF_A_CHANGE = (*_MODELLED, "proposal.md", "design.md", "spec.md")


@dataclass(frozen=True, slots=True)
class Source:
    target: Target
    bare: Path | None = None
    """A tasks file that is read alone."""

    @classmethod
    def find(cls, given: str | None) -> Source:
        if given and (path := Path(given)).is_file():
            folder = path.resolve().parent
            root = find_root(folder)
            in_changes = root and folder.is_relative_to(root / "openspec/changes")
            if path.name == _TASKS and not (root and folder.parent == root / "openspec/changes"):
                return cls(Target(root or folder, folder))
            if path.name not in _OF_A_CHANGE or not (in_changes or (folder / _TASKS).exists()):
                return cls(Target(root or folder, folder), path)
        found = find_targets([] if given is None else [given], Path.cwd())
        found = [each for each in found if not each.standing]
        if len(found) != 1:
            names = ", ".join(each.folder.name for each in found)
            raise InputError(
                f"{given or 'this project'} has {len(found) or 'no'} changes, and diff needs one",
                f"Name one of {names}." if found else "Give a change's folder or a tasks file.",
            )
        return cls(found[0])

    def verifier(self, plugins: Plugins, ref: str | None = None) -> Verifier:
        """Both sides are judged without linked tests, whose results belong to one version only."""
        settings = Project(self.target.root, {"profile": "lax"}, plugins).settings
        return Verifier(self._read(ref), settings, plugins)

    def _read(self, ref: str | None) -> Change:
        if ref is None and self.bare is None:
            return self.target.read()
        # A copy goes through the core's reader, so encodings and limits are the same everywhere.
        with TemporaryDirectory() as scratch:
            root = Path(scratch)
            copy = Target(root, root / self.target.folder.relative_to(self.target.root))
            if copy.folder == root:
                copy = Target(root / self.target.folder.name, root / self.target.folder.name)
            copy.folder.mkdir(parents=True, exist_ok=True)
            if ref is not None:
                for name, data in self._files_at(ref).items():
                    (copy.folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (copy.folder / name).write_bytes(data)
            elif self.bare:
                shutil.copyfile(self.bare, copy.folder / _TASKS)
            change = replace(copy.read(), root=None)
        return _renamed(change, self.bare.as_posix()) if self.bare else change

    def _files_at(self, ref: str) -> dict[str, bytes]:
        folder = self.target.folder
        tracked = () if self.bare else self.target.read().task_files
        if any(each.path != self.target.shown(folder / _TASKS) for each in tracked):
            raise InputError(
                f"diff reads only tasks.md from git, and `{folder.name}` has other task files",
                "Check the commit out beside this one, and use `veriplan diff OLD NEW`.",
            )
        main = self.bare.resolve().name if self.bare else _TASKS
        files = files_at(folder, ref, [main] if self.bare else [*_MODELLED, "specs"])
        if main not in files:
            what = self.bare or f"the change `{folder.name}`"
            raise InputError(
                f"{what} has no tasks.md at `{ref}`"
                if files
                else f"{what} does not exist at `{ref}`",
                "Give a commit that has it. If it was moved, use `veriplan diff OLD NEW`.",
            )
        return {_TASKS: files[main]} if self.bare else files


def _renamed(change: Change, path: str) -> Change:
    errors = tuple(
        InputError(each.message, each.fix, each.location and replace(each.location, file=path))
        for each in change.errors
    )
    tasks = change.tasks and replace(change.tasks, path=path)
    return replace(change, name=path, tasks=tasks, errors=errors)
