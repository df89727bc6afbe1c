"""The language server: `veriplan lsp --stdio`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from veriplan import Command, hookimpl

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


@hookimpl
def veriplan_commands() -> Iterator[Command]:
    yield Command(
        name="lsp",
        help="serve an editor with diagnostics, completion and fixes",
        run=_serve,
        arguments=_arguments,
        example="veriplan lsp --stdio",
        group="share and connect",
    )


def _arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--stdio", action="store_true", help="talk over standard input and output (the default)"
    )


def _serve(_: Namespace) -> int:
    from veriplan_lsp._server import serve  # noqa: PLC0415

    return serve()


@hookimpl
def veriplan_settings() -> None:
    """This plugin has no settings, so a section of its name is refused."""
