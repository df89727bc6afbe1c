"""Where the code is that a plan's checks are about. An OpenSpec store keeps the two apart."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from veriplan import Target


def at_code(target: Target) -> Target:
    """Give the same change, with the code's folder as the root that paths start from."""
    return replace(target, root=target.code_root)


def named_from(root: Path, path: Path) -> str:
    """Name a path from the code's folder, even one that is in a store."""
    return Path(os.path.relpath(path, root)).as_posix()


def require_code(target: Target) -> None:
    """Refuse to take a store for the code: a check such as `! grep TODO src` would pass there."""
    if target.code_root == target.root:
        target.layout.require_code(target.root)
