"""`veriplan scaffold`: the tests that requirements are owed, as pytest files."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from veriplan import Command
from veriplan.cli import add_target_options
from veriplan_ir._options import add_folder_option


def _arguments(parser: ArgumentParser) -> None:
    add_target_options(parser)
    add_folder_option(parser, "the folder for the test files (default: tests/ in the project)")


def _run(args: Namespace) -> int:
    from veriplan_ir._scaffold.run import run  # noqa: PLC0415

    return run(args)


SCAFFOLD = Command(
    name="scaffold",
    help="write a linked pytest stub for each scenario and constraint block that has no test",
    run=_run,
    arguments=_arguments,
    rests_on=(),
    example="veriplan scaffold\nveriplan scaffold add-retries -o tests/retries",
)
