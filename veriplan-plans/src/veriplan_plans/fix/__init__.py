"""Why a claim is violated, and the edits that fix it."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator

from veriplan._data.command import Extension
from veriplan.hookspecs import hookimpl


@hookimpl(tryfirst=True)
def veriplan_extensions() -> Iterator[Extension]:
    yield Extension("check", _around_check, _arguments)


def _arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--fix", action="store_true", help="make the fixes that are certain, then check again")
    add("--diff", action="store_true", help="show those fixes as a patch, and write nothing")


def _around_check(args: Namespace, proceed: Callable[[Namespace], int]) -> int:
    if not (args.fix or args.diff):
        return proceed(args)
    from veriplan_plans.fix.command import run  # noqa: PLC0415

    return run(args, proceed)
