"""The in-process model checker: a breadth-first search of each claim's reduced model."""

from __future__ import annotations

from veriplan import Budget, Checker, Claim, Outcome, hookimpl
from veriplan.model import Model


@hookimpl
def veriplan_checker() -> Checker:
    return Checker("bfs", aliases=("spin-rs",), default=True)


@hookimpl
def veriplan_model_check(model: Model, claim: Claim, budget: Budget) -> Outcome | None:
    if claim.formula is None:
        return None
    from veriplan_bfs._checker import check  # noqa: PLC0415

    return check(model, claim.formula, budget)


@hookimpl
def veriplan_settings() -> None:
    """This plugin has no settings, so a section of its name is refused."""
