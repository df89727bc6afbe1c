"""Gathering the diagnoses, and printing them."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from veriplan import InputError, Project, Target, find_root, find_targets, printable
from veriplan.cli import chosen_targets, write_output
from veriplan.layout import default_layout
from veriplan.wording import project_names
from veriplan_audit._change import given_roots
from veriplan_audit._doctor.diagnosis import Diagnosis, fault
from veriplan_audit._doctor.project import config, plans, records
from veriplan_audit._doctor.tools import installation

FORMAT_VERSION = 1
_MARKS = {"ok": "✓", "absent": "·", "warning": "!", "problem": "✗"}


def run(args: Namespace) -> int:
    found = list(dict.fromkeys(_examine(args)))
    problems = sum(each.status == "problem" for each in found)
    if args.format == "json":
        checks = [asdict(each) for each in found]
        data = {"format_version": FORMAT_VERSION, "ok": not problems, "checks": checks}
        write_output(json.dumps(data, indent=2) + "\n", None)
    else:
        print(*map(printable, _lines(found)), sep="\n")
        print(f"\nProblems: {problems or 'none'}")
    return 2 if problems else 0


def _examine(args: Namespace) -> Iterator[Diagnosis]:
    root = find_root(Path.cwd())
    targets = chosen_targets(args) if root or args.targets or args.change else []
    roots = list(dict.fromkeys([*(target.root for target in targets), *given_roots(args)]))
    if not roots:
        yield from installation(args.plugins)
        yield Diagnosis("config", "absent", "no OpenSpec project here", _way_to_a_project())
        yield from records(Path.cwd(), None, [])
    names = project_names(roots)
    for root in roots:
        changes = [each for each in targets if each.root == root and not each.standing]
        for each in _project(args, root, changes):
            is_local = each.change or each.subject == "config"
            yield replace(each, project=names.get(root)) if is_local else each


def _way_to_a_project() -> str:
    try:
        find_targets([], Path.cwd())
    except InputError as error:  # It names the projects below a monorepo's top.
        return error.fix
    return f"Run `{start}`." if (start := default_layout().start) else "Write a plan."


def _project(args: Namespace, root: Path, changes: Sequence[Target]) -> Iterator[Diagnosis]:
    project = None
    try:
        project = Project(root, {"cache": False}, args.plugins)
    except InputError as error:
        yield from installation(args.plugins)
        yield fault("config", error)
    else:
        yield from installation(args.plugins.without(project.settings.disable))
        yield from config(project)
        yield from plans(project, changes)
    yield from records(root, project, changes)


def _lines(found: Sequence[Diagnosis]) -> Iterator[str]:
    width = max(len(each.subject) for each in found)
    for each in found:
        place = "".join(f"{name}: " for name in (each.project, each.change) if name)
        yield f"{_MARKS[each.status]} {each.subject:{width}}  {place}{each.message}"
        yield from (" " * (width + 4) + line for line in (each.fix or "").splitlines())
