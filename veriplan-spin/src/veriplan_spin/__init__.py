"""SPIN as a model checker, and `veriplan promela`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from veriplan import Budget, Checker, Claim, Command, Outcome, hookimpl
from veriplan.cli import add_output_option, add_target_options
from veriplan_spin._installation import missing, versions

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from veriplan.model import Model


@hookimpl
def veriplan_checker() -> Checker:
    return Checker("spin", missing=missing(), versions=versions)


@hookimpl
def veriplan_prepare(model: Model, claims: Sequence[Claim], budget: Budget) -> None:
    from veriplan_spin._checker import prepare  # noqa: PLC0415

    prepare(model, [claim.formula for claim in claims if claim.formula], budget)


@hookimpl
def veriplan_model_check(model: Model, claim: Claim, budget: Budget) -> Outcome | None:
    from veriplan_spin._checker import check  # noqa: PLC0415

    return check(model, claim.formula, budget) if claim.formula else None


@hookimpl
def veriplan_commands() -> Iterator[Command]:
    yield Command(
        name="promela",
        help="print a change's whole model and its claims, to run in SPIN by hand",
        run=_run,
        arguments=_arguments,
        example="veriplan promela add-login -o plan.pml",
        group="share and connect",
    )


def _arguments(parser: ArgumentParser) -> None:
    add_target_options(parser)
    add_output_option(parser)


def _run(args: Namespace) -> int:
    from veriplan_spin._command import run  # noqa: PLC0415

    return run(args)


@hookimpl
def veriplan_settings() -> None:
    """This plugin has no settings, so a section of its name is refused."""
