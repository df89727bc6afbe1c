"""Running `veriplan optimize` on files."""

from __future__ import annotations

import json
from argparse import Namespace
from dataclasses import replace

from veriplan import InputError, Plugins, Verifier, as_written, edit_files
from veriplan.cli import chosen_targets, chosen_verifiers, complain, write_output
from veriplan.wording import project_names
from veriplan_plans.text_edits import original_bytes, patch, rewritten
from veriplan_sim._optimize.report import SCHEMA_VERSION, as_data, as_text, in_project
from veriplan_sim._optimize.search import Search

_MAX_TASKS = 20_000
"""The order is held as a bit for each pair of tasks."""


def run(args: Namespace) -> int:
    """Exit 2 if a change cannot be read or written, or has a blocker. It stops no other."""
    show = as_data if args.format == "json" else as_text
    projects = project_names(each.root for each in chosen_targets(args))
    code, changes, reports = 0, 0, []
    for verifier in chosen_verifiers(args):
        changes += 1
        project = projects.get(verifier.plan.change.root)
        try:
            search = _search(verifier, args.plugins)
            diff = _edit(search, write=args.write)
        except InputError as error:
            place = in_project(str(error.location or verifier.plan.name), project)
            complain(f"{place}: {error.message}", error.fix)
            code = 2
            continue
        if search.first.report.blocked:
            code = 2
        reports.append(show(search, diff, project, written=args.write and bool(diff)))
    if args.format == "json":
        several = {"schema_version": SCHEMA_VERSION, "changes": reports}
        data = reports[0] if reports and changes == 1 else several
        write_output(json.dumps(data, indent=2) + "\n", None)
    elif changes:
        write_output("\n".join(map(str, reports)), None)
    else:
        complain("there is no active change to optimize")
    return code


def _search(verifier: Verifier, plugins: Plugins) -> Search:
    plan = verifier.plan
    verifier.require()
    if plan.change.errors:
        raise plan.change.errors[0]
    if len(plan.tasks) > _MAX_TASKS:
        message = f"optimize takes at most {_MAX_TASKS:,} tasks"
        raise InputError(message, "Split the change.", plan.tasks[_MAX_TASKS].location)
    # Under these settings, what blocks is what hides a task, an order or a claim.
    settings = replace(verifier.settings, profile="lax", severity={}, compare=False)
    return Search(plan.change, lambda change: Verifier(change, settings, plugins))


def _edit(search: Search, *, write: bool) -> str:
    """Give the diff of the files, and with `write` make it so."""
    change = search.first.plan.change
    if change.root is None:
        return ""
    edited = {path for proposal in search.proposals for path in proposal.edits}
    documents = [each for each in change.task_files if each.path in edited]
    old = {each.path: original_bytes(change.root, each) for each in documents}
    new = dict(old)
    for proposal in search.proposals:
        for path, edits in proposal.edits.items():
            new[path] = rewritten(new[path], edits)
    if write:
        edit_files(change.root, {path: (old[path], new[path]) for path in old})
    return "".join(patch(path, as_written(old[path]), as_written(new[path])) for path in old)
