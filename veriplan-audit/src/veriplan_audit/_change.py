"""The one change that a command is about."""

from __future__ import annotations

from argparse import Namespace

from veriplan import InputError, Project, Target, Verifier
from veriplan.cli import chosen_targets
from veriplan.wording import listing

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
        names = listing([target.folder.name for target in targets], "or")
        fix = f"Name one: {names}." if targets else "Make one with `openspec new change NAME`."
        raise InputError(f"this needs one change, and there are {len(targets)}", fix)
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
