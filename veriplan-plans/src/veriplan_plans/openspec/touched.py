"""From the paths in a commit to the projects and changes that they bear on.

This is all that the commit hook knows of OpenSpec's layout. It goes by the paths alone, as a
file may be gone.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from veriplan._files.config import CONFIG
from veriplan._files.project import Target, active_changes, standing_specs

PLANS = "openspec"
"""The folder in a project that holds all of its plans."""


def project_of(path: Path) -> Path | None:
    """Find the project whose verdicts a file could change."""
    parts = path.parts
    for at, part in enumerate(parts[:-1]):
        inner = parts[at + 1 :]
        if part == PLANS and (inner[0] in ("changes", "specs", "schemas") or len(inner) == 1):
            root = Path(*parts[:at])
            # A repository may itself be named openspec.
            if not os.path.lexists(root / PLANS / ".git"):
                return root
    return None


def projects_among(paths: Iterable[Path]) -> list[Path]:
    """Find the projects that have a plan or settings, unlike a package that is named openspec."""
    found: dict[Path, None] = {}
    for path in paths:
        if path.name == PLANS and path.is_symlink():
            found[path.parent] = None
        elif (root := project_of(path)) and root not in found:
            planned = path.suffix.lower() == ".md" and len(path.relative_to(root).parts) > 3
            if planned or path.suffix in (".yaml", ".yml") or path.is_symlink():
                found[root] = None
    return list(found)


def touched(root: Path, paths: Iterable[Path]) -> list[Target]:
    """Find what some files of a project bear on. Where that is nothing, take all that is active."""
    places = {place for path in paths for place in (path, *path.parents)}
    found = [it for it in active_changes(root) if root / CONFIG in places or it.folder in places]
    specs = standing_specs(root)
    if specs.folder in places and os.path.isdir(specs.folder):
        found.append(specs)
    return found or active_changes(root) or ([specs] if any(specs.folder.rglob("spec.md")) else [])
