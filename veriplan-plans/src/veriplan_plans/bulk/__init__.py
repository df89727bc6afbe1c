"""For a project with many plans: `check --all`, on all cores, and `check --baseline`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from veriplan import Extension, InputError, Report, Section, find_root, find_targets, hookimpl
from veriplan.layout import everything_in


@hookimpl(trylast=True)
def veriplan_extensions() -> Extension:
    return Extension("check", _around_check, _arguments)


@hookimpl
def veriplan_settings() -> Section:
    return Section("baseline", str)


def _arguments(parser: ArgumentParser) -> None:
    advice = "archived changes and standing specs too, on all cores"
    parser.add_argument("--all", action="store_true", help=advice)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--baseline", type=Path, metavar="FILE", help="set aside the findings in this file")
    add("--write-baseline", type=Path, metavar="FILE", help="record today's findings as known")


def _around_check(args: Namespace, proceed: Callable[[Namespace], int]) -> int:
    if args.baseline or args.write_baseline:
        from veriplan_plans.bulk.baseline import against_baseline  # noqa: PLC0415

        args.revise = against_baseline
    else:
        args.revise = _by_settings
    if args.all:
        from veriplan_plans.bulk.parallel import on_all_cores  # noqa: PLC0415

        args.report_of = on_all_cores
        if args.touched is None:  # Else an outer extension has chosen the changes.
            args.touched = [each for root in whole_projects(args) for each in everything_in(root)]
    return proceed(args)


def _by_settings(check: Callable[[], Report], _: Namespace) -> tuple[Report, str]:
    report = check()
    if not any("baseline" in each.settings.sections for each in report.changes):
        return report, ""
    from veriplan_plans.bulk.baseline import against_configured  # noqa: PLC0415

    return against_configured(report)


def whole_projects(args: Namespace) -> list[Path]:
    """Find the projects that `--all` stands for."""
    places = [Path(each) for each in args.targets or ["."]]
    roots = dict.fromkeys(find_root(each) if each.exists() else None for each in places)
    if None in roots:
        find_targets(args.targets, Path.cwd())  # Its error names the projects of a monorepo.
    if args.change or None in roots:
        fix = "Run it in a project, or give a project's folder, with no --change."
        raise InputError("--all checks a whole project", fix)
    return list(filter(None, roots))
