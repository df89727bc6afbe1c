"""The state of the project's files."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from veriplan.git import GitError, ask_git
from veriplan_audit._log import HEAD_FILE, LOG_FILE

SCRATCH_FOLDERS = frozenset(
    ".git .veriplan .venv .tox node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache "
    ".hypothesis".split()
)


def _git(root: Path, *arguments: str) -> str | None:
    try:
        return os.fsdecode(ask_git(root, *arguments))
    except GitError:
        return None


def git_commit(root: Path) -> str | None:
    return (_git(root, "rev-parse", "--verify", "HEAD") or "").strip() or None


def file_hash(path: Path) -> str | None:
    """Hash a file's content; None if there is no file to read."""
    found = hashlib.sha256()
    if not os.path.isfile(path):
        return None
    try:
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                found.update(chunk)
    except OSError:
        return None
    return found.hexdigest()


def snapshot(root: Path) -> dict[str, str]:
    """Hash the files that git tracks or, where it tracks none, all but caches and the log."""
    tracked = _git(root, "ls-files", "-z")
    names = tracked.split("\0")[:-1] if tracked else _all_files(root)
    kept = (name for name in names if name.rpartition("/")[2] not in (LOG_FILE, HEAD_FILE))
    return {name: found for name in sorted(kept) if (found := file_hash(root / name))}


def _all_files(root: Path) -> Iterator[str]:
    for folder, below, names in os.walk(root):
        below[:] = [name for name in below if name not in SCRATCH_FOLDERS]
        yield from (Path(folder, name).relative_to(root).as_posix() for name in names)
