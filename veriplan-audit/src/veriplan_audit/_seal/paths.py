"""Naming, matching and hashing the project's files."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path, PurePosixPath

from veriplan import Change, Target
from veriplan_audit._log import HEAD_FILE, LOG_FILE
from veriplan_audit._seal import SEAL_FILE
from veriplan_audit._workspace import SCRATCH_FOLDERS, file_hash

CHANGE = "<change>"
"""Stands for the change's folder, which archiving moves."""

_BOOKKEEPING = (SEAL_FILE, f".{SEAL_FILE}.new", LOG_FILE, HEAD_FILE, ".DS_Store")
_LARGEST_TEXT = 1 << 24


def inside(root: Path, path: Path) -> Path | None:
    """Tidy a path; None if it leaves the project."""
    path = Path(os.path.normpath(path))
    return path if path.is_relative_to(root) else None


def name_of(target: Target, path: Path) -> str:
    if target.folder != target.root and path.is_relative_to(target.folder):
        return PurePosixPath(CHANGE, path.relative_to(target.folder).as_posix()).as_posix()
    return target.shown(path)


def path_of(target: Target, name: str) -> Path:
    first, _, rest = name.partition("/")
    return target.folder / rest if first == CHANGE else target.root / name


def is_pattern(text: str) -> bool:
    return any(mark in text for mark in "*?[")


def matches(pattern: str, name: str) -> bool:
    """Whether a glob names this path or a folder above it. Only `**` crosses a `/`."""
    from wcmatch import glob  # noqa: PLC0415

    pieces = list(PurePosixPath(pattern.lstrip("/")).parts)
    while pieces[-1:] == ["**"]:  # What is below a match is taken anyway.
        pieces.pop()
    # A name such as `[id].tsx` stands for itself as well.
    either = (
        it if it == "**" else f"@({glob.escape(it, unix=True)}|{_plain(it)})" for it in pieces
    )
    wanted = "/".join(either) or "**"
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.EXTGLOB | glob.FORCEUNIX
    return glob.globmatch(name, [wanted, f"{wanted}/**"], flags=flags)


def _plain(piece: str) -> str:
    """Keep `*`, `?` and `[]` as the only wildcards."""
    return re.sub(r"[\\()|^]", r"\\\g<0>", piece)


def expand(root: Path, pattern: str) -> Iterator[Path]:
    """Find the files that a glob names, and all in the folders that it names."""
    pieces = PurePosixPath(pattern).parts
    fixed = takewhile(lambda piece: not is_pattern(piece), pieces)
    if top := inside(root, root.joinpath(*fixed)):
        for path in files_below(top):
            if matches(pattern, path.relative_to(root).as_posix()):
                yield path


def files_below(top: Path) -> Iterator[Path]:
    """Walk a folder, less caches and virtual environments. A linked folder is entered once."""
    if os.path.isfile(top):
        yield top
        return
    seen = set()
    for folder, below, names in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen or ("pyvenv.cfg" in names and {"bin", "Scripts"} & set(below)):
            below.clear()
            continue
        seen.add(real)
        below[:] = sorted(name for name in below if name not in SCRATCH_FOLDERS)
        yield from (Path(folder, name) for name in names)


def can_pin(change: Change, name: str) -> bool:
    """Leave out what changes as a matter of course: caches, bytecode, ticks and the evidence."""
    path = PurePosixPath(name)
    return not (
        path.suffix in (".pyc", ".pyo")
        or path.name in _BOOKKEEPING
        or any(name == each.path for each in change.task_files)
        or SCRATCH_FOLDERS.intersection(path.parts)
    )


def content_hash(path: Path) -> str | None:
    """Hash a file so that a CRLF checkout matches. To a shell, though, a CR changes a script."""
    try:
        if os.path.isfile(path) and path.stat().st_size <= _LARGEST_TEXT:
            data = path.read_bytes()
            if not (b"\0" in data or data.startswith(b"#!") or path.suffix in (".sh", ".bash")):
                data = data.replace(b"\r\n", b"\n")
            return hashlib.sha256(data).hexdigest()
    except OSError:
        return None
    return file_hash(path)
