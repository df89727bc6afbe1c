"""`veriplan diff`. Every command imports this module, so it holds only the options."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from veriplan import Command
from veriplan.cli import add_format_option


def _arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "plans",
        nargs="*",
        metavar="PLAN",
        help="OLD and NEW: each a change, a project with one change, or a tasks file",
    )
    add(
        "--change", action="append", default=[], metavar="NAME", help="only the change of this name"
    )
    add("--against", metavar="GIT_REF", help="compare one plan with itself at this commit")
    add_format_option(parser)


def _run(args: Namespace) -> int:
    from veriplan_sim._diff.command import run  # noqa: PLC0415

    return run(args)


DIFF = Command(
    name="diff",
    help="say whether two versions of a plan allow the same runs",
    run=_run,
    arguments=_arguments,
    example="veriplan diff old.md new.md\nveriplan diff rollout --against main",
)
