"""Gathering the diagnoses, and printing them."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from veriplan import InputError, Project, find_root, printable
from veriplan.cli import chosen_targets, write_output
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
    roots = [target.root for target in targets]
    if not targets:
        roots = [found for place in args.targets or ["."] if (found := find_root(Path(place)))]
    if not roots:
        yield from installation(args.plugins)
        yield Diagnosis("config", "absent", "no OpenSpec project here", "Run `openspec init`.")
        yield from records(Path.cwd(), None, [])
    for root in dict.fromkeys(roots):
        project = None
        changes = [each for each in targets if each.root == root and not each.standing]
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
        change = f"{each.change}: " if each.change else ""
        yield f"{_MARKS[each.status]} {each.subject:{width}}  {change}{each.message}"
        yield from (" " * (width + 4) + line for line in (each.fix or "").splitlines())
