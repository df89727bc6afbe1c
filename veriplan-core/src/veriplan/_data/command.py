"""A subcommand of `veriplan`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from veriplan._data.finding import UNREAD_KINDS, UnreadKind

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


@dataclass(frozen=True, slots=True)
class Command:
    name: str
    help: str
    run: Callable[[Namespace], int]
    """Returns the exit code. An `InputError` is printed, and exits 2."""
    arguments: Callable[[ArgumentParser], None] | None = None
    example: str = ""
    """Command lines, shown at the foot of `--help`."""
    rests_on: tuple[UnreadKind, ...] = UNREAD_KINDS
    """The kinds of unread text that could make its answer wrong. `chosen_verifiers` refuses a
    plan that has any. Give () if the answer itself reports them, as a `Report` does."""


@dataclass(frozen=True, slots=True)
class Extension:
    """Flags for another plugin's command, and code that runs around it."""

    command: str
    around: Callable[[Namespace, Callable[[Namespace], int]], int]
    """Gets the options and `proceed`, and returns the exit code. `proceed(args)` runs the later
    extensions and then `args.run`, which is the command unless an extension has replaced it."""
    arguments: Callable[[ArgumentParser], None] | None = None
