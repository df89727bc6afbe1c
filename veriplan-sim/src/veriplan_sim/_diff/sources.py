"""Finding one version of a plan, on disk or in git.

An old version is copied to a scratch folder and goes through the core's reader, so encodings,
limits and custom schemas are the same everywhere.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from veriplan import Change, InputError, Plugins, Project, Target, Verifier, find_root, find_targets
from veriplan.cli import name_one
from veriplan_sim._diff.git import FAR_TOO_LARGE, NotHeldError, OldFolder

_TASKS = "tasks.md"
_MODELLED = (_TASKS, "veriplan.yaml", "veriplan.yml", ".openspec.yaml")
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
            changes = root and root / "openspec/changes"
            if path.name == _TASKS and folder.parent != changes:
                return cls(Target(root or folder, folder))
            in_a_change = changes in folder.parents or (folder / _TASKS).exists()
            if not (in_a_change and path.name in _OF_A_CHANGE):
                return cls(Target(root or folder, folder), path)
        return cls(_only_change(given))

    def verifier(self, plugins: Plugins, ref: str | None = None) -> Verifier:
        """Both sides are judged without linked tests, whose results belong to one version only."""
        settings = Project(self.target.root, {"profile": "lax"}, plugins).settings
        return Verifier(self._read(ref), settings, plugins)

    def _read(self, ref: str | None) -> Change:
        if self.bare:
            return _read_alone(self.bare, ref)
        return self.target.read() if ref is None else _read_old(self.target, ref)


def _only_change(given: str | None) -> Target:
    targets = find_targets([] if given is None else [given], Path.cwd())
    found = [each for each in targets if not each.standing]
    if len(found) != 1:
        raise InputError(
            f"{given or 'this project'} has {len(found) or 'no'} changes, and diff needs one",
            name_one(found) if found else "Give a change's folder or a tasks file.",
        )
    return found[0]


def _read_old(target: Target, ref: str) -> Change:
    old = OldFolder(target.folder, ref)
    with TemporaryDirectory() as scratch:
        root = Path(scratch, target.root.name)
        copy = Target(root, root / target.folder.relative_to(target.root))
        # A schema in the user's folder shows only in the task files that it names.
        custom = any(
            each.path != target.shown(target.folder / _TASKS) for each in target.read().task_files
        )
        _copy_schemas(target.root / "openspec", ref, root / "openspec", with_config=custom)
        if custom or (root / "openspec/schemas").exists():  # Any file of the change may hold tasks.
            copied = old.copy(["."], copy.folder)
        else:
            copied = old.copy([*_MODELLED, "specs"], copy.folder, _is_modelled)
        if not copied:
            raise _absent(f"the change `{target.folder.name}`", ref)
        return replace(copy.read(), root=None)


def _is_modelled(path: PurePath) -> bool:
    return path.name.lower() == "spec.md" or str(path) in _MODELLED


def _copy_schemas(openspec: Path, ref: str, to: Path, *, with_config: bool) -> None:
    """Copy the files that say which files of a change hold its tasks."""
    if not openspec.is_dir():
        return
    old = OldFolder(openspec, ref)
    try:
        old.copy(["schemas"], to, lambda path: path.name == "schema.yaml")
    except NotHeldError:  # The schemas are another repository's, so today's must do.
        for path in openspec.glob("schemas/*/schema.yaml"):
            _copy_file(path, to / path.relative_to(openspec))
    if with_config or (to / "schemas").exists():
        old.copy(["config.yaml", "config.yml"], to)


def _read_alone(path: Path, ref: str | None) -> Change:
    with TemporaryDirectory() as scratch:
        folder, real = Path(scratch), path.resolve()
        if ref is None:
            _copy_file(path, folder / _TASKS)
        elif OldFolder(real.parent, ref).copy([real.name], folder):
            (folder / real.name).rename(folder / _TASKS)
        else:
            raise _absent(str(path), ref)
        change = Target(folder, folder).read()
    shown = path.as_posix()
    errors = tuple(
        InputError(each.message, each.fix, each.location and replace(each.location, file=shown))
        for each in change.errors
    )
    tasks = change.tasks and replace(change.tasks, path=shown)
    return Change(shown, "", tasks=tasks, errors=errors)


def _copy_file(path: Path, to: Path) -> None:
    try:
        with path.open("rb") as file:
            data = file.read(FAR_TOO_LARGE)
    except OSError as error:
        fix = "Give yourself permission to read it."
        raise InputError(f"cannot read {path}: {error.strerror}", fix) from error
    to.parent.mkdir(parents=True, exist_ok=True)
    to.write_bytes(data)


def _absent(what: str, ref: str) -> InputError:
    fix = "Give a commit that has it. If it was moved, use `veriplan diff OLD NEW`."
    return InputError(f"{what} does not exist at `{ref}`", fix)
