"""Tests as evidence: JUnit files, stored results and their commands."""

# ruff: noqa: PLC0415

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from veriplan import Command, Extension, cli, hookimpl
from veriplan_trace.settings import SECTION

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from veriplan import Change, Project, Report, Rule, Section, StoredResults, Tracer


@hookimpl
def veriplan_tracer(project: Project) -> Tracer:
    from veriplan_trace._tracer import ProjectTracer

    return ProjectTracer(project)


@hookimpl
def veriplan_save_results(report: Report) -> None:
    from veriplan_trace._results import save_results

    save_results(report.changes)


@hookimpl
def veriplan_stored_results(change: Change) -> StoredResults:
    from veriplan_trace._results import stored_results

    return stored_results(change)


@hookimpl
def veriplan_rules() -> Iterable[Rule]:
    from veriplan_trace._catalog import RULES
    from veriplan_trace._junit.rules import AMBIGUOUS, INCOMPLETE, UNLINKED
    from veriplan_trace.links._rules import RULES as OF_LINKS

    return (*RULES, *OF_LINKS, AMBIGUOUS, INCOMPLETE, UNLINKED)


@hookimpl
def veriplan_settings() -> Section:
    return SECTION


@hookimpl
def veriplan_extensions() -> Extension:
    return Extension("init", _around_init)


def _around_init(args: Namespace, proceed: Callable[[Namespace], int]) -> int:
    """Give `init --adopt` the project's test command."""

    def tests(root: Path) -> dict[str, object]:
        from veriplan.layout import standing_specs
        from veriplan_trace.runners import guess_runner
        from veriplan_trace.suite import Suite

        runner = guess_runner(Suite(standing_specs(root).code_root, args.plugins))
        return {SECTION.name: runner._asdict()} if runner else {}

    args.adopted = [*args.adopted, tests]
    return proceed(args)


@hookimpl(tryfirst=True)
def veriplan_commands() -> Iterator[Command]:
    yield Command(
        name="status",
        help="show what needs attention, and what to run next",
        run=_run_status,
        arguments=_report_options,
        rests_on=(),
        example="veriplan status\nveriplan status add-login\nveriplan status -o status.html",
        group="every day",
    )
    yield Command(
        name="coverage",
        help="show each requirement and scenario with its tasks, verdict and tests",
        run=_run,
        arguments=_coverage_options,
        example="veriplan coverage\nveriplan coverage --junit reports/*.xml --fail-under 80",
        group="every day",
    )
    yield Command(
        name="link",
        help="link requirements to the tests that a project already has",
        run=_run_link,
        arguments=_link_options,
        rests_on=(),
        example="veriplan link\nveriplan link --suggest auth --format json\n"
        'veriplan link "auth::Log in" tests/test_auth.py::test_log_in',
        group="every day",
    )
    yield Command(
        name="challenge",
        help="put faults into the code, and see whether each requirement's tests notice",
        run=_run_challenge,
        arguments=_challenge_options,
        rests_on=(),
        example="veriplan challenge\nveriplan challenge auth --thorough\n"
        "veriplan challenge --report reports/mutation/mutation.json --junit junit.xml",
        group="prove the work",
    )


def _run_challenge(args: Namespace) -> int:
    from veriplan_trace.challenge.command import run

    return run(args)


def _challenge_options(parser: ArgumentParser) -> None:
    cli.add_target_options(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--thorough", action="store_true", help="try every fault, even after one is caught")
    add("--report", type=Path, metavar="FILE", help="run nothing, and read Stryker's JSON report")
    cli.add_junit_option(parser)
    cli.add_cache_option(parser)
    cli.add_format_option(parser)
    cli.add_output_option(parser)


def _run_link(args: Namespace) -> int:
    from veriplan_trace._link import run

    return run(args)


def _link_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "targets",
        nargs="*",
        default=[],
        metavar="TARGET",
        help="a change, capability or requirement to review; or `capability::Title` and then the "
        "tests to link to it: FILE::GROUP::NAME, FILE:LINE, a group or a file",
    )
    add("--scenario", default="", metavar="TITLE", help="link to this scenario of the requirement")
    add(
        "--change", action="append", default=[], metavar="NAME", help="only the change of this name"
    )
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--remove", action="store_true", help="take out these links, or all of the requirement's")
    mode("--confirm", action="store_true", help="say that its links fit its wording of today")
    mode("--manual", metavar="REASON", help="record why no test can check the requirement")
    mode("--suggest", action="store_true", help="rank tests for each requirement with no link")
    mode("--accept", metavar="FILE", help="take a coding agent's answers; - is standard input")
    formats = ("text", "json", "markdown")
    add("--format", choices=formats, help="of suggestions; markdown is a batch for a coding agent")
    add("--top", type=_count, default=5, metavar="N", help="suggest so many tests (default: 5)")
    add("--batch", type=_count, default=1, metavar="N", help="which batch of the Markdown to give")
    cli.add_output_option(parser)
    parser.set_defaults(late_targets=True)


def _count(text: str) -> int:
    from argparse import ArgumentTypeError

    if not (text.isdecimal() and int(text) > 0):
        raise ArgumentTypeError(f"`{text}` is not a number from 1 up")
    return int(text)


def _run(args: Namespace) -> int:
    from veriplan_trace.coverage.command import run

    return run(args)


def _run_status(args: Namespace) -> int:
    from veriplan_trace.status.command import run

    return run(args)


def _report_options(parser: ArgumentParser) -> None:
    cli.add_target_options(parser)
    cli.add_junit_option(parser)
    add = parser.add_argument
    add("--baseline", type=Path, metavar="FILE", help="compare the evidence with this record")
    formats = ("text", "json", "markdown", "html")
    add("--format", choices=formats, help="default: what the suffix of -o stands for, or else text")
    add("-v", "--verbose", action="store_true", help="leave nothing out")
    cli.add_output_option(parser)


def _coverage_options(parser: ArgumentParser) -> None:
    _report_options(parser)
    add = parser.add_argument
    add("--write-baseline", type=Path, metavar="FILE", help="record what has evidence today")
    add("--fail-under", type=_percentage, metavar="N", help="exit 1 if less than N percent hold")
    advice = "exit 1 unless all that rest on tests are challenged"
    add("--require-challenged", action="store_true", help=advice)


def _percentage(text: str) -> float:
    from argparse import ArgumentTypeError

    with suppress(ValueError):
        if 0 <= (number := float(text.removesuffix("%"))) <= 100:
            return number
    raise ArgumentTypeError(f"`{text}` is not a number from 0 to 100")
