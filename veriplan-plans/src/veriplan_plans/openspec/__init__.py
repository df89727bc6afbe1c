"""OpenSpec's layout: projects, schemas, deltas and `init`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from veriplan import hookimpl

if TYPE_CHECKING:
    from veriplan import Command, Layout, Rule


@hookimpl
def veriplan_layouts() -> Layout:
    from veriplan_plans.openspec.layout import OpenSpec  # noqa: PLC0415

    return OpenSpec("OpenSpec", "openspec/changes/*")


@hookimpl
def veriplan_rules() -> list[Rule]:
    from veriplan_plans.openspec import across, config, drafts  # noqa: PLC0415

    return [
        across.CHANGE_OVERLAP,
        across.DANGLING_DELTA,
        across.SCENARIO_DROPPED,
        across.BAD_RENAME,
        drafts.DRAFT,
        config.IGNORED_CONFIG,
    ]


@hookimpl
def veriplan_commands() -> Command:
    from veriplan_plans.openspec.init.command import INIT  # noqa: PLC0415

    return INIT
