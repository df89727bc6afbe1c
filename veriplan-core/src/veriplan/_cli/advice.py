"""Naming changes in advice, so that what is shown can be typed."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from veriplan._data.names import listing
from veriplan.layout import Target, active_changes, find_root


def as_argument(target: Target) -> str:
    """Write what finds a change from the working directory, quoted for a shell."""
    here, name = find_root(Path.cwd()), str(target.folder)
    if here and target in active_changes(here):
        name = target.folder.name
    else:
        with suppress(ValueError):  # It is on another drive.
            name = os.path.relpath(name)
    if name.startswith("-"):
        name = str(target.folder)
    return shlex.quote(name) if os.name == "posix" else f'"{name}"'


def name_one(targets: Iterable[Target]) -> str:
    """Ask for one of several changes."""
    return f"Name one: {listing(list(map(as_argument, targets)), 'or')}."
