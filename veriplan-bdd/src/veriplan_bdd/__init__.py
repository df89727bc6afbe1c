"""The symbolic model checker: sets of states as decision diagrams, and outcomes as a circuit."""

from __future__ import annotations

from veriplan import Budget, Checker, Claim, Outcome, hookimpl
from veriplan.model import Meter, Model


@hookimpl
def veriplan_checker() -> Checker:
    return Checker("bdd", takes_over=True)


@hookimpl
def veriplan_model_check(model: Model, claim: Claim, budget: Budget) -> Outcome | None:
    if claim.formula is None:
        return None
    from veriplan_bdd._checker import check  # noqa: PLC0415

    return check(model, claim.formula, Meter(budget))


@hookimpl
def veriplan_settings() -> None:
    """This plugin has no settings, so a section of its name is refused."""
