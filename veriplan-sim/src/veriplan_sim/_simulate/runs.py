"""Playing runs, and judging each by the goal.

Runs are played a batch at a time, in arrays with one entry for each run.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from veriplan import InputError
from veriplan.logic import (
    MEANING,
    And,
    Formula,
    Holds,
    Iff,
    Implies,
    Is,
    Not,
    Or,
    Status,
    all_of,
    contains,
    tasks_in,
)
from veriplan.model import Guard, Model
from veriplan.state import Value
from veriplan_plans.sentences.conditions import read_formula
from veriplan_sim._simulate.inputs import Inputs

Flags = NDArray[np.bool_]
Seconds = NDArray[np.float64]

_CELLS = 1 << 22
"""Runs times nodes in one batch."""


def batch_size(nodes: int) -> int:
    return max(128, min(1 << 14, _CELLS // max(nodes, 1)))


class Outcomes:
    """How `tasks` end, given the runs in which each is `lucky`: it succeeds if it starts."""

    def __init__(
        self, model: Model, tasks: Iterable[int], size: int, lucky: Callable[[int], Flags]
    ) -> None:
        self.always: Flags = np.ones(size, np.bool_)
        self.ran: dict[int, Flags] = {}
        self.succeeded: dict[int, Flags] = {}
        self._passed: dict[Guard, Flags] = {}
        for task in tasks:
            ran = reduce(np.logical_and, map(self._passes, model.guards[task]), self.always)
            self.ran[task], self.succeeded[task] = ran, ran & lucky(task)

    def _passes(self, guard: Guard) -> Flags:
        if guard not in self._passed:
            some = reduce(
                np.logical_or, (self.ended(at, guard.statuses) for at in guard.tasks), ~self.always
            )
            self._passed[guard] = some if guard.wanted else ~some
        return self._passed[guard]

    def ended(self, task: int, statuses: frozenset[Status]) -> Flags:
        ran, succeeded = self.ran[task], self.succeeded[task]
        ways = {"succeeded": succeeded, "failed": ran ^ succeeded, "skipped": ~ran}
        return reduce(np.logical_or, (ways[way] for way in ways if way in statuses), ~self.always)


class Batch:
    """Whole runs, in which each task starts as soon as it can. A skipped task takes no time.

    `takes` gives the time of all the tries of a task that has a duration, should it run.
    """

    def __init__(
        self,
        inputs: Inputs,
        size: int,
        lucky: Callable[[int], Flags],
        takes: Callable[[int], Seconds | float],
    ) -> None:
        self._variables = inputs.model.variables
        self._model = inputs.model
        self.outcomes = Outcomes(inputs.model, inputs.tasks, size, lucky)
        self.finish: dict[int, Seconds] = {}
        zero = np.zeros(size)
        for node in inputs.nodes:
            waits = [self.finish[each] for each in inputs.model.waits[node]]
            end = reduce(np.maximum, waits) if waits else zero
            if node in inputs.takes:
                spent = takes(node)
                end = end + (spent * self.outcomes.ran[node] if self._model.guards[node] else spent)
            self.finish[node] = end
        awaited = {each for waits in inputs.model.waits for each in waits}
        self.duration: Seconds = reduce(
            np.maximum, (end for node, end in self.finish.items() if node not in awaited), zero
        )

    def final(
        self, name: str, at: int | None = None
    ) -> tuple[list[Value | None], NDArray[np.intp]]:
        """List a variable's values, and index each run's last, or its value as `at` started."""
        setters, size = self._variables.setters.get(name, {}), len(self.duration)
        values = [None, self._variables.first.get(name)]
        chosen, latest = np.ones(size, np.intp), np.zeros(size)
        waits = () if at is None else self._model.waits[at]
        start = reduce(np.maximum, (self.finish[each] for each in waits), np.zeros(size))
        in_time: np.ufunc = np.less_equal
        # Of two things that happen at one moment, the later in the plan's order comes second.
        for task in self._model.in_order(setters.keys() if at is None else {*setters, at}):
            if task == at:
                in_time = np.less
                continue
            wins = self.outcomes.succeeded[task] & (self.finish[task] >= latest)
            if at is not None:
                wins &= in_time(self.finish[task], start)
            chosen[wins], latest[wins] = len(values), self.finish[task][wins]
            values.append(setters[task])
        if at is not None:
            chosen[~self.outcomes.ran[at]] = 0
        return values, chosen


def decided_batch(inputs: Inputs, size: int, lucky: Callable[[int], Flags]) -> Batch:
    """Play runs in which a task passes at its first try or fails them all, each at its slowest."""

    def takes(task: int) -> Seconds | float:
        most = inputs.takes[task][1]
        return most * np.where(lucky(task), 1, inputs.tries[task]) if task in inputs.tries else most

    return Batch(inputs, size, lucky, takes)


def goal_wording(model: Model) -> str:
    """Put the default goal in words."""
    but = "; one with continue-on-failure may fail, but not its fallback"
    return "every task of the happy path succeeds" + but * bool(_optional(model))


def _optional(model: Model) -> set[int]:
    """Find the tasks that may fail. If all may, the plan does not say what it is for."""
    notes = model.plan.directory.notes
    marked = {at for at in model.leaves for it in notes(at) if it.key == "continue-on-failure"}
    found = marked - model.stops
    return found if set(model.leaves) - model.handlers - found else set()


def _default_goal(model: Model) -> Formula:
    ends, optional = model.outcomes(model.leaves, frozenset()), _optional(model)
    vital = [at for at in model.leaves if at not in optional]
    happy = [Is(at, MEANING["succeeded"]) for at in vital if ends[at] != "skipped"]
    # Once the rest of the happy path has succeeded, any other task that ran was a fallback.
    others = [Not(Is(at, MEANING["failed"])) for at in vital if ends[at] == "skipped"]
    return all_of([*happy, *others] if optional else happy)


def read_goal(inputs: Inputs, text: str | None) -> Formula:
    """Read a formula about the state in which a run ends."""
    model = inputs.model
    if text is None:
        return _default_goal(model)
    try:
        return read_formula(text, model)
    except InputError as error:
        raise InputError(f"--goal: {error.message}", error.fix) from error


def bearing_on(inputs: Inputs, goal: Formula) -> set[int]:
    """Find the tasks whose failure could change whether the goal is met."""
    if contains(goal, Holds):  # Any task may change which setter finishes last.
        return set(inputs.tasks)
    return set(inputs.model.cone(tasks_in(goal)))


def met(goal: Formula, batch: Batch) -> Flags:
    always = batch.outcomes.always
    match goal:
        case Is(task, statuses):
            return batch.outcomes.ended(task, statuses)
        case Holds(register, wanted):
            values, chosen = batch.final(register.name, register.at)
            return np.array([value in wanted for value in values])[chosen]
        case Not(inner):
            return ~met(inner, batch)
        case And(parts):
            return reduce(np.logical_and, (met(part, batch) for part in parts), always)
        case Or(parts):
            return reduce(np.logical_or, (met(part, batch) for part in parts), ~always)
        case Implies(left, right):
            return ~met(left, batch) | met(right, batch)
        case Iff(left, right):
            return ~(met(left, batch) ^ met(right, batch))
        case _:
            raise ValueError(f"{goal} is not about one state")


@dataclass(frozen=True, slots=True)
class Slot:
    status: Status
    start: float
    finish: float


@dataclass(frozen=True, slots=True)
class Single:
    slots: dict[int, Slot]
    """By position, in file order."""
    state: dict[str, Value | None]
    duration: float
    critical_path: list[int]
    goal_met: bool


def play(inputs: Inputs, goal: Formula) -> Single:
    """Play one run: every task succeeds unless told to fail, and takes as long as it may."""
    model = inputs.model
    batch = decided_batch(inputs, 1, lambda at: np.array([at not in inputs.failing]))
    finish = {node: float(end[0]) for node, end in batch.finish.items()}
    slots = {
        task: Slot(
            _status(batch.outcomes, task),
            max((finish[each] for each in model.waits[task]), default=0.0),
            finish[task],
        )
        for task in model.leaves
    }
    state = {}
    for variable in sorted(model.variables.kinds):
        values, chosen = batch.final(variable)
        state[variable] = values[chosen[0]]
    ran = {task for task, slot in slots.items() if slot.status != "skipped"}
    path = _critical_path(inputs, finish, ran)
    return Single(slots, state, float(batch.duration[0]), path, bool(met(goal, batch)[0]))


def _status(outcomes: Outcomes, task: int) -> Status:
    if not outcomes.ran[task][0]:
        return "skipped"
    return "succeeded" if outcomes.succeeded[task][0] else "failed"


def _critical_path(inputs: Inputs, finish: dict[int, float], ran: set[int]) -> list[int]:
    """Find the chain that ends last; of several, the one with the most tasks that ran."""
    rank: dict[int, tuple[float, int]] = {}
    before: dict[int, int | None] = {}
    for node in inputs.nodes:
        last = before[node] = max(inputs.model.waits[node], key=rank.__getitem__, default=None)
        length = 0 if last is None else rank[last][1]
        rank[node] = finish[node], length + 1 if node in ran else length
    path = []
    at: int | None = max(rank, key=rank.__getitem__)
    while at is not None:
        path.append(at)
        at = before[at]
    return [node for node in reversed(path) if node in ran]
