"""Diagrams of a plan, and reports for people and CI."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from veriplan import Command, Report, Style, hookimpl
from veriplan.cli import add_output_option, add_profile_options, add_target_options

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

_RENDERERS = {
    "html": "_html",
    "sarif": "_ci.sarif",
    "github": "_ci.github",
    "markdown": "_ci.comment",
}


@hookimpl
def veriplan_formats() -> list[str]:
    return list(_RENDERERS)


@hookimpl
def veriplan_report(report: Report, format: str, style: Style) -> str | None:  # noqa: A002
    if format not in _RENDERERS:
        return None
    from veriplan_viz._sharing import shareable  # noqa: PLC0415

    text: str = import_module(f"{__name__}.{_RENDERERS[format]}").render(shareable(report), style)
    return text


@hookimpl
def veriplan_commands() -> list[Command]:
    example = "veriplan visualize rollout -o plan.md\nveriplan visualize rollout --focus T2.1"
    summary = "draw a plan's tasks and claims"
    return [
        Command(
            "visualize", summary, _run, _arguments, example, rests_on=(), group="share and connect"
        )
    ]


def _arguments(parser: ArgumentParser) -> None:
    add_target_options(parser)
    parser.add_argument(
        "--format",
        choices=("mermaid", "dot", "markdown", "html"),
        help="default: what the suffix of -o stands for, or else mermaid",
    )
    add_output_option(parser)
    parser.add_argument("--focus", metavar="TASK", help="draw only this task and its neighbours")
    add_profile_options(parser)


def _run(args: Namespace) -> int:
    from veriplan_viz._diagram.command import run  # noqa: PLC0415

    return run(args)


@hookimpl
def veriplan_settings() -> None:
    """This plugin has no settings, so a section of its name is refused."""
