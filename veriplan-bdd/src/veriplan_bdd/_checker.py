"""From a claim to its verdict: each conjunct is about single runs, or else about branching."""

from __future__ import annotations

from functools import partial

from veriplan import Outcome
from veriplan.logic import (
    Always,
    And,
    Eventually,
    Every,
    Formula,
    Implies,
    Not,
    Or,
    Some,
    contains,
    is_propositional,
)
from veriplan.model import Meter, Model
from veriplan_bdd._branching import judge
from veriplan_bdd._diagrams import Work
from veriplan_bdd._linear import find_run
from veriplan_reductions.questions import all_hold, branching, conjuncts, outcome_of, subgoals


def check(model: Model, formula: Formula, meter: Meter) -> Outcome:
    work = Work(meter)
    return all_hold([partial(_conjunct, model, part, work) for part in conjuncts(formula)])


def _conjunct(model: Model, claim: Formula, work: Work) -> Outcome:
    path = claim.inner if isinstance(claim, (Every, Some)) else claim
    if not contains(path, Every, Some):
        return _linear(model, path, work, wanted=isinstance(claim, Some))
    if linear := _on_every_run(claim):
        return _linear(model, linear, work, wanted=False)
    question = branching(model, claim, work.meter)
    return question.outcome(*judge(question.shape, work))


def _linear(model: Model, path: Formula, work: Work, *, wanted: bool) -> Outcome:
    goals = subgoals(model, path if wanted else Not(path), work.meter)
    runs = (find_run(model, goal, work) for goal in goals)
    return outcome_of(next(filter(None, runs), None), wanted=wanted)


def _on_every_run(formula: Formula) -> Formula | None:
    """Find the LTL formula that says the same as one like `AG(p -> AF q)`, if there is one.

    "On every run" passes through `AG`, through "and", and through "or" with a formula about the
    present state. It does not pass through `AF`, or through "or" between two futures.
    """
    match formula:
        case _ if is_propositional(formula):
            return formula
        case Every(Eventually(inner)) if is_propositional(inner):
            return Eventually(inner)
        case Every(Always(inner)):
            linear = _on_every_run(inner)
            return linear and Always(linear)
        case Implies(left, right) if is_propositional(left):
            linear = _on_every_run(right)
            return linear and Implies(left, linear)
        case And(parts) | Or(parts):
            futures = sum(not is_propositional(part) for part in parts)
            found = tuple(filter(None, map(_on_every_run, parts)))
            if len(found) == len(parts) and (isinstance(formula, And) or futures == 1):
                return type(formula)(found)
    return None
