"""The options of each command. Every run imports these, so the rest is imported when it is used."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from importlib import import_module

from veriplan import Command
from veriplan.cli import add_format_option, add_output_option, add_target_options


def _optimize_options(parser: ArgumentParser) -> None:
    add_target_options(parser)
    parser.add_argument("--write", action="store_true", help="make the edits in the task files")
    add_format_option(parser)


def _simulate_options(parser: ArgumentParser) -> None:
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
    add("--each-failure", action="store_true", help="a row for each task: what follows if it fails")
    add("--history", action="store_true", help="take odds and durations from the evidence log")
    add("--runs", type=int, metavar="N", help="sample this many runs from the odds and durations")
    add("--seed", type=int, metavar="S", help="the seed of the sample (default: 0)")
    add("--success", metavar="ODDS", help="the odds of a task that gives none (default: 100%%)")
    add(
        "--goal",
        metavar="EXPR",
        help="a formula about the final state (default: the happy path succeeds)",
    )
    add("--format", choices=("text", "json", "mermaid"), help="default: by -o's suffix, or text")
    add_output_option(parser)


def _diff_options(parser: ArgumentParser) -> None:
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
    add("--by-id", action="store_true", help="match tasks by id, whatever their texts say")
    add_format_option(parser)


def _runner(package: str) -> Callable[[Namespace], int]:
    return lambda args: import_module(f"veriplan_sim.{package}.command").run(args)


COMMANDS = (
    Command(
        "optimize",
        "find waits that others imply, or that nothing needs",
        _runner("_optimize"),
        _optimize_options,
        "veriplan optimize rollout\nveriplan optimize rollout --write",
        rests_on=(),
        group="improve a plan",  # It asks of each change in turn, so that one stops no other.
    ),
    Command(
        "simulate",
        "play one run of a plan, or sample its odds and duration",
        _runner("_simulate"),
        _simulate_options,
        "veriplan simulate rollout --fail 1.2\n"
        "veriplan simulate rollout --each-failure\n"
        "veriplan simulate rollout --runs 100000 --success 95%",
        rests_on=("task", "order"),
        group="improve a plan",
    ),
    Command(
        "diff",
        "say whether two versions of a plan allow the same runs",
        _runner("_diff"),
        _diff_options,
        "veriplan diff old.md new.md\nveriplan diff rollout --against main",
        group="improve a plan",
    ),
)
