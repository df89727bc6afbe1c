"""The folder `.veriplan/`: versioned JSON files that can always be made again, and the cache."""

from __future__ import annotations

import json
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from veriplan._data.source import InputError
from veriplan._files.writer import write_atomically
from veriplan._version import __version__
from veriplan.git import came_with_checkout

FOLDER = ".veriplan"


def write_private(root: Path, name: str, data: bytes) -> None:
    """Write a file in `.veriplan/`, which git ignores. Raise `InputError` if that is impossible."""
    folder = root / FOLDER
    path, ignore = folder / name, folder / ".gitignore"
    # A checkout must not steer a write elsewhere with a link, and root ignores permissions.
    if any(map(os.path.islink, (ignore, path, *path.parents[: len(Path(name).parts)]))):
        raise InputError(f"cannot write {path}: a link leads elsewhere", "Remove the link.")
    if not root.stat().st_mode & stat.S_IWUSR:
        raise InputError(f"cannot write {path}: the project is read-only", "Make it writable.")
    if not ignore.exists():
        write_atomically(ignore, b"*\n")
    write_atomically(path, data)


def store(root: Path, name: str, version: int, content: dict[str, Any]) -> None:
    """Write a file in one step, unless the project is read-only."""
    with suppress(OSError, InputError):
        text = json.dumps({"format_version": version, **content})
        write_private(root, name, text.encode() + b"\n")


def stored(root: Path, name: str, version: int) -> dict[str, Any]:
    """Read a file. One that is missing, damaged or of another version is empty."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        content = json.loads((root / FOLDER / name).read_bytes())
        if content["format_version"] == version:
            return dict(content)
    return {}


CACHE_VERSION = 1
_ORIGIN = "origin.json"


def digest(*values: object) -> str:
    import hashlib  # noqa: PLC0415

    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


class Cache:
    """JSON values under keys of JSON values. With no `root` it keeps nothing.

    A key must hold all that the answer depends on: content, options and the versions of tools.
    Each entry is a file of its own, written in one step, so parallel runs need no lock.
    An entry that git tracks is ignored.
    """

    def __init__(self, root: Path | None = None) -> None:
        self._root = root

    def __bool__(self) -> bool:
        return self._root is not None

    def get(self, *key: object) -> Any:
        """Find a value; None if there is none, or if its entry is damaged."""
        if self._root is None:
            return None
        name = digest(__version__, *key)
        entry = stored(self._root, f"cache/{name}.json", CACHE_VERSION)
        value = entry.get("value")
        whole = entry.get("checksum") == self._checksum(name, value)
        return value if whole and self._is_ours(self._root, name) else None

    def put(self, value: object, *key: object) -> None:
        if self._root is not None:
            name = digest(__version__, *key)
            entry = {"value": value, "checksum": self._checksum(name, value)}
            store(self._root, f"cache/{name}.json", CACHE_VERSION, entry)

    def _checksum(self, name: str, value: object) -> str:
        return digest(name, value)

    def _is_ours(self, root: Path, name: str) -> bool:
        return not came_with_checkout(root, f"{FOLDER}/cache/{name}.json")


class LocalCache(Cache):
    """A cache whose entries count only in the copy of the project that made them.

    Checksums cover the inode and change time of a marker file. No clone, archive or copy can
    choose those, so an entry that came from elsewhere reads as damaged.
    """

    def put(self, value: object, *key: object) -> None:
        if self._root and not self._origin():
            store(self._root, _ORIGIN, CACHE_VERSION, {})
        super().put(value, *key)

    def _checksum(self, name: str, value: object) -> str:
        return digest(name, value, self._origin())

    def _is_ours(self, root: Path, name: str) -> bool:
        return bool(self._origin())

    def _origin(self) -> tuple[int, ...]:
        if not (self._root and os.path.lexists(marker := self._root / FOLDER / _ORIGIN)):
            return ()
        status = marker.lstat()
        return status.st_ino, status.st_ctime_ns
