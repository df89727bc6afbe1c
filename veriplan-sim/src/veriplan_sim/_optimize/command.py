"""Running `veriplan optimize` on files."""

from __future__ import annotations

import json
from argparse import Namespace
from dataclasses import replace

from veriplan import InputError, Verifier
from veriplan.cli import chosen_verifiers, complain, patch, write_output
from veriplan.fixes import as_written, original_bytes, replace_files, rewritten
from veriplan_sim._optimize.report import as_data, as_text
from veriplan_sim._optimize.search import Search

_MAX_TASKS = 20_000
"""The order is held as a bit for each pair of tasks."""


def _search(verifier: Verifier, args: Namespace) -> Search:
    plan = verifier.plan
    if plan.change.errors:
        raise plan.change.errors[0]
    if plan.change.more_tasks:
        message = f"optimize edits one task file, and {plan.name} has several"
        raise InputError(message, "Put the tasks in one file, or edit their order by hand.")
    if len(plan.tasks) > _MAX_TASKS:
        message = f"optimize takes at most {_MAX_TASKS:,} tasks"
        raise InputError(message, "Split the change.", plan.tasks[_MAX_TASKS].location)
    # Under these settings, what blocks is what hides a task, an order or a claim.
    settings = replace(verifier.settings, profile="lax", severity={}, compare=False)
    return Search(plan.change, lambda change: Verifier(change, settings, args.plugins))


def _edit(search: Search, *, write: bool) -> str:
    """Give the diff of the file, and with `write` make it so."""
    change = search.first.plan.change
    if not (search.proposals and change.root and change.tasks):
        return ""
    old = new = original_bytes(change.root, change.tasks)
    for proposal in search.proposals:
        new = rewritten(new, proposal.edits)
    if write:
        replace_files(change.root, {change.tasks.path: new})
    return patch(change.tasks.path, as_written(old), as_written(new))


def run(args: Namespace) -> int:
    """Exit 2 if a change cannot be read or written, or has a blocker. It stops no other."""
    code, done = 0, []
    for verifier in chosen_verifiers(args):
        try:
            search = _search(verifier, args)
            diff = _edit(search, write=args.write)
        except InputError as error:
            complain(f"{error.location or verifier.plan.name}: {error.message}", error.fix)
            code = 2
            continue
        code = 2 if search.first.report.blocked else code
        show = as_data if args.format == "json" else as_text
        done.append(show(search, diff, written=args.write and bool(diff)))
    if args.format == "json":
        data = done[0] if len(done) == 1 else {"schema_version": 1, "changes": done}
        write_output(json.dumps(data, indent=2) + "\n", None)
    elif done or code:
        write_output("\n".join(map(str, done)), None)
    else:
        complain("there is no active change to optimize")
    return code
