"""`veriplan consistency`. Every command imports this module, so it holds only the options."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from veriplan import Command
from veriplan.cli import add_cache_option, add_format_option, add_target_options


def _arguments(parser: ArgumentParser) -> None:
    add_target_options(parser)
    add_cache_option(parser)
    add_format_option(parser)


def _run(args: Namespace) -> int:
    from veriplan_ir._consistency.run import run  # noqa: PLC0415

    return run(args)


CONSISTENCY = Command(
    name="consistency",
    help="say whether any plan could meet all the requirements together",
    run=_run,
    arguments=_arguments,
    rests_on=(),  # Its answer is then null, and lists what was not read.
    example="veriplan consistency\nveriplan consistency rollout --format json",
)
