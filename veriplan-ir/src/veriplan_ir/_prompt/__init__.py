"""`veriplan prompt`: a brief for a coding agent."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from veriplan import Command
from veriplan.cli import add_cache_option, add_output_option, add_target_options


def _arguments(parser: ArgumentParser) -> None:
    add_target_options(parser)
    parser.add_argument("--task", metavar="ID", help="only what this task or group needs")
    parser.add_argument(
        "--force", action="store_true", help="brief a faulty plan too, saying what is wrong"
    )
    templates = parser.add_mutually_exclusive_group()
    templates.add_argument("--template", type=Path, metavar="FILE", help="use this jinja2 template")
    templates.add_argument(
        "--show-template", action="store_true", help="print the built-in template, and stop"
    )
    add_output_option(parser)
    add_cache_option(parser)


def _run(args: Namespace) -> int:
    from veriplan_ir._prompt.run import run  # noqa: PLC0415

    return run(args)


PROMPT = Command(
    name="prompt",
    help="print a brief for a coding agent",
    run=_run,
    arguments=_arguments,
    rests_on=(),
    example="veriplan prompt rollout\nveriplan prompt rollout --task 1.2",
)
