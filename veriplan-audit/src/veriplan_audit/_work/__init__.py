"""`veriplan run` and `veriplan next`. Every command loads this module, so it stays light."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from veriplan import Command
from veriplan.cli import add_format_option, add_target_options


def _run_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("task", metavar="ID", help="the task's id, such as 1.2")
    add_target_options(parser)
    parser.add_argument(
        "--force",
        action="store_true",
        help="run it out of turn, or after three failures; the log records this",
    )


def _run(args: Namespace) -> int:
    from veriplan_audit._work.run import run  # noqa: PLC0415

    return run(args)


def _next_arguments(parser: ArgumentParser) -> None:
    add_target_options(parser)
    add_format_option(parser)


def _next(args: Namespace) -> int:
    from veriplan_audit._work.next import show_next  # noqa: PLC0415

    return show_next(args)


RUN = Command(
    "run",
    "run a task's checks, record the evidence, and tick it if they pass",
    _run,
    _run_arguments,
    "veriplan run 1.2\nveriplan run 1.2 --change rollout --force",
    rests_on=("task", "order"),
)
NEXT = Command(
    "next",
    "list the tasks that may start now",
    _next,
    _next_arguments,
    "veriplan next\nveriplan next rollout --format json",
    rests_on=("task", "order"),
)
