"""What plugins add beside the check: commands, flags, agents' files and records of tries."""

from __future__ import annotations

from collections.abc import Callable, Sequence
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
    group: str = "other"
    """Its heading in `veriplan --help`."""


@dataclass(frozen=True, slots=True)
class Extension:
    """Flags for another plugin's command, and code that runs around it."""

    command: str
    around: Callable[[Namespace, Callable[[Namespace], int]], int]
    """Gets the options and `proceed`, and returns the exit code. `proceed(args)` runs the later
    extensions and then `args.run`, which is the command unless an extension has replaced it."""
    arguments: Callable[[ArgumentParser], None] | None = None
    error_code: Callable[[Sequence[str]], int | None] | None = None
    """Gets the command line after an error, even one in its flags. It may give a code for 2."""


@dataclass(frozen=True, slots=True)
class AgentFile:
    path: str
    """Relative to the project, with forward slashes."""
    update: Callable[[str], str]
    """Maps the file's text, empty if there is none, to its new text; twice is the same as once.

    Raise `InputError` if the file must be left alone.
    """


@dataclass(frozen=True, slots=True)
class Citation:
    """A test file's mention of a requirement, in a plan format's own notation."""

    text: str
    """As written, such as `FR-014`."""
    line: int
    requirement: str
    """`capability::Title`."""
    certain: bool = True
    """If it may mean another requirement, it is only a suggestion."""


@dataclass(frozen=True, slots=True)
class Attempt:
    task: str
    """Its id."""
    succeeded: bool
    seconds: float
