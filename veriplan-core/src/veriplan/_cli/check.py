"""`veriplan check`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from veriplan._cli.checking import checked, whole_projects
from veriplan._cli.options import (
    add_cache_option,
    add_junit_option,
    add_output_option,
    add_profile_options,
    add_target_options,
)
from veriplan._cli.streams import complain, stdout_style, write_output
from veriplan._data.command import Command, Extension
from veriplan._data.names import counted, listing
from veriplan._data.report import Report, Style
from veriplan._data.settings import STAGES
from veriplan._data.source import InputError
from veriplan._engine.api import render
from veriplan.layout import everything_in, projects_below


def _arguments(parser: ArgumentParser) -> None:
    add_target_options(parser)
    add_profile_options(parser)
    add_junit_option(parser)
    add_output_option(parser)
    add_cache_option(parser)
    add = parser.add_argument
    add("--all", action="store_true", help="archived changes and standing specs too, on all cores")
    baseline = parser.add_mutually_exclusive_group().add_argument
    baseline("--baseline", type=Path, metavar="FILE", help="set aside the findings in this file")
    baseline("--write-baseline", type=Path, metavar="FILE", help="record today's findings as known")
    add("--phase", dest="stage", choices=STAGES, help="stop after this stage")
    add("--format", help="text (the default), json, html, sarif, github, markdown, or a plugin's")
    add("-v", "--verbose", action="store_true", help="list every task, requirement and finding")
    add("--stdin", action="store_true", help="read tasks and requirements as one text")
    add("--checker", metavar="NAME", help="the model checker; `veriplan plugins` lists them")
    add(
        "--compare",
        action="store_true",
        help="ask every installed checker; exit 2 unless they agree",
    )
    add("--require-tests", action="store_true", default=None, help="exit 1 on `needs-test`")
    # An extension may choose the changes, and give the text and the exit code for a report.
    parser.set_defaults(touched=None, text_of=None, code_of=None)


def _with_targets(args: Namespace, proceed: Callable[[Namespace], int]) -> int:
    """Choose the changes, unless an outer extension has put its choice in `args.touched`."""
    _format(args)  # Refuse an unknown one before any file is edited.
    if args.all and args.touched is None:
        args.touched = [each for root in whole_projects(args) for each in everything_in(root)]
    return proceed(args)


def _run(args: Namespace) -> int:
    chosen = _format(args)
    report, note = _against_baseline(args)
    style = Style(args.verbose) if args.output else stdout_style(verbose=args.verbose)
    text = args.text_of(report, style, args) if args.text_of and chosen == "text" else None
    if text is None:
        text = render(report, chosen, style, args.plugins)
    if note and chosen == "text":
        text += f"\n{note}\n"
    elif note:
        complain(note)
    write_output(text, args.output)
    if args.code_of:
        return int(args.code_of(report))
    if not (report.changes or args.targets) and (below := projects_below(Path.cwd())):
        complain(f"the projects below this folder were not checked: {below}", "Give their folders.")
    return report.exit_code


def _against_baseline(args: Namespace) -> tuple[Report, str]:
    """Check, and say what a baseline set aside. The saved results know of no baseline."""
    path = args.baseline or args.write_baseline
    if not path:
        return checked(args), ""
    from veriplan._engine.baseline import known_findings, set_aside  # noqa: PLC0415
    from veriplan._files.baseline import read_baseline, write_baseline  # noqa: PLC0415

    known = read_baseline(path) if args.baseline else None
    whole = checked(args)
    if known is None:
        known = known_findings(whole)
        write_baseline(path, known)
    report = set_aside(whole, known)
    count = counted(len(whole.findings) - len(report.findings), "known finding")
    return report, f"Baseline{'' if args.baseline else ' written'}: {count} set aside."


def _format(args: Namespace) -> str:
    formats = sorted(name for _, name in args.plugins.gather("veriplan_formats", str, []))
    suffix = args.output.suffix.lower().lstrip(".") if args.output else ""
    implied = "markdown" if suffix == "md" else suffix
    chosen: str = args.format or (implied if implied in formats else "text")
    if chosen not in formats:
        raise InputError(f"there is no format `{chosen}`", f"Choose {listing(formats, 'or')}.")
    return chosen


CHECK = Command(
    name="check",
    help="give every requirement a verdict",
    run=_run,
    arguments=_arguments,
    rests_on=(),
    example="veriplan check\nveriplan check add-login --lax -v\nveriplan check app --format json",
)
TARGETS = Extension("check", _with_targets)
