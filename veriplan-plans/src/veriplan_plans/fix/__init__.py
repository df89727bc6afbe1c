"""Why a claim is violated, and the edits that fix it."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from veriplan import Extension, hookimpl

if TYPE_CHECKING:
    from veriplan import Claim, Fixer
    from veriplan.model import Model


@hookimpl(trylast=True)
def veriplan_fixer(
    model: Model, claims: Callable[[], Sequence[Claim]], holds: Callable[[Model, Claim], bool]
) -> Fixer:
    from veriplan_plans.fix.fixer import EditFixer  # noqa: PLC0415

    return EditFixer(model, claims, holds)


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
