"""The state of the project's files."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from veriplan import Change, Target, not_inputs
from veriplan_audit._change import named_from
from veriplan_audit._log import SEAL_FILE, Log, is_record_file
from veriplan_audit._past import git_names

SCRATCH_FOLDERS = frozenset(
    ".git .veriplan .venv .tox node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache "
    ".hypothesis".split()
)
_COARSEST_CLOCK_NS = 2 * 10**9


def file_hash(path: Path) -> str | None:
    """Hash a file's content; None if there is no file to read."""
    found = hashlib.sha256()
    if not os.path.isfile(path):
        return None
    try:
        with not_inputs(), path.open("rb") as file:
            while chunk := file.read(1 << 20):
                found.update(chunk)
    except OSError:
        return None
    return found.hexdigest()


def hashes(root: Path, names: Iterable[str]) -> dict[str, str]:
    """Hash those of some files that exist."""
    return {name: found for name in sorted(names) if (found := file_hash(root / name))}


def tracked_files(root: Path) -> list[str]:
    """Name the files that git tracks or, where it tracks none, all but caches. No log is one."""
    names = _listed(root) or _all_files(root)
    return [name for name in names if name.endswith(SEAL_FILE) or not is_record_file(name)]


def untracked_files(root: Path) -> list[str]:
    """Name the files that git neither tracks nor ignores, less caches.

    An empty one is left out too, as it may be where the output of this very command is going.
    """
    return [
        name
        for name in _listed(root, "--others", "--exclude-standard")
        if SCRATCH_FOLDERS.isdisjoint(name.split("/"))
        and os.path.isfile(root / name)
        and os.path.getsize(root / name)
    ]


def _listed(root: Path, *options: str) -> list[str]:
    return git_names(root, "ls-files", *options)


def _all_files(root: Path) -> Iterator[str]:
    for folder, below, names in os.walk(root):
        below[:] = [name for name in below if name not in SCRATCH_FOLDERS]
        yield from (Path(folder, name).relative_to(root).as_posix() for name in names)


class Watch:
    """Tells which of some files changed, and reads only those that may have."""

    def __init__(self, root: Path, names: Iterable[str]) -> None:
        self._paths = {name: root / name for name in sorted(names)}
        self._stamps: dict[str, object] = {}
        self._hashes: dict[str, str | None] = {}
        self.changed()

    def changed(self) -> list[str]:
        """Name the files that were changed, made or deleted since the last call."""
        found = []
        for name, path in self._paths.items():
            stamp = _stamp(path)
            if stamp is None or stamp != self._stamps.get(name):
                now = file_hash(path)
                if now != self._hashes.get(name):
                    found.append(name)
                self._stamps[name], self._hashes[name] = stamp, now
        return found


def _stamp(path: Path) -> tuple[int, ...] | None:
    """Give what any edit would change; None if a new edit could fall in the last one's tick."""
    try:
        status = path.stat()
    except OSError:
        return None
    if time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) < _COARSEST_CLOCK_NS:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def watched(root: Path, change: Change, guarded: Iterable[str]) -> set[str]:
    """Name what a check must leave alone: tracked and guarded files, the plan, seal and log."""
    home = change.root or root
    folder = home / change.folder
    plan = (folder / SEAL_FILE, *Log(Target(home, folder), None).files)
    paths = (*plan, *(home / each.path for each in change.documents))
    names = (named_from(root, path) for path in paths)
    return {*tracked_files(root), *guarded, *names}
