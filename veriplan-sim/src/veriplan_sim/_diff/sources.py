"""Finding one version of a plan, on disk or in git.

An old version is copied to a scratch folder and goes through the core's reader, so encodings,
limits and custom schemas are the same everywhere.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from veriplan import Change, InputError, Plugins, Project, Target, Verifier, find_root, find_targets
from veriplan.cli import name_one
from veriplan.layout import default_layout, target_of
from veriplan_sim._diff.git import FAR_TOO_LARGE, OldFolder


@dataclass(frozen=True, slots=True)
class Source:
    target: Target
    bare: Path | None = None
    """A tasks file that is read alone."""

    @classmethod
    def find(cls, given: str | None) -> Source:
        if given and (path := Path(given)).is_file():
            folder = path.resolve().parent
            owner, layout = target_of(folder / path.name), default_layout()
            if owner and owner.layout is not layout:
                return cls(owner)
            loose = Target(find_root(folder) or folder, folder)
            if path.name == layout.tasks and not (owner and owner.folder == folder):
                return cls(loose)
            in_a_change = (owner and not owner.standing) or (folder / layout.tasks).exists()
            if not (in_a_change and path.name in layout.files):
                return cls(loose, path)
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
    def copy(
        folder: Path, paths: Sequence[str], to: Path, wanted: Callable[[PurePath], bool]
    ) -> bool:
        return bool(OldFolder(folder, ref).copy(paths, to, wanted))

    with TemporaryDirectory() as scratch:
        root = Path(scratch, target.root.name)
        old = Target(root, root / target.folder.relative_to(target.root))
        if not target.layout.copy(target, old, copy):
            raise _absent(f"the change `{target.folder.name}`", ref)
        return replace(old.read(), root=None)


def _read_alone(path: Path, ref: str | None) -> Change:
    with TemporaryDirectory() as scratch:
        folder, real = Path(scratch), path.resolve()
        if ref is None:
            _copy_file(path, folder / default_layout().tasks)
        elif OldFolder(real.parent, ref).copy([real.name], folder):
            (folder / real.name).rename(folder / default_layout().tasks)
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
