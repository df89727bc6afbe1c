"""The option that `export` and `scaffold` share."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path


def add_folder_option(parser: ArgumentParser, advice: str, *, required: bool = False) -> None:
    """Add `-o DIR`."""
    parser.add_argument(
        "-o", "--output", type=_folder, required=required, metavar="DIR", help=advice
    )


def _folder(written: str) -> Path:
    if written == "-":
        raise ArgumentTypeError("several files cannot go to standard output, so name a folder")
    return Path(written)
