"""Checking what the options of `veriplan check` stand for, with a line of progress."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from veriplan._cli.options import (
    chosen_settings,
    chosen_targets,
    chosen_verifiers,
)
from veriplan._cli.progress import progress
from veriplan._data.limits import MAX_FILE_BYTES
from veriplan._data.report import ChangeReport, Report
from veriplan._data.source import InputError
from veriplan._engine.api import linked_report, only_root, single_text
from veriplan._engine.project import Project
from veriplan._engine.verifier import Verifier
from veriplan._files.text import decode
from veriplan.layout import (
    Target,
    find_root,
    find_targets,
)


def whole_projects(args: Namespace) -> list[Path]:
    """Find the projects that `--all` stands for."""
    places = [Path(each) for each in args.targets or ["."]]
    roots = dict.fromkeys(find_root(each) if each.exists() else None for each in places)
    if None in roots:
        find_targets(args.targets, Path.cwd())  # Its error names the projects of a monorepo.
    if args.stdin or args.change or None in roots:
        fix = "Run it in a project, or give a project's folder, with no --change or --stdin."
        raise InputError("--all checks a whole project", fix)
    return list(filter(None, roots))


def checked(args: Namespace) -> Report:
    """Check, and save the results in each project."""
    report = _report(args)
    for plugin in args.plugins.implementers("veriplan_save_results"):
        args.plugins.call(plugin, "veriplan_save_results", object, report=report)
    return report


def _report(args: Namespace) -> Report:
    if args.stdin:
        return _in_turn([_from_stdin(args)])
    if args.junit:
        targets = chosen_targets(args)
        project = Project(only_root(targets, args.targets), chosen_settings(args), args.plugins)
        with progress(lambda: "Checking, with the results of tests"):
            return linked_report(project, targets, args.junit)
    if args.all:
        return _on_all_cores(chosen_targets(args), args)
    return _in_turn(list(chosen_verifiers(args)))


def _on_all_cores(targets: Sequence[Target], args: Namespace) -> Report:
    from veriplan._engine.parallel import reports  # noqa: PLC0415

    done: dict[Target, ChangeReport] = {}
    with progress(lambda: f"Checked {len(done):,} of {len(targets):,}"):
        done.update(reports(targets, chosen_settings(args), args.plugins))
    return Report(tuple(done[target] for target in targets))


def _in_turn(verifiers: Sequence[Verifier]) -> Report:
    reports: list[ChangeReport] = []

    def status() -> str:
        at = min(len(reports), len(verifiers) - 1)
        position = f"[{at + 1}/{len(verifiers)}] " if len(verifiers) > 1 else ""
        return position + verifiers[at].status

    with progress(status):
        reports.extend(verifier.report() for verifier in verifiers)
    return Report(tuple(reports))


def _from_stdin(args: Namespace) -> Verifier:
    if args.targets or args.change:
        raise InputError("--stdin takes no target", "Give either the text or a change.")
    if args.junit:
        raise InputError("--junit needs a project", "Give a change in place of --stdin.")
    settings = Project(
        find_root(Path.cwd()) or Path.cwd(), chosen_settings(args), args.plugins
    ).settings
    settings = replace(
        settings,
        findings=tuple(
            it for it in settings.findings if it.location and it.location.file == settings.file
        ),
    )
    document = decode(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "<stdin>")
    return Verifier(single_text(document), settings, args.plugins)
