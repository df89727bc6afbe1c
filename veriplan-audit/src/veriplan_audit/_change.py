"""The one change that a command is about, and the code that its checks are about.

The two are in one folder, unless the change is in an OpenSpec store.
"""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from veriplan import InputError, Plan, Plugins, Project, Target, Verifier, find_root
from veriplan.cli import chosen_targets, name_one
from veriplan.layout import active_changes, archived_changes, default_layout
from veriplan.wording import folded, listing, project_names


def one_change(args: Namespace, *, needs_code: bool = True) -> tuple[Target, Verifier]:
    """Open the change under the lax profile. Raise `InputError` if it cannot be read.

    That includes any unread text of the kinds that the command `rests_on`.
    """
    targets = chosen_targets(args)
    if len(targets) != 1:
        make = f"Make one with `{new}`." if (new := default_layout().new) else "Write one."
        fix = name_one(targets) if targets else make
        message = f"this needs one change, and there are {len(targets)}"
        if projects := project_names(target.root for target in targets):
            message += f", in the projects {listing(list(projects.values()))}"
        raise InputError(message, fix)
    (target,) = targets
    verifier = opened(target.root, args.plugins).verifier(target)
    require_change(target, verifier, args.rests_on, needs_code=needs_code)
    return target, verifier


def require_change(
    target: Target,
    verifier: Verifier,
    rests_on: Sequence[Any] = (),
    *,
    needs_code: bool = True,
) -> None:
    if target.standing or not target.folder.is_dir():
        raise InputError("this needs a change's folder", "Give the name of a change.")
    # A store must not be taken for the code: a check such as `! grep TODO src` would pass there.
    if needs_code and target.code_root == target.root:
        target.layout.require_code(target.root)
    if errors := verifier.plan.change.errors:
        raise errors[0]
    if rests_on:
        verifier.require(*rests_on)
    for finding in verifier.findings:
        if finding.code == "duplicate-task-id":  # The seal and the log know a task by its id.
            raise InputError(finding.message, finding.fix or "", finding.location)


def archived_name(name: str) -> str:
    """Give the dated name of the latest archived change of this name, if nothing else has it."""
    root = None if os.path.lexists(name) else find_root(Path.cwd())
    if root and name not in (each.folder.name for each in active_changes(root)):
        for each in reversed(archived_changes(root)):
            if Path(each.layout.before_archiving(each.shown(each.folder))).name == name:
                return each.folder.name
    return name


def opened(root: Path, plugins: Plugins | None = None) -> Project:
    """Open a project, trusting neither its cache nor a setting that turns off this plugin's reader.

    The worker could have written both.
    """
    project = Project(root, {"profile": "lax", "cache": False}, plugins)
    disable = tuple(name for name in project.settings.disable if name != "audit")
    project.settings = replace(project.settings, disable=disable)
    project.tests.ignored = ("audit",)  # An earlier audit is no evidence for this one.
    return project


def touched_by(plan: Plan) -> set[str]:
    """Give the folded names of the requirements that a change adds, modifies or retires."""
    retired = (f"{each.capability}::{each.title}" for each in plan.retired)
    return set(map(folded, (*(each.id for each in plan.requirements), *retired)))


def given_roots(args: Namespace) -> list[Path]:
    """Find the projects of the command's targets, even those that have no change."""
    places = filter(os.path.exists, args.targets or ["."])
    return [root for place in places if (root := find_root(Path(place)))]


def project_name(args: Namespace, target: Target) -> str | None:
    """Name a change's project, if the command was given several."""
    return project_names([*given_roots(args), target.root]).get(target.root)


def at_code(target: Target) -> Target:
    """Give the same change, with the code's folder as the root that paths start from."""
    return replace(target, root=target.code_root)


def named_from(root: Path, path: Path) -> str:
    """Name a path from the code's folder, even one that is in a store."""
    return Path(os.path.relpath(path, root)).as_posix()
