"""`veriplan optimize`: waits that others imply, or that nothing needs."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from veriplan import Command
from veriplan.cli import add_format_option, add_target_options


def _arguments(parser: ArgumentParser) -> None:
    add_target_options(parser)
    parser.add_argument("--write", action="store_true", help="make the edits in the task files")
    add_format_option(parser)


def _run(args: Namespace) -> int:
    from veriplan_sim._optimize.command import run  # noqa: PLC0415

    return run(args)


OPTIMIZE = Command(
    "optimize",
    "find waits that others imply, or that nothing needs",
    _run,
    _arguments,
    "veriplan optimize rollout\nveriplan optimize rollout --write",
    rests_on=(),  # It asks of each change in turn, so that one stops no other.
)
