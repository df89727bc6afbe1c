"""`veriplan export`: a plan as versioned data, and the way back."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from veriplan import Command
from veriplan.cli import add_target_options
from veriplan_ir._options import add_folder_option


def _arguments(parser: ArgumentParser) -> None:
    add_target_options(parser)
    advice = "the folder to write to; with several changes, each gets a folder in it"
    add_folder_option(parser, advice, required=True)


def _run(args: Namespace) -> int:
    from veriplan_ir._export.run import run  # noqa: PLC0415

    return run(args)


EXPORT = Command(
    name="export",
    help="write the plan as ir.yaml, and its claims as consistency.smt2",
    run=_run,
    arguments=_arguments,
    example="veriplan export add-login -o build\nveriplan check build/ir.yaml",
)
