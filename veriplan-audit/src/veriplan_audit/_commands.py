"""The commands' options. Every start loads this, so their code is imported only when they run."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from veriplan import Command
from veriplan.cli import add_cache_option, add_format_option, add_target_options


def _deferred(module: str, function: str = "run") -> Callable[[Namespace], int]:
    def run(args: Namespace) -> int:
        return int(getattr(import_module(f"{__package__}.{module}"), function)(args))

    return run


def _seal_options(parser: ArgumentParser) -> None:
    add_target_options(parser)
    parser.add_argument("--amend", action="store_true", help="accept a weaker contract")
    parser.add_argument("--reason", metavar="TEXT", help="why; every later audit shows it")


def _audit_options(parser: ArgumentParser) -> None:
    add_target_options(parser)
    add = parser.add_argument
    add("--since", metavar="REF", help="use no seal: judge the work since this commit by its tests")
    add("--challenge", action="store_true", help="with --since, put faults into the code too")
    add("--expect-seal", metavar="DIGEST", help="fail unless this approved seal is still in force")
    add_format_option(parser)
    add("--write-junit", type=Path, metavar="FILE", help="also write the results as JUnit XML")
    add_cache_option(parser)


def _run_options(parser: ArgumentParser) -> None:
    parser.add_argument("task", nargs="?", metavar="ID", help="the task's id, such as 1.2")
    add_target_options(parser)
    parser.add_argument("--all", action="store_true", help="run each task whose turn has come")
    parser.add_argument("--manual", action="store_true", help="sign off a `manual:` task")
    parser.add_argument("--by", metavar="NAME", help="who vouches for it; every audit shows this")
    parser.add_argument(
        "--force",
        action="store_true",
        help="run it out of turn, or after three failures; the log records this",
    )


def _monitor_options(parser: ArgumentParser) -> None:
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


def _stop_hook_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--since",
        nargs="?",
        const="",
        metavar="REF",
        help="also audit unsealed changes finished since REF (default: where the branch began)",
    )


def _target_and_format(parser: ArgumentParser) -> None:
    add_target_options(parser)
    add_format_option(parser)


COMMANDS = (
    Command(
        "seal",
        "record the tasks, requirements and checks that the work is held to",
        _deferred("_seal.command"),
        _seal_options,
        'veriplan seal rollout\nveriplan seal rollout --amend --reason "the API was renamed"',
        rests_on=("task", "order"),
        group="prove the work",  # And on claims, once it has said what was weakened.
    ),
    Command(
        "audit",
        "prove that a change is done: by its tests since a commit, or by its sealed checks",
        _deferred("_audit.command"),
        _audit_options,
        'veriplan audit --since main\nveriplan audit rollout --expect-seal "$DIGEST"',
        rests_on=(),
        group="prove the work",  # It reports unread text itself, in each of its formats.
    ),
    Command(
        "run",
        "run a task's checks, record the evidence, and tick it if they pass",
        _deferred("_work.run"),
        _run_options,
        'veriplan run 1.2\nveriplan run --all rollout\nveriplan run 2.1 --manual --by "$USER"',
        rests_on=("task", "order"),
        group="prove the work",
    ),
    Command(
        "next",
        "list the tasks that may start now",
        _deferred("_work.next"),
        _target_and_format,
        "veriplan next\nveriplan next rollout --format json",
        rests_on=("task", "order"),
        group="prove the work",
    ),
    Command(
        "monitor",
        "judge the claims on a stream of task events, or on the evidence log",
        _deferred("_monitor.command"),
        _monitor_options,
        "veriplan monitor\norchestrator | veriplan monitor rollout --events - --format json",
        group="prove the work",
    ),
    Command(
        "doctor",
        "check the set-up: plugins, optional tools, config, key, plans, seals and logs",
        _deferred("_doctor"),
        _target_and_format,
        "veriplan doctor\nveriplan doctor rollout --format json",
    ),
    Command(
        "stop-hook",
        "be a coding agent's Stop hook: audit the changes at hand, which runs their checks",
        _deferred("_stop_hook"),
        _stop_hook_options,
        example="echo '{}' | veriplan stop-hook",
        group="share and connect",
    ),
)
