"""A throwaway copy of a project, in which its tests may do what they like."""

from __future__ import annotations

import os
import shutil
import site
from collections.abc import Iterator, Sequence
from pathlib import Path

from veriplan import InputError

_NEVER = frozenset(
    ".git .hg .veriplan .tox .nox __pycache__ node_modules .mypy_cache .ruff_cache "
    ".pytest_cache .hypothesis".split()
)
_LARGEST_IGNORED = 50 << 20
"""A folder that git ignores may hold what a build made for the tests, or gigabytes of data."""
_LARGEST = 2 << 30
_HOMES = ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")


def files_to_copy(root: Path, listed: Sequence[str]) -> list[str]:
    """Add to the files that git lists those that it ignores, but for tools' and large folders."""
    folders = {name[:at] for name in listed for at, sign in enumerate(name) if sign == "/"}
    found: dict[str, int] = {}

    def take(folder: str) -> None:
        for entry in _entries(root / folder):
            name = f"{folder}{entry.name}"
            if not entry.is_dir(follow_symlinks=False):
                found[name] = entry.stat(follow_symlinks=False).st_size
            elif name in folders:
                take(f"{name}/")
            else:
                found.update(_small(root, name))

    take("")
    if sum(found.values()) > _LARGEST:
        fix = "Have git ignore the large folders that the tests do not need."
        raise InputError(f"the project is too large to copy: the limit is {_LARGEST >> 30} GB", fix)
    return sorted(found)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """List files, links and folders. Pipes and sockets cannot be copied."""
    if os.path.lexists(folder / "pyvenv.cfg") or os.path.lexists(folder / "conda-meta"):
        return []
    with os.scandir(folder) as entries:
        plain = (it for it in entries if it.is_symlink() or it.is_file() or it.is_dir())
        return [each for each in plain if each.name not in _NEVER]


def _walk(root: Path, folder: str) -> Iterator[tuple[str, os.stat_result | None]]:
    """Yield each file with its status, and each folder with None."""
    for entry in _entries(root / folder) if os.access(root / folder, os.R_OK) else ():
        name = f"{folder}/{entry.name}".removeprefix("./")
        if entry.is_dir(follow_symlinks=False):
            yield name, None
            yield from _walk(root, name)
        else:
            yield name, entry.stat(follow_symlinks=False)


def _small(root: Path, folder: str) -> dict[str, int]:
    found, total = {f"{folder}/": 0}, 0
    for name, status in _walk(root, folder):
        found[name if status else f"{name}/"] = size = status.st_size if status else 0
        if (total := total + size) > _LARGEST_IGNORED:
            return {}
    return found if found.keys() - {f"{folder}/"} or not os.listdir(root / folder) else {}


class Copy:
    """The project under `folder`, with a home and a temporary folder of its own beside it."""

    def __init__(self, original: Path, names: Sequence[str], folder: Path) -> None:
        self.original, self.folder = original, folder
        self.root = folder / "work" / original.name
        for each in (self.root, folder / "home", folder / "tmp"):
            each.mkdir(parents=True)
        for name in names:
            self._put(name)
        self._marked: dict[str, object] = {}

    def _put(self, name: str) -> None:
        source, target = self.original / name, self.root / name
        (target if name.endswith("/") else target.parent).mkdir(parents=True, exist_ok=True)
        if source.is_symlink():
            target.symlink_to(self.moved(os.path.realpath(source)))
        elif source.is_file():
            shutil.copy2(source, target)

    def moved(self, text: str) -> str:
        """Lead a path that points into the project to the copy."""
        path = Path(text)
        return (
            str(self.root / path.relative_to(self.original))
            if path.is_relative_to(self.original)
            else text
        )

    def environment(self) -> dict[str, str]:
        def moved(path: str) -> str:
            return there if os.path.lexists(there := self.moved(path)) else path

        found = {
            name: os.pathsep.join(map(moved, value.split(os.pathsep)))
            for name, value in os.environ.items()
            if name not in _HOMES and not name.startswith(("GIT_", "VERIPLAN_AUDIT_", "COV_CORE_"))
        }
        found |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.folder / "tmp"))
        found |= {"HOME": str(self.folder / "home"), "PYTHONUSERBASE": site.getuserbase()}
        return found | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONHASHSEED": "0"}

    def mark(self) -> None:
        """Note what is there now, for `restore`."""
        self._marked = self._stamps()

    def _stamps(self) -> dict[str, object]:
        found = _walk(self.folder, ".")
        return {name: it and (it.st_mtime_ns, it.st_size, it.st_mode) for name, it in found}

    def restore(self) -> None:
        """Undo what a run did to the files, so that it cannot change the next."""
        if (now := self._stamps()) == self._marked:
            return
        inside = f"{self.root.relative_to(self.folder).as_posix()}/"
        for name in now.keys() - self._marked.keys():
            if now[name]:
                (self.folder / name).unlink(missing_ok=True)
            else:
                shutil.rmtree(self.folder / name, ignore_errors=True)
        for name, stamp in self._marked.items():
            if not stamp:
                (self.folder / name).mkdir(parents=True, exist_ok=True)
            elif now.get(name) != stamp and name.startswith(inside):
                if os.path.lexists(self.original / name.removeprefix(inside)):
                    (self.folder / name).unlink(missing_ok=True)
                    self._put(name.removeprefix(inside))
        self.mark()
