"""The process's surroundings: its streams and variables."""

from __future__ import annotations

import io
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from veriplan._data.report import Style
from veriplan._files.writer import write_file
from veriplan._report.terminal import printable

_USUAL_WIDTH = 80


def is_set(variable: str) -> bool:
    return os.environ.get(variable, "").strip().lower() not in ("", "0", "false", "no")


def in_pre_commit(flag: bool) -> bool:
    return flag or is_set("PRE_COMMIT")


def complain(message: str, *advice: str) -> None:
    with suppress(OSError):
        lines = map(printable, (f"veriplan: {message}", *(f"  {line}" for line in advice)))
        print(*lines, sep="\n", file=sys.stderr)


def terminal_width(stream: TextIO) -> int | None:
    """Measure the terminal behind a stream; None for a pipe or a file."""
    if not stream.isatty() or os.environ.get("TERM") == "dumb":
        return None
    with suppress(OSError, ValueError):
        return os.get_terminal_size(stream.fileno()).columns or _USUAL_WIDTH
    return _USUAL_WIDTH


def stdout_style(*, verbose: bool) -> Style:
    width = terminal_width(sys.stdout)
    return Style(verbose, colour=bool(width) and not os.environ.get("NO_COLOR"), width=width)


def write_output(text: str, path: Path | None) -> None:
    """Write output as UTF-8. With no path, or `-`, write to standard output.

    Raise `InputError` for a file that this command has read, or one that is part of a plan.
    """
    if path is None or str(path) == "-":
        # Reports other than text are UTF-8 by their own rules, whatever the locale says.
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
        sys.stdout.write(text)
        return
    write_file(path, text.encode(errors="replace"))
