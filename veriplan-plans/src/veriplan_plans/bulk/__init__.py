"""For a project with many plans: `check` against a baseline, and `check --all` on all cores."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from veriplan import Extension, hookimpl


@hookimpl(trylast=True)
def veriplan_extensions() -> Extension:
    return Extension("check", _around_check, _arguments)


@hookimpl
def veriplan_settings() -> None:
    """This plugin has no settings, so a section of its name is refused."""


def _arguments(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--baseline", type=Path, metavar="FILE", help="set aside the findings in this file")
    add("--write-baseline", type=Path, metavar="FILE", help="record today's findings as known")


def _around_check(args: Namespace, proceed: Callable[[Namespace], int]) -> int:
    if args.baseline or args.write_baseline:
        from veriplan_plans.bulk.baseline import against_baseline  # noqa: PLC0415

        args.revise = against_baseline
    if args.all:
        from veriplan_plans.bulk.parallel import on_all_cores  # noqa: PLC0415

        args.report_of = on_all_cores
    return proceed(args)
