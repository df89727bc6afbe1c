"""OpenSpec's layout: projects, schemas, deltas and `init`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from veriplan import Command, Grounding, hookimpl

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Callable, Generator, Sequence

    from veriplan import Change, Layout, Plan, Requirement, Rule, Statement


@hookimpl
def veriplan_layouts() -> Layout:
    from veriplan_plans.openspec.layout import OpenSpec  # noqa: PLC0415

    return OpenSpec("OpenSpec", "openspec/changes/*")


@hookimpl
def veriplan_rules() -> list[Rule]:
    from veriplan_plans.openspec import across, archive, config, inherited  # noqa: PLC0415

    return [
        across.CHANGE_OVERLAP,
        across.DANGLING_DELTA,
        across.SCENARIO_DROPPED,
        across.BAD_RENAME,
        archive.ARCHIVE_REFUSED,
        archive.AWAITS_CHANGE,
        config.IGNORED_CONFIG,
        inherited.INHERITED_CLAIM,
    ]


@hookimpl(wrapper=True)
def veriplan_ground(
    plan: Plan,
    statement: Statement,
    requirement: Requirement | None,
    neighbours: Callable[[str], Sequence[Change]],
) -> Generator[None, object, object]:
    grounding = yield
    if not (
        requirement and requirement.operation == "MODIFIED" and isinstance(grounding, Grounding)
    ):
        return grounding
    from veriplan_plans.openspec.inherited import refuse_inherited  # noqa: PLC0415

    return refuse_inherited(plan, requirement, statement, grounding, neighbours)


@hookimpl
def veriplan_commands() -> Command:
    return Command(
        name="init",
        help="set up a project (--adopt), or teach OpenSpec's prompts to write claims",
        run=_run,
        arguments=_arguments,
        example="veriplan init --adopt\nveriplan init --agent\nveriplan init app --dry-run",
        group="every day",
    )


def _arguments(parser: ArgumentParser) -> None:
    place = parser.add_mutually_exclusive_group()
    around = "the project (default: the one around here)"
    place.add_argument("dir", nargs="?", type=Path, metavar="DIR", help=around)
    place.add_argument("--project-root", type=Path, metavar="DIR", help="the same as DIR")
    parser.add_argument("--dry-run", action="store_true", help="show the diff, and write nothing")
    advice = "set up an existing project: a profile, a baseline of today's faults, its test command"
    parser.add_argument("--adopt", action="store_true", help=advice)
    parser.set_defaults(adopted=[])  # An extension may add a function from a root to settings.
    parser.add_argument(
        "--agent", action="store_true", help="also install a coding agent's skills and hooks"
    )


def _run(args: Namespace) -> int:
    from veriplan_plans.openspec.init import run  # noqa: PLC0415

    return run(args)
