"""OpenSpec's layout: projects, schemas, deltas and `init`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from veriplan.hookspecs import hookimpl

if TYPE_CHECKING:
    from veriplan import Command, Layout


@hookimpl
def veriplan_layouts() -> Layout:
    from veriplan_plans.openspec.layout import OpenSpec  # noqa: PLC0415

    return OpenSpec("OpenSpec", "openspec/changes/*")


@hookimpl
def veriplan_commands() -> Command:
    from veriplan_plans.openspec.init.command import INIT  # noqa: PLC0415

    return INIT


@hookimpl
def veriplan_settings() -> None:
    """This plugin has no settings, so a section of its name is refused."""
