"""Tests as evidence: JUnit files, stored results and `veriplan coverage`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from veriplan import Command, hookimpl
from veriplan_trace.settings import SECTION

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from veriplan import Change, Project, Report, Rule, Section, StoredResults, Tracer


@hookimpl
def veriplan_tracer(project: Project) -> Tracer:
    from veriplan_trace._tracer import ProjectTracer  # noqa: PLC0415

    return ProjectTracer(project)


@hookimpl
def veriplan_save_results(report: Report) -> None:
    from veriplan_trace._results import save_results  # noqa: PLC0415

    save_results(report.changes)


@hookimpl
def veriplan_stored_results(change: Change) -> StoredResults:
    from veriplan_trace._results import stored_results  # noqa: PLC0415

    return stored_results(change)


@hookimpl
def veriplan_rules() -> Iterable[Rule]:
    from veriplan_trace._catalog import RULES  # noqa: PLC0415
    from veriplan_trace._junit.rules import INCOMPLETE, UNLINKED  # noqa: PLC0415

    return (*RULES, INCOMPLETE, UNLINKED)


@hookimpl
def veriplan_settings() -> Section:
    return SECTION


@hookimpl
def veriplan_commands() -> Iterator[Command]:
    yield Command(
        name="coverage",
        help="show each requirement and scenario with its tasks, verdict and tests",
        run=_run,
        arguments=_coverage_options,
        example="veriplan coverage\nveriplan coverage --junit reports/*.xml --fail-under 80",
    )


def _run(args: Namespace) -> int:
    from veriplan_trace._coverage import run  # noqa: PLC0415

    return run(args)


def _coverage_options(parser: ArgumentParser) -> None:
    from veriplan import cli  # noqa: PLC0415

    cli.add_target_options(parser)
    cli.add_junit_option(parser)
    add = parser.add_argument
    add("--fail-under", type=_percentage, metavar="N", help="exit 1 if less than N percent hold")
    cli.add_format_option(parser)
    cli.add_output_option(parser)
    parser.set_defaults(format=None)  # So that the suffix of -o can choose.


def _percentage(text: str) -> float:
    from argparse import ArgumentTypeError  # noqa: PLC0415

    with suppress(ValueError):
        if 0 <= (number := float(text.removesuffix("%"))) <= 100:
            return number
    raise ArgumentTypeError(f"`{text}` is not a number from 0 to 100")
