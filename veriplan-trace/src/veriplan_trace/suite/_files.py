"""Listing the files of a project that git does not ignore."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from veriplan.git import GitError, ask_git

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_INSTALLED = ("node_modules", "site-packages")


def project_files(root: Path) -> list[str]:
    """Name the files from `root`, in order. Installed packages are left out even if tracked."""
    names = _from_git(root) or _walk(root)
    return sorted({it for it in names if not any(f"{each}/" in it for each in _INSTALLED)})


def _from_git(root: Path) -> list[str]:
    if any(os.path.lexists(folder / ".git") for folder in (root, *root.absolute().parents)):
        with suppress(GitError):
            listed = ask_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
            return os.fsdecode(listed).split("\0")[:-1]
    return []


def _walk(root: Path) -> Iterator[str]:
    """Do as git would, where there is no repository."""
    stack: list[tuple[str, list[tuple[str, GitIgnoreSpec]]]] = [("", [])]
    while stack:
        folder, rules = stack.pop()
        with suppress(OSError), os.scandir(root / folder) as listing:
            entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
            if ".gitignore" in entries:
                rules = [(folder, _rules(root / folder / ".gitignore")), *rules]
            for name, is_folder in entries.items():
                path = folder + name + "/" * is_folder
                answers = (spec.check_file(path[len(base) :]).include for base, spec in rules)
                if next((each for each in answers if each is not None), False):
                    continue
                if not is_folder:
                    yield path
                elif not name.startswith(".") and name not in _INSTALLED:
                    stack.append((path, rules))


def _rules(path: Path) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec  # noqa: PLC0415

    with suppress(OSError, ValueError):
        if path.is_file():
            return GitIgnoreSpec.from_lines(path.read_text("utf-8-sig", "replace").splitlines())
    return GitIgnoreSpec.from_lines([])
