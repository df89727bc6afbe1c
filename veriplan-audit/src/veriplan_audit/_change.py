"""The one change that a command is about."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path

from veriplan import InputError, Project, Target, Verifier, find_root
from veriplan.cli import chosen_targets, name_one
from veriplan.wording import listing, project_names

_UNSOUND = (
    "unreadable-input",
    "unclosed-block",
    "cycle",
    "unknown-task",
    "ambiguous-task",
    "nested-marker",
    "duplicate-task-id",
    "plugin-failed",
)


def one_change(args: Namespace) -> tuple[Target, Verifier]:
    """Open the change under the lax profile. Raise `InputError` if its order cannot be known."""
    targets = chosen_targets(args)
    if len(targets) != 1:
        fix = name_one(targets) if targets else "Make one with `openspec new change NAME`."
        message = f"this needs one change, and there are {len(targets)}"
        if projects := project_names(target.root for target in targets):
            message += f", in the projects {listing(list(projects.values()))}"
        raise InputError(message, fix)
    (target,) = targets
    if target.standing or not target.folder.is_dir():
        raise InputError("this needs a change's folder", "Give the name of a change.")
    choices = {"profile": "lax", "cache": False}  # The worker could have written the cache.
    verifier = Project(target.root, choices, args.plugins).verifier(target)
    if errors := verifier.plan.change.errors:
        raise errors[0]
    for finding in verifier.findings:
        if finding.code in _UNSOUND:
            raise InputError(finding.message, finding.fix or "", finding.location)
    return target, verifier


def given_roots(args: Namespace) -> list[Path]:
    """Find the projects of the command's targets, even those that have no change."""
    places = filter(os.path.exists, args.targets or ["."])
    return [root for place in places if (root := find_root(Path(place)))]


def project_name(args: Namespace, target: Target) -> str | None:
    """Name a change's project, if the command was given several."""
    return project_names([*given_roots(args), target.root]).get(target.root)
