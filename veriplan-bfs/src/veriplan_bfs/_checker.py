"""From a claim to its verdict, or to a quick hand-over where a search would be slow."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from veriplan import Budget, Outcome
from veriplan.logic import Formula
from veriplan.model import GaveUpError, Meter, Model
from veriplan_bfs._branching import judge
from veriplan_bfs._linear import remembered_search
from veriplan_reductions.questions import Shape, branching, decide

_QUICK = 10_000
"""So many states take about as long as starting another checker."""


def check(model: Model, formula: Formula, budget: Budget) -> Outcome:
    if budget.hand_over:
        budget = replace(budget, max_states=min(budget.max_states, _QUICK))
    meter = Meter(budget)

    def admitted(shape: Shape) -> Shape:
        if budget.hand_over and shape.guards and _estimate(shape) > _QUICK:
            raise GaveUpError("it has too many states for a quick search")
        return shape

    if outcome := decide(model, formula, lambda it: remembered_search(admitted(it), meter), meter):
        return outcome
    try:
        question = branching(model, formula, meter)
        return question.outcome(*judge(admitted(question.shape), meter))
    except GaveUpError as error:
        return error.outcome


def _estimate(shape: Shape) -> int:
    """Guess at the states from the tasks that can be under way together, and the guarded ones.

    Tasks that wait for equally many have no order between them. Each can be pending, active or
    settled, and each guard can turn every later state into another.
    """
    widths = Counter(waits.bit_count() for waits in shape.waits).values()
    guarded = sum(map(bool, shape.guards))
    return int(sum(3**width for width in widths)) * (1 + guarded)
