"""The output folder of `export` and `scaffold`."""

from __future__ import annotations

import os
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from veriplan import InputError
from veriplan.cli import write_output


def add_folder_option(parser: ArgumentParser, advice: str, *, required: bool = False) -> None:
    """Add `-o DIR`."""
    parser.add_argument(
        "-o", "--output", type=_folder, required=required, metavar="DIR", help=advice
    )


def require_folder(path: Path) -> None:
    """Refuse a path that is no folder and cannot be made one."""
    nearest = next((each for each in (path, *path.parents) if os.path.lexists(each)), None)
    if nearest and not os.path.isdir(nearest):
        raise InputError(f"{nearest} is not a folder", "Give -o a folder, to hold the files.")


def write_in_folder(text: str, path: Path) -> None:
    """Write a file whose name is not the user's to choose."""
    try:
        write_output(text, path)
    except InputError as error:
        raise InputError(error.message, "Give -o another folder.") from error


def _folder(written: str) -> Path:
    if written == "-":
        raise ArgumentTypeError("several files cannot go to standard output, so name a folder")
    return Path(written)
