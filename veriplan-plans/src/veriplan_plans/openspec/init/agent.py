"""Working out the new content of the files that plugins supply for coding agents."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from veriplan import AgentFile, InputError
from veriplan_plans.openspec.init.update import Update, as_it_is


def plan_agent_updates(root: Path, files: Iterable[AgentFile]) -> list[Update]:
    """Write nothing. Plugins that name the same file each see what the one before made of it."""
    real = Path(os.path.realpath(root))
    if real == Path(os.path.realpath(os.path.expanduser("~"))):
        message = "this is your home folder, where an agent's settings apply to every project"
        raise InputError(message, "Give the project's folder.")
    updates: dict[str, Update] = {}
    for file in files:
        name = file.path
        if real not in Path(os.path.realpath(root / name)).parents:
            fix = "If it is a symbolic link, or in one, put a copy in its place."
            raise InputError(f"{name} leads outside the project", fix)
        old = updates.get(name) or as_it_is(root, name)
        updates[name] = replace(old, after=file.update(old.after))
    if not updates:
        fix = "Install the `veriplan` bundle. `veriplan plugins` shows any that failed to load."
        raise InputError("no plugin has files for a coding agent", fix)
    return list(updates.values())
