"""The built-in commands."""

from __future__ import annotations

from veriplan._cli.check import CHECK, TARGETS
from veriplan._cli.explain import EXPLAIN
from veriplan._cli.plugins import PLUGINS
from veriplan._data.command import Command, Extension
from veriplan.hookspecs import hookimpl


@hookimpl(tryfirst=True)
def veriplan_commands() -> list[Command]:
    return [CHECK, EXPLAIN, PLUGINS]


@hookimpl(trylast=True)
def veriplan_extensions() -> list[Extension]:
    return [TARGETS]
