"""The in-process model checker: a breadth-first search of each claim's reduced model."""

from __future__ import annotations

from veriplan import Budget, Checker, Claim, Outcome, hookimpl
from veriplan.model import GaveUpError, Meter, Model


@hookimpl
def veriplan_checker() -> Checker:
    return Checker("bfs", aliases=("spin-rs",), default=True)


@hookimpl
def veriplan_model_check(model: Model, claim: Claim, budget: Budget) -> Outcome | None:
    if claim.formula is None:
        return None
    from veriplan_bfs._branching import branching, judge  # noqa: PLC0415
    from veriplan_bfs._linear import remembered_search  # noqa: PLC0415
    from veriplan_reductions.questions import decide  # noqa: PLC0415

    meter = Meter(budget)
    if outcome := decide(model, claim.formula, lambda each: remembered_search(each, meter), meter):
        return outcome
    try:
        question = branching(model, claim.formula, meter)
        true, steps = judge(question.shape, meter)
    except GaveUpError as error:
        return error.outcome
    run, failures = (None, frozenset[int]()) if steps is None else question.lift(steps)
    return Outcome("holds" if true else "violated", steps=run, failures=failures)


@hookimpl
def veriplan_settings() -> None:
    """This plugin has no settings, so a section of its name is refused."""
