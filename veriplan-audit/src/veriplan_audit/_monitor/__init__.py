"""`veriplan monitor`: judging the claims on the work as it happens."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from veriplan import Command
from veriplan.cli import add_format_option, add_target_options


def _arguments(parser: ArgumentParser) -> None:
    add_target_options(parser)
    parser.add_argument(
        "--events",
        metavar="FILE",
        help='JSON lines of "task", "status" and "time"; - for stdin (default: the evidence log)',
    )
    add_format_option(parser)
    parser.add_argument(
        "--run-actions", action="store_true", help="run the requirements' on-violation commands"
    )


def _run(args: Namespace) -> int:
    from veriplan_audit._monitor.command import run  # noqa: PLC0415

    return run(args)


MONITOR = Command(
    "monitor",
    "judge the claims on a stream of task events, or on the evidence log",
    _run,
    _arguments,
    "veriplan monitor\norchestrator | veriplan monitor rollout --events - --format json",
)
