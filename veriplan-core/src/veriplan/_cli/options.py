"""The options that commands share, so that a flag means the same everywhere."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from veriplan._data.finding import UNREAD_KINDS
from veriplan._data.settings import PROFILES
from veriplan._data.source import InputError
from veriplan._engine.api import verifiers
from veriplan._engine.verifier import Verifier
from veriplan.layout import Target, find_change, find_root, find_targets

_CHOICES = ("profile", "checker", "stage", "require_tests", "compare", "cache")
_PROFILE_HELP = {
    "strict": "every requirement must name tasks and say when (the default)",
    "moderate": "only warn of requirements that name no task",
    "lax": "accept any plan, and check the claims that it has",
}


def add_target_options(parser: ArgumentParser) -> None:
    """Add `TARGET...` and `--change`."""
    parser.add_argument(
        "targets",
        nargs="*",
        default=[],  # Without one, older Pythons call it required.
        metavar="TARGET",
        help="a change's name or folder, a file in one, or a project (default: all active changes)",
    )
    parser.add_argument(
        "--change", action="append", default=[], metavar="NAME", help="only the change of this name"
    )


def add_profile_options(parser: ArgumentParser) -> None:
    """Add `--strict`, `--moderate` and `--lax`."""
    group = parser.add_mutually_exclusive_group()
    for profile in PROFILES:
        group.add_argument(
            f"--{profile}",
            dest="profile",
            action="store_const",
            const=profile,
            help=_PROFILE_HELP[profile],
        )


def add_junit_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--junit",
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="JUnit XML files, whose linked tests count as evidence",
    )


def add_cache_option(parser: ArgumentParser) -> None:
    """Add `--no-cache`."""
    advice = "neither read nor write the answers kept in .veriplan/cache"
    parser.add_argument("--no-cache", dest="cache", action="store_false", default=None, help=advice)


def add_format_option(parser: ArgumentParser) -> None:
    """Add `--format text|json`."""
    advice = "text (the default), or json for programs"
    parser.add_argument("--format", choices=("text", "json"), default="text", help=advice)


def add_output_option(parser: ArgumentParser) -> None:
    """Add `-o FILE`, for `write_output`."""
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write to this file")


def chosen_settings(args: Namespace) -> dict[str, object]:
    return {key: getattr(args, key, None) for key in _CHOICES}


def chosen_targets(args: Namespace) -> list[Target]:
    """Find the changes that `TARGET...` and `--change` stand for."""
    touched: list[Target] | None = getattr(args, "touched", None)  # A commit hook's choice.
    if touched is not None:
        return touched
    cwd = Path.cwd()
    if not args.change:
        return find_targets(args.targets, cwd)
    places = args.targets or [cwd]
    roots = dict.fromkeys(find_root(cwd / place) for place in places if (cwd / place).exists())
    if not roots or None in roots:
        find_targets(args.targets, cwd)  # Its error says best what is wrong with the path.
        raise InputError("--change needs a project", "Give the project's folder.")
    projects = list(filter(None, roots))
    return [each for name in dict.fromkeys(args.change) for each in _changes_named(name, projects)]


def _changes_named(name: str, roots: list[Path]) -> list[Target]:
    """Of several projects, one that has the change is enough."""
    found, faults = [], []
    for root in roots:
        try:
            found.append(find_change(name, root))
        except InputError as error:
            if error.location:  # The folder could not be read, so it may have the change.
                raise
            faults.append(error)
    if not found:
        raise faults[0]
    return found


def chosen_verifiers(args: Namespace) -> Iterator[Verifier]:
    """Make a verifier for each change that the options stand for.

    Raise `InputError` at a change with unread text of a kind that the command `rests_on`.
    """
    kinds = getattr(args, "rests_on", UNREAD_KINDS)

    def whole(verifier: Verifier) -> Verifier:
        verifier.require(*kinds)
        return verifier

    found = verifiers(chosen_targets(args), chosen_settings(args), args.plugins)
    return map(whole, found) if kinds else found
