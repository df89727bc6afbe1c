"""`veriplan seal`. This module only declares the command, so that loading it is cheap."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from veriplan import Command
from veriplan.cli import add_target_options

SEAL_FILE = "veriplan-seal.json"


def _arguments(parser: ArgumentParser) -> None:
    add_target_options(parser)
    parser.add_argument("--amend", action="store_true", help="accept a weaker contract")
    parser.add_argument("--reason", metavar="TEXT", help="why; every later audit shows it")


def _run(args: Namespace) -> int:
    from veriplan_audit._seal.run import run  # noqa: PLC0415

    return run(args)


SEAL = Command(
    "seal",
    "record the tasks, requirements and checks that the work is held to",
    _run,
    _arguments,
    'veriplan seal rollout\nveriplan seal rollout --amend --reason "the API was renamed"',
    rests_on=("task", "order"),  # And on claims, once it has said what was weakened.
)
