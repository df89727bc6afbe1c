"""The commands' options. Every start loads this, so their code is imported only when they run."""

from __future__ import annotations

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from veriplan import Command, InputError
from veriplan.cli import (
    add_cache_option,
    add_format_option,
    add_output_option,
    add_target_options,
)


def _add_folder_option(parser: ArgumentParser, advice: str, *, required: bool = False) -> None:
    """Add `-o DIR`."""
    parser.add_argument(
        "-o", "--output", type=_folder, required=required, metavar="DIR", help=advice
    )


def require_folder(path: Path) -> None:
    """Refuse a path that is no folder and cannot be made one."""
    nearest = next((each for each in (path, *path.parents) if os.path.lexists(each)), None)
    if nearest and not os.path.isdir(nearest):
        raise InputError(f"{nearest} is not a folder", "Give -o a folder, to hold the files.")


def _folder(written: str) -> Path:
    if written == "-":
        raise ArgumentTypeError("several files cannot go to standard output, so name a folder")
    return Path(written)


def _deferred(module: str) -> Callable[[Namespace], int]:
    return lambda args: import_module(f"{__package__}.{module}").run(args)


def _consistency_options(parser: ArgumentParser) -> None:
    add_target_options(parser)
    add_cache_option(parser)
    add_format_option(parser)


def _export_options(parser: ArgumentParser) -> None:
    add_target_options(parser)
    advice = "the folder to write to; with several changes, each gets a folder in it"
    _add_folder_option(parser, advice, required=True)


def _prompt_options(parser: ArgumentParser) -> None:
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


def _scaffold_options(parser: ArgumentParser) -> None:
    add_target_options(parser)
    _add_folder_option(parser, "the folder for the test files (default: tests/ in the project)")


COMMANDS = (
    Command(
        "consistency",
        "say whether any plan could meet all the requirements together",
        _deferred("_consistency.command"),
        _consistency_options,
        "veriplan consistency\nveriplan consistency rollout --format json",
        rests_on=(),
        group="improve a plan",  # Its answer is then null, and lists what was not read.
    ),
    Command(
        "export",
        "write the plan as ir.yaml, and its claims as consistency.smt2",
        _deferred("_export.command"),
        _export_options,
        "veriplan export add-login -o build\nveriplan check build/ir.yaml",
        group="share and connect",
    ),
    Command(
        "prompt",
        "print a brief for a coding agent",
        _deferred("_prompt.command"),
        _prompt_options,
        "veriplan prompt rollout\nveriplan prompt rollout --task 1.2",
        rests_on=(),
        group="share and connect",
    ),
    Command(
        "scaffold",
        "write a linked pytest stub for each scenario and constraint block that has no test",
        _deferred("_scaffold.command"),
        _scaffold_options,
        "veriplan scaffold\nveriplan scaffold add-retries -o tests/retries",
        rests_on=(),
        group="prove the work",
    ),
)
