"""From a claim to the few small models whose search decides it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import product
from math import prod

from veriplan import Outcome, Step
from veriplan.logic import (
    Always,
    And,
    Compare,
    Eventually,
    Every,
    Formula,
    Holds,
    Is,
    Next,
    Not,
    Or,
    Some,
    Status,
    all_of,
    contains,
    names_in,
    tasks_in,
    transform,
    walk,
)
from veriplan.model import GaveUpError, Guard, Meter, Model, expand, postorder
from veriplan_reductions._twins import Twins, find_twins, with_dropped
from veriplan_reductions.negation import normal
from veriplan_reductions.outcomes import Endings, endings
from veriplan_reductions.values import without_races
from veriplan_reductions.wide import Subgoal, wide_subgoals

_MOST_LISTED = 6
"""Past this many tasks, the ways to end are too many to list, so the cone is kept instead."""
_MOST_TASKS = 20_000

Path = tuple[tuple[Step, ...], frozenset[int]]
"""Steps of the plan, and the failures that they rest on."""


@dataclass(frozen=True, slots=True)
class Shape:
    """A model of some tasks, numbered from 0, and a goal to look for in it.

    Either `endings` or `guards` says which tasks run; with neither, that is left open. A shape says
    nothing of the plan that it came from, so equal shapes have equal answers.
    """

    goal: Formula
    """Over `Is` leaves, and with `guards` also `Holds`. It has no `Not`, `Implies` or `Iff`."""
    waits: tuple[int, ...]
    """For each task, a bit set of the tasks that must settle before it moves."""
    endings: tuple[tuple[Status, ...], ...] = ()
    """If not empty, the ways in which the tasks may end. A step must leave one of them possible."""
    guards: tuple[tuple[Guard, ...], ...] = ()
    """If not empty, the guards that each task must pass to run."""

    def fallible(self) -> set[int]:
        """Find the tasks whose status `failed` the goal or a guard can tell from `succeeded`."""
        asked = [(leaf.task, leaf.statuses) for leaf in walk(self.goal) if isinstance(leaf, Is)]
        asked += (
            (task, guard.statuses)
            for guards in self.guards
            for guard in guards
            for task in guard.tasks
        )
        return {task for task, ends in asked if ("failed" in ends) != ("succeeded" in ends)}


@dataclass(frozen=True, slots=True)
class Question:
    """A shape, and what its runs mean for the plan."""

    shape: Shape
    tasks: tuple[int, ...]
    """The position in the plan of each task of the shape."""
    _model: Model
    _subgoal: Subgoal
    _endings: Endings = field(default_factory=dict)
    _twins: Sequence[Twins] = ()

    def outcome(self, true: bool, steps: Sequence[Step] | None) -> Outcome:
        """Give the verdict on a CTL goal, with the run of the shape that shows it, if any."""
        run, failures = (None, frozenset[int]()) if steps is None else self.lift(steps)
        return Outcome("holds" if true else "violated", steps=run, failures=failures)

    def lift(self, steps: Sequence[Step]) -> Path:
        """Turn a run of the shape into steps of the plan, and the failures that they rest on."""
        fitting = (
            failures
            for ending, failures in self._endings.items()
            if all(
                ending[task] != "skipped" if status == "active" else ending[task] == status
                for task, status in steps
            )
        )
        placed = [Step(self.tasks[task], status) for task, status in steps]
        whole = list(with_dropped(placed, self._twins))
        own = frozenset(task for task, status in whole if status == "failed")
        failures = min(fitting, key=len, default=own)
        return (*self._subgoal.opening(self._model, failures), *whole), failures


def question(model: Model, subgoal: Subgoal, meter: Meter) -> Question | None:
    """Keep the named tasks, the order among them, and the outcomes that they can have together."""
    tasks = tasks_in(subgoal.goal)
    if contains(subgoal.goal, Next):  # It counts steps, so no task is invisible to it.
        return exact_question(model, subgoal.goal, model.leaves, meter)
    if len(tasks) > _MOST_LISTED or contains(subgoal.goal, Holds):
        return exact_question(model, subgoal.goal, model.cone(tasks), meter)
    possible = endings(model, tasks, subgoal.given, meter)
    if not possible:
        return None
    slots = {task: slot for slot, task in enumerate(tasks)}
    shape = Shape(_renamed(subgoal.goal, slots), waits_among(model, slots), tuple(sorted(possible)))
    return Question(shape, tasks, model, subgoal, possible)


def timing_shape(model: Model, goal: Formula) -> tuple[Shape, Sequence[int]]:
    """Keep the tasks that a linear goal sees and their order, but nothing of their outcomes."""
    tasks = sorted(model.leaves if contains(goal, Next) else tasks_in(goal))
    slots = _slots(tasks)
    return Shape(_renamed(goal, slots), waits_among(model, slots)), tasks


def branching(model: Model, formula: Formula, meter: Meter) -> Question:
    """Reduce a CTL claim to the whole cone of its tasks, with the claim itself as the goal.

    The named tasks alone will not do. CTL can see when a failure in the cone rules a future out.
    """
    goal = _goal(model, formula, meter)
    return exact_question(model, goal, model.cone(tasks_in(goal)), meter)


def exact_question(model: Model, goal: Formula, tasks: Sequence[int], meter: Meter) -> Question:
    """Keep some tasks, which must include their own cone, with their guards and their order."""
    slots = _slots(sorted(tasks))
    waits, named = waits_among(model, slots), set(slots if contains(goal, Next) else tasks_in(goal))
    if twins := list(find_twins(model, list(slots), waits, named)):
        slots = _slots(sorted(set(slots).difference(*(each.dropped for each in twins))))
        waits = waits_among(model, slots)

    @cache
    def renamed(guard: Guard) -> Guard:
        meter.check()
        return replace(guard, tasks=tuple(slots[each] for each in guard.tasks if each in slots))

    guards = tuple(tuple(map(renamed, model.guards[task])) for task in slots)
    shape = Shape(_renamed(goal, slots), waits, guards=guards)
    return Question(shape, tuple(slots), model, Subgoal(goal), _twins=twins)


def _slots(tasks: Sequence[int]) -> dict[int, int]:
    if len(tasks) > _MOST_TASKS:
        raise GaveUpError(f"it depends on {len(tasks):,} tasks, past the limit of {_MOST_TASKS:,}")
    return {task: slot for slot, task in enumerate(tasks)}


def _goal(model: Model, formula: Formula, meter: Meter) -> Formula:
    return normal(without_races(expand(model, formula)), meter)


def _renamed(goal: Formula, slots: dict[int, int]) -> Formula:
    def renamed(leaf: Formula) -> Formula:
        if isinstance(leaf, Holds):
            old = leaf.register
            writes = tuple((slots[task], value) for task, value in old.writes)
            at = None if old.at is None else slots[old.at]
            return Holds(replace(old, writes=writes, at=at), leaf.values)
        return Is(slots[leaf.task], leaf.statuses) if isinstance(leaf, Is) else leaf

    return transform(goal, renamed)


def waits_among(model: Model, slots: dict[int, int]) -> tuple[int, ...]:
    """Give each task a bit set of the slots of those that precede it."""
    if len(slots) ** 2 <= len(model.waits):
        return tuple(
            sum(1 << slot for other, slot in slots.items() if model.precedes(other, task))
            for task in slots
        )
    before: dict[int, int] = {}
    for node in postorder(slots, model.waits.__getitem__, set()):
        before[node] = 0
        for each in model.waits[node]:
            before[node] |= before[each] | (1 << slots[each] if each in slots else 0)
    return tuple(before[task] for task in slots)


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
    return all_hold([partial(_searched, part, search) for part in parts])


def _searched(part: Obligation, search: Callable[[Shape], Sequence[Step] | None]) -> Outcome:
    runs = (it.lift(steps) for it in part.questions if (steps := search(it.shape)) is not None)
    return outcome_of(next(runs, None), wanted=part.wanted)


def outcome_of(run: Path | None, *, wanted: bool) -> Outcome:
    """Judge a conjunct by the run that was found for it, if any."""
    steps, failures = run or (None, frozenset[int]())
    return Outcome("holds" if bool(run) == wanted else "violated", steps=steps, failures=failures)


def all_hold(parts: Sequence[Callable[[], Outcome]]) -> Outcome:
    """Decide each conjunct of a claim. One that is violated settles it, whatever gave up before."""
    outcome, doubt = Outcome("holds"), None
    for part in parts:
        try:
            found = part()
        except GaveUpError as error:
            doubt = doubt or error.outcome
            continue
        if found.verdict == "violated" or len(parts) == 1:
            return found
    return doubt or outcome


def conjuncts(formula: Formula) -> list[Formula]:
    match formula:
        case And(parts):
            return [each for part in parts for each in conjuncts(part)]
        case Always(And(parts)):
            return [each for part in parts for each in conjuncts(Always(part))]
        case _:
            return [formula]


def _questions(model: Model, goal: Formula, meter: Meter) -> Iterator[Question]:
    for subgoal in subgoals(model, goal, meter):
        meter.check()
        if found := question(model, subgoal, meter):
            yield found


def subgoals(model: Model, goal: Formula, meter: Meter) -> Iterator[Subgoal]:
    """Yield small goals, such that some run meets the goal if and only if some run meets one."""
    if contains(goal, Compare):
        yield from map(Subgoal, _alternatives(_goal(model, goal, meter)))
        return
    width = sum(len(model.members(name)) for name in names_in(goal))

    def split() -> list[Formula]:
        whole = normal(expand(model, goal), meter)
        return [whole] if width <= 2 else _alternatives(whole)

    pieces = split() if width <= _MOST_CASES else None
    if pieces is None or (
        width > _NARROW and any(len(tasks_in(piece)) > _NARROW for piece in pieces)
    ):
        complete = yield from wide_subgoals(model, goal, meter)
        if complete:
            return
    yield from map(Subgoal, split() if pieces is None else pieces)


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
