"""Naming changes in advice, so that what is shown can be typed."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from pathlib import Path

from veriplan import Target, find_root
from veriplan.wording import listing


def name_one(targets: Iterable[Target]) -> str:
    """A name alone finds only a change of the project around the working directory."""
    cwd = Path.cwd()
    root = find_root(cwd)
    typed = []
    for path in (each.folder for each in targets):
        if root and path.parent == root / "openspec/changes":
            typed.append(path.name)
        else:
            typed.append((path.relative_to(cwd) if cwd in path.parents else path).as_posix())
    return f"Name one: {listing(list(map(shlex.quote, typed)), 'or')}."
