"""`veriplan simulate`: its options. The rest is imported when it runs."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from veriplan import Command
from veriplan.cli import add_output_option, add_target_options


def _arguments(parser: ArgumentParser) -> None:
    add_target_options(parser)
    add = parser.add_argument
    add(
        "--fail",
        action="extend",
        nargs="+",
        default=[],
        metavar="ID",
        help="these tasks or ranges fail",
    )
    add("--history", action="store_true", help="take odds and durations from the evidence log")
    add("--runs", type=int, metavar="N", help="sample this many runs from the odds and durations")
    add("--seed", type=int, metavar="S", help="the seed of the sample (default: 0)")
    add("--success", metavar="ODDS", help="the odds of a task that gives none (default: 100%%)")
    add(
        "--goal",
        metavar="EXPR",
        help="a formula about the final state (default: all but on-failure tasks succeed)",
    )
    add("--format", choices=("text", "json", "mermaid"), help="default: by -o's suffix, or text")
    add_output_option(parser)


def _run(args: Namespace) -> int:
    from veriplan_sim._simulate.command import run  # noqa: PLC0415

    return run(args)


SIMULATE = Command(
    "simulate",
    "play one run of a plan, or sample its odds and duration",
    _run,
    _arguments,
    "veriplan simulate rollout --fail 1.2\nveriplan simulate rollout --runs 100000 --success 95%",
    rests_on=("task", "order"),
)
