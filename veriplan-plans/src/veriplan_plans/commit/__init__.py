"""The commit hook: `veriplan check --pre-commit`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from veriplan import Extension, hookimpl

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Callable, Sequence


@hookimpl
def veriplan_extensions() -> Extension:
    return Extension("check", _around_check, _arguments, _error_code)


@hookimpl
def veriplan_settings() -> None:
    """This plugin has no settings, so a section of its name is refused."""


def _arguments(parser: ArgumentParser) -> None:
    advice = "check what is staged, as a commit hook"
    parser.add_argument("--pre-commit", action="store_true", help=advice)
    # pre-commit appends its paths, though `args:` may hold a target and then a flag.
    parser.set_defaults(late_targets=True)


def _around_check(args: Namespace, proceed: Callable[[Namespace], int]) -> int:
    from veriplan.cli import complain  # noqa: PLC0415

    if not in_pre_commit(args.pre_commit):
        return proceed(args)
    if is_set("VERIPLAN_SKIP"):
        complain("skipped, as VERIPLAN_SKIP is set; nothing was checked")
        return 0
    from veriplan_plans.commit.hook import (  # noqa: PLC0415
        hook_code,
        hook_options,
        hook_text,
    )

    # An outer extension that edits the plans sets `on_disk`.
    with hook_options(args, on_disk="on_disk" in args) as options:
        options.text_of, options.code_of = hook_text, hook_code
        return proceed(options)


def is_set(variable: str) -> bool:
    return os.environ.get(variable, "").strip().lower() not in ("", "0", "false", "no")


def in_pre_commit(flag: bool) -> bool:
    return flag or is_set("PRE_COMMIT")


def _error_code(argv: Sequence[str]) -> int | None:
    """A commit hook exits 0 or 1, whatever goes wrong."""
    return 1 if in_pre_commit("--pre-commit" in argv) else None
