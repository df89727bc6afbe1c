"""`veriplan coverage`."""

from __future__ import annotations

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

from veriplan._cli.options import (
    add_format_option,
    add_junit_option,
    add_output_option,
    add_target_options,
    chosen_targets,
)
from veriplan._cli.streams import stdout_style, write_output
from veriplan._data.command import Command
from veriplan._data.report import Style
from veriplan._engine.api import linked_report
from veriplan._engine.project import Project
from veriplan.layout import absolute, standing_specs
from veriplan_plans.openspec.config import follow_store
from veriplan_trace._evidence import only_root


def _percentage(text: str) -> Fraction:
    with suppress(ValueError):
        if 0 <= (number := float(text.removesuffix("%"))) <= 100:
            return Fraction(str(number))
    raise ArgumentTypeError(f"`{text}` is not a number from 0 to 100")


def _arguments(parser: ArgumentParser) -> None:
    add_target_options(parser)
    add_junit_option(parser)
    add = parser.add_argument
    add("--fail-under", type=_percentage, metavar="N", help="exit 1 if less than N percent hold")
    add_format_option(parser)
    add_output_option(parser)
    parser.set_defaults(format=None)  # So that the suffix of -o can choose.


def _run(args: Namespace) -> int:
    from veriplan_trace._coverage import Coverage  # noqa: PLC0415
    from veriplan_trace._coverage_text import coverage_text  # noqa: PLC0415

    targets = chosen_targets(args)
    root = only_root(targets, args.targets)
    places = {follow_store(absolute(Path(place))) for place in args.targets} or {root}
    if not args.change and places & {root, root / "openspec"} and (root / "openspec").is_dir():
        targets.append(standing_specs(root))
    project = Project(root, {"profile": "lax"}, args.plugins)
    coverage = Coverage(
        linked_report(project, targets, args.junit, ask_plugins=True), args.fail_under
    )
    suffix = args.output.suffix.lower() if args.output else ""
    if args.format == "json" or (args.format is None and suffix == ".json"):
        text = json.dumps(coverage.as_data()) + "\n"
    else:
        style = Style(verbose=True) if args.output else stdout_style(verbose=True)
        text = coverage_text(coverage, style)
    write_output(text, args.output)
    return coverage.exit_code


COVERAGE = Command(
    name="coverage",
    help="show each requirement and scenario with its tasks, verdict and tests",
    run=_run,
    arguments=_arguments,
    example="veriplan coverage\nveriplan coverage --junit reports/*.xml --fail-under 80",
)
