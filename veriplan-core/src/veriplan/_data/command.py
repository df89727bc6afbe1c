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
