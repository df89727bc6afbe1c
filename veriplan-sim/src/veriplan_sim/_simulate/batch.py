"""Many runs at once. Each array has one entry for each run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from veriplan.logic import Status
from veriplan.model import Guard, Model
from veriplan.state import Value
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
    """Whole runs, in which each task starts as soon as it can. A skipped task takes no time."""

    def __init__(
        self,
        inputs: Inputs,
        size: int,
        lucky: Callable[[int], Flags],
        takes: Callable[[float, float], Seconds | float],
    ) -> None:
        self._variables = inputs.model.variables
        self._model = inputs.model
        self.outcomes = Outcomes(inputs.model, inputs.tasks, size, lucky)
        self.finish: dict[int, Seconds] = {}
        zero = np.zeros(size)
        for node in inputs.nodes:
            waits = [self.finish[each] for each in inputs.model.waits[node]]
            end = reduce(np.maximum, waits) if waits else zero
            if span := inputs.takes.get(node):
                spent = takes(*span)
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
