"""The folder `.veriplan/`: versioned JSON files that can always be made again."""

from __future__ import annotations

import json
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from veriplan._data.source import InputError
from veriplan._files.writer import write_atomically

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
