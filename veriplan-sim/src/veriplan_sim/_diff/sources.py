"""Finding one version of a plan, on disk or in git.

An old version is copied to a scratch folder and goes through the core's reader, so encodings,
limits and custom schemas are the same everywhere.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from veriplan import Change, InputError, Plugins, Project, Target, Verifier, find_root, find_targets
from veriplan.cli import name_one
from veriplan.git import GitError, ask_git
from veriplan.layout import default_layout, target_of

_FAR_TOO_LARGE = 32_000_000
"""Well past the core's limit on a file, so the content of one this large is never needed."""
_PLAIN_FILE = b"100"
"""How the modes of files begin, as against those of links and submodules."""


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
        return bool(_OldFolder(folder, ref).copy(paths, to, wanted))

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
        elif _OldFolder(real.parent, ref).copy([real.name], folder):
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
            data = file.read(_FAR_TOO_LARGE)
    except OSError as error:
        fix = "Give yourself permission to read it."
        raise InputError(f"cannot read {path}: {error.strerror}", fix) from error
    to.parent.mkdir(parents=True, exist_ok=True)
    to.write_bytes(data)


def _absent(what: str, ref: str) -> InputError:
    fix = "Give a commit that has it. If it was moved, use `veriplan diff OLD NEW`."
    return InputError(f"{what} does not exist at `{ref}`", fix)


class _NotHeldError(InputError):
    """A path is a submodule, or a link to something other than a file of the repository."""


class _OldFolder:
    """A folder as it was at a commit, read by git's plumbing: no filter, hook or pager runs."""

    def __init__(self, folder: Path, ref: str) -> None:
        self._folder, self._ref = folder, ref
        self._prefix = self._git("rev-parse", "--show-prefix").removesuffix(b"\n")
        self._commit = self._resolve(self._resolve(ref) + "^{commit}")

    def copy(
        self, paths: Sequence[str], to: Path, wanted: Callable[[PurePath], bool] = lambda _: True
    ) -> list[PurePath]:
        """Copy the `wanted` files at or below `paths`, following links, and list them."""
        names = dict(self._entries(paths, wanted))
        headers = self._cat("--batch-check", list(names.values()))
        blobs = {}
        for path in names:
            header = headers.readline().split()
            if header[1:2] != [b"blob"]:
                raise _NotHeldError(
                    f"cannot read {path} at `{self._ref}`: it is not a file that this clone holds",
                    "Check that commit out elsewhere, and use `veriplan diff OLD NEW`.",
                )
            (to / path).parent.mkdir(parents=True, exist_ok=True)
            if int(header[2]) < _FAR_TOO_LARGE:
                blobs[path] = header[0]
            else:
                with (to / path).open("wb") as file:
                    file.truncate(_FAR_TOO_LARGE)
        contents = self._cat("--batch", list(blobs.values()))
        for path in blobs:
            size = int(contents.readline().split()[2])
            (to / path).write_bytes(contents.read(size))
            contents.readline()
        return list(names)

    def _entries(
        self, paths: Sequence[str], wanted: Callable[[PurePath], bool]
    ) -> Iterator[tuple[PurePath, bytes]]:
        """Yield each path with git's name for it. A link or a submodule may hide a wanted file."""
        for entry in self._git("ls-tree", "-r", "-z", self._commit, "--", *paths).split(b"\0")[:-1]:
            details, _, raw = entry.partition(b"\t")
            path = PurePath(name := os.fsdecode(raw))
            if ".." in path.parts or path.anchor or "\n" in name:
                message = f"{name!r} at `{self._ref}` is not a usable path"
                raise InputError(message, "Give another commit.")
            if not details.startswith(_PLAIN_FILE):
                yield path, self._commit.encode() + b":" + self._prefix + raw
            elif wanted(path):
                yield path, details.split()[2]

    def _cat(self, mode: str, names: Sequence[bytes]) -> BytesIO:
        asked = b"".join(name + b"\n" for name in names)
        answers = self._git("cat-file", mode, "--follow-symlinks", stdin=asked) if names else b""
        return BytesIO(answers)

    def _resolve(self, name: str) -> str:
        """The name goes in on standard input, where it cannot be an option."""
        asked = os.fsencode(f"{name}\n")
        answer = self._git("cat-file", "--batch-check=%(objectname)", stdin=asked).split()
        if len(answer) != 1 or not name.strip():
            raise InputError(
                f"`{self._ref}` is not a commit of this repository",
                "Give a branch, a tag or a commit. In a shallow clone, fetch it first.",
            )
        return answer[0].decode()

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        try:
            return ask_git(self._folder, *arguments, stdin=stdin)
        except GitError as error:
            if error.missing:
                fix = "Install it, or put it on the PATH."
                raise InputError("--against needs git", fix) from error
            raise InputError(
                f"git cannot read the history of {self._folder}: {error}",
                "Without that history, use `veriplan diff OLD NEW`.",
            ) from error
