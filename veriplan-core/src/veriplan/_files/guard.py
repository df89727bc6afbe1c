"""What the writer knows of the command that is running: what it has read, and whom to ask."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from veriplan._data.source import InputError


@dataclass(frozen=True, slots=True)
class Guard:
    plan_files: Callable[[Path, Iterable[Path]], Iterable[Path]]
    """Lists the files of every plan in the projects around an output, and around other paths."""
    before_edit: Callable[[Path, Mapping[str, bytes]], None]
    inputs: set[str] = field(default_factory=set)


_running: list[Guard | None] = [None]


@contextmanager
def guarded(guard: Guard | None) -> Iterator[None]:
    """Take every file that is opened for reading meanwhile as an input, whoever opens it."""
    _listen()
    _running.append(guard)
    try:
        yield
    finally:
        _running.pop()


@contextmanager
def not_inputs() -> Iterator[None]:
    """Read files that output may still replace, as when hashing all that a project holds."""
    with guarded(None):
        yield


@cache
def _listen() -> None:
    """Python tells of every `open`, so no command or library has to declare what it reads."""

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not (arguments[2] & os.O_WRONLY or isinstance(arguments[0], int)):
            protect(arguments[0])

    sys.addaudithook(hear)


def protect(path: str | os.PathLike[str]) -> None:
    """Keep output off a file for the rest of the command."""
    if guard := _running[-1]:
        with suppress(OSError):  # The current folder may be gone.
            guard.inputs.add(str(Path(os.fsdecode(path)).absolute()))


def announce(root: Path, contents: Mapping[str, bytes]) -> None:
    if guard := _running[-1]:
        guard.before_edit(root, contents)


def refuse_protected(path: Path, real: Path) -> None:
    """Compare files and not names, so that no link, `..` or change of case gets by."""
    guard = _running[-1]
    found = next(filter(os.path.exists, (path, real)), None)
    if not guard or (found and not found.is_file()):
        return

    def is_it(other: Path | str | int) -> bool:
        with suppress(OSError, ValueError):
            if found:
                return os.path.samestat(found.stat(), os.stat(other))
            return isinstance(other, Path) and os.path.realpath(other) == str(real)
        return False

    inputs = list(guard.inputs)
    with not_inputs():
        if any(map(is_it, guard.plan_files(real, [path, Path(), *map(Path, inputs)]))):
            raise InputError(f"{path} is part of the plan", "Choose another file.")
    if is_it(0) or any(map(is_it, inputs)):
        raise InputError(f"{path} is an input of this command", "Choose another file.")
