"""Contracts on the formula evaluator and the step functions, which CrossHair checks."""

from support import verifier
from veriplan import Budget
from veriplan.logic import (
    SETTLED,
    STATUSES,
    Always,
    Atom,
    Eventually,
    Is,
    Next,
    Not,
    Release,
    Until,
    evaluate,
)
from veriplan.model import Meter
from veriplan_bfs._space import space_of
from veriplan_reductions.negation import normal
from veriplan_reductions.questions import branching

_P, _Q = Is(0, frozenset({"pending"})), Is(1, frozenset({"active"}))
_METER = Meter(Budget())
_NEGATIONS = [
    (each, normal(each, _METER, negate=True)) for each in (Until(_P, _Q), Always(Next(_P)))
]
_DUALS = [
    (Always(_P), Not(Eventually(Not(_P)))),
    (Release(_Q, _P), Not(Until(Not(_Q), Not(_P)))),
    (Next(_Q), Not(Next(Not(_Q)))),
]
_MODEL = verifier("## 1. Stage\n- [ ] 1.1 Try\n- [ ] 1.2 Use (needs: 1.1)").model
_SPACE = space_of(branching(_MODEL, Atom("failed", "1.2"), _METER).shape)


def _steps(flips):
    """Let each step flip the truth of `_P` or of `_Q`."""
    steps, active = [], [False, False]
    for flip in flips:
        task = 1 if flip else 0
        active[task] = not active[task]
        steps.append((task, "active" if active[task] else "pending"))
    return steps


def negation(flips: list[bool], ended: bool) -> bool:
    """A formula and its negation have opposite values, or on an unfinished run both have none.

    pre: len(flips) <= 3
    post: __return__
    """
    steps = _steps(flips)
    allowed = [[True, False], [False, True]] + ([] if ended else [[None, None]])
    return all(
        [evaluate(each, steps, ended=ended) for each in pair] in allowed for pair in _NEGATIONS
    )


def duality(flips: list[bool], ended: bool) -> bool:
    """`G` is the dual of `F`, `R` of `U`, and `X` of itself.

    pre: len(flips) <= 3
    post: __return__
    """
    steps = _steps(flips)
    return all(
        evaluate(one, steps, ended=ended) == evaluate(other, steps, ended=ended)
        for one, other in _DUALS
    )


def settled_tasks_stay(first: int, second: int) -> bool:
    """In any state, reachable or not, neither the model nor the search moves a settled task.

    pre: 0 <= first < 5 and 0 <= second < 5
    post: __return__
    """
    state = [next(each for at, each in enumerate(STATUSES) if at == n) for n in (first, second)]
    packed = sum(_SPACE.mask(task, [status]) for task, status in enumerate(state))
    steps = [*_MODEL.steps(state), *(_SPACE.step(packed, to) for to in _SPACE.successors(packed))]
    return all(state[task] not in SETTLED for task, _ in steps)
