"""`veriplan doctor`. This is imported on every start."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from veriplan import Command
from veriplan.cli import add_format_option, add_target_options


def _arguments(parser: ArgumentParser) -> None:
    add_target_options(parser)
    add_format_option(parser)


def _run(args: Namespace) -> int:
    from veriplan_audit._doctor.run import run  # noqa: PLC0415

    return run(args)


DOCTOR = Command(
    name="doctor",
    help="check the set-up: plugins, optional tools, config, key, plans, seals and logs",
    run=_run,
    arguments=_arguments,
    example="veriplan doctor\nveriplan doctor rollout --format json",
)
