"""Why a claim is violated, the edits that fix it, and `renumber`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from veriplan import Command, Extension, hookimpl
from veriplan_plans.features.layout import REPAIRED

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
    add(
        "--fix-code",
        action="append",
        default=[],
        choices=REPAIRED,
        metavar="CODE",
        help=f"as --fix, and also fix every finding with this code: {' or '.join(REPAIRED)}",
    )
    add("--diff", action="store_true", help="show those fixes as a patch, and write nothing")


def _around_check(args: Namespace, proceed: Callable[[Namespace], int]) -> int:
    if not (args.fix or args.fix_code or args.diff):
        return proceed(args)
    from veriplan_plans.fix.safe import run  # noqa: PLC0415

    return run(args, proceed)


@hookimpl
def veriplan_commands() -> Command:
    return Command(
        name="renumber",
        help="number a change's tasks in order, and rewrite every mention of them",
        run=_renumber,
        arguments=_renumber_arguments,
        example="veriplan renumber rollout --diff\nveriplan renumber rollout --phases",
        group="improve a plan",
    )


def _renumber_arguments(parser: ArgumentParser) -> None:
    from veriplan.cli import add_target_options  # noqa: PLC0415

    add_target_options(parser)
    add = parser.add_argument
    add("--phases", action="store_true", help="number the headings in order too")
    add("--diff", action="store_true", help="show the edits as a patch, and write nothing")


def _renumber(args: Namespace) -> int:
    from veriplan_plans.fix.renumber import run  # noqa: PLC0415

    return run(args)
