"""From a claim to the few small searches that decide it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from veriplan._data.claim import Outcome, Step
from veriplan.logic import (
    Always,
    And,
    Compare,
    Eventually,
    Every,
    Formula,
    Not,
    Or,
    Some,
    all_of,
    contains,
    names_in,
    tasks_in,
)
from veriplan.model._expand import expand, normal
from veriplan.model._meter import GaveUpError, Meter
from veriplan.model._model import Model
from veriplan.model._shape import Case, Question, Shape, exact_question, question
from veriplan.model._wide import wide_cases

_NARROW = 4
"""A search over this many tasks is instant."""
_MOST_CASES = 256


@dataclass(frozen=True, slots=True)
class Obligation:
    """One conjunct of a claim."""

    wanted: bool
    """If True, it holds when some question has a run. If False, when none has."""
    questions: Iterator[Question]


def obligations(model: Model, formula: Formula, meter: Meter) -> list[Obligation] | None:
    """Reduce a claim to searches for a run; None if it is not about single runs."""
    found = []
    for part in conjuncts(formula):
        path = part.inner if isinstance(part, (Every, Some)) else part
        if contains(path, Every, Some):
            return None
        wanted = isinstance(part, Some)
        found.append(Obligation(wanted, _questions(model, path if wanted else Not(path), meter)))
    return found


def decide(
    model: Model, formula: Formula, search: Callable[[Shape], Sequence[Step] | None], meter: Meter
) -> Outcome | None:
    """Decide a claim with a function that finds a run of a shape that meets its goal.

    `search` returns the run's steps, or None if there is none; it may raise `GaveUpError`.
    The result is None for a claim that does not reduce to such searches.
    """
    parts = obligations(model, formula, meter)
    if parts is None:
        return None
    outcome, doubt = Outcome("holds"), None
    for part in parts:
        try:
            run = _first_run(part.questions, search)
        except GaveUpError as error:
            doubt = doubt or error.outcome
            continue
        if run and not part.wanted:
            return Outcome("violated", steps=run[0], failures=run[1])
        if part.wanted and not run:
            return Outcome("violated")
        if run and len(parts) == 1:
            outcome = Outcome("holds", steps=run[0], failures=run[1])
    return doubt or outcome


def branching(model: Model, formula: Formula, meter: Meter) -> Question:
    """Reduce a CTL claim to the whole cone of its tasks, with the claim itself as the goal.

    The named tasks alone will not do. CTL can see when a failure in the cone closes a door.
    """
    goal = normal(expand(model, formula), meter)
    return exact_question(model, goal, model.cone(tasks_in(goal)), meter)


def _first_run(
    questions: Iterator[Question], search: Callable[[Shape], Sequence[Step] | None]
) -> tuple[tuple[Step, ...], frozenset[int]] | None:
    for each in questions:
        if (steps := search(each.shape)) is not None:
            return each.lift(steps)
    return None


def conjuncts(formula: Formula) -> list[Formula]:
    match formula:
        case And(parts):
            return [each for part in parts for each in conjuncts(part)]
        case Always(And(parts)):
            return [each for part in parts for each in conjuncts(Always(part))]
        case _:
            return [formula]


def _questions(model: Model, goal: Formula, meter: Meter) -> Iterator[Question]:
    for case in _cases(model, goal, meter):
        meter.check()
        if found := question(model, case, meter):
            yield found


def _cases(model: Model, goal: Formula, meter: Meter) -> Iterator[Case]:
    if contains(goal, Compare):
        yield from map(Case, _alternatives(normal(expand(model, goal), meter)))
        return
    width = sum(len(model.members(name)) for name in names_in(goal))

    def split() -> list[Formula]:
        whole = normal(expand(model, goal), meter)
        return [whole] if width <= 2 else _alternatives(whole)

    pieces = split() if width <= _MOST_CASES else None
    if pieces is None or (
        width > _NARROW and any(len(tasks_in(piece)) > _NARROW for piece in pieces)
    ):
        complete = yield from wide_cases(model, goal, meter)
        if complete:
            return
    yield from map(Case, split() if pieces is None else pieces)


def _alternatives(goal: Formula) -> list[Formula]:
    """Split a goal into smaller ones, such that a run meets it if and only if it meets one."""
    match goal:
        case Or(parts):
            return [each for part in parts for each in _alternatives(part)]
        case Eventually(inner):
            return [Eventually(each) for each in _alternatives(inner)]
        case And(parts):
            choices = [_alternatives(part) for part in parts]
            if prod(map(len, choices)) <= _MOST_CASES:
                return [all_of(choice) for choice in product(*choices)]
    return [goal]
