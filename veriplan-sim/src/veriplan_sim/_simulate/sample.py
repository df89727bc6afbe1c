"""Sampled runs: the odds of the goal, and the tasks that threaten it.

Runs are counted a batch at a time. Only its duration is kept of each run.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from math import inf, sqrt

import numpy as np
from numpy.typing import NDArray

from veriplan.logic import Formula, Status
from veriplan.model import Guard, Model
from veriplan_sim._simulate.inputs import Inputs
from veriplan_sim._simulate.runs import Batch, Flags, Seconds, batch_size, bearing_on, met

_Z_95 = 1.959963984540054
_Ranges = list[tuple[int, int]]
"""Sorted ranges that do not touch, each end being one past its range."""


@dataclass(frozen=True, slots=True)
class Sample:
    runs: int
    seed: int
    met: int
    ran: Counter[int]
    succeeded: Counter[int]
    duration: tuple[float, float]
    """The median and the 95th percentile, as is `tasks_run`."""
    tasks_run: tuple[int, int]
    blast_radius: Counter[int]
    threats: dict[int, float | None]
    """Worst first, what the goal's odds gain if a task cannot fail; None if it always did."""

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the odds of the goal."""
        square, missed = _Z_95**2, self.runs - self.met
        middle = (self.met + square / 2) / (self.runs + square)
        half = _Z_95 * sqrt(self.met * missed / self.runs + square / 4) / (self.runs + square)
        return middle - half if self.met else 0.0, middle + half if missed else 1.0


def sample(inputs: Inputs, goal: Formula, runs: int, seed: int) -> Sample:
    random, step = np.random.default_rng(seed), batch_size(len(inputs.nodes))
    durations, work = np.empty(runs), np.zeros(runs, np.int32)
    ran, succeeded, spared, spared_and_met = (Counter[int]() for _ in range(4))
    suspects = sorted(at for at in bearing_on(inputs, goal) if inputs.odds_of(at) < 1)
    total = 0
    for first in range(0, runs, step):
        batch, luck = _draw(inputs, random, min(step, runs - first))
        reached = met(goal, batch)
        total += _count(reached)
        durations[first : first + step] = batch.duration
        for task, started in batch.outcomes.ran.items():
            work[first : first + step] += started
            ran[task] += _count(started)
            succeeded[task] += _count(batch.outcomes.succeeded[task])
        for task in suspects:
            spared[task] += _count(luck[task])
            spared_and_met[task] += _count(luck[task] & reached)
        del batch, luck  # Or two batches would be in memory at once.
    # A task's luck is drawn apart from all else, so its lucky runs are those of a safe task.
    gains = {
        task: spared_and_met[task] / spared[task] - total / runs if spared[task] else None
        for task in suspects
        if ran[task] > succeeded[task]
    }
    threats = _worst_first(gains) if total < runs else {}
    time, count = (
        np.quantile(each, (0.5, 0.95), method="inverted_cdf").tolist() for each in (durations, work)
    )
    radii = _blast_radii(inputs.model)
    return Sample(runs, seed, total, ran, succeeded, tuple(time), tuple(count), radii, threats)


def _worst_first(gains: dict[int, float | None]) -> dict[int, float | None]:
    """Keep the tasks that do harm. One that never succeeded has no figure, and comes first."""
    harm = {task: inf if gain is None else gain for task, gain in gains.items()}
    ranked = sorted(harm, key=harm.__getitem__, reverse=True)
    return {task: gains[task] for task in ranked if harm[task] > 0}


def _count(flags: Flags) -> int:
    return int(np.count_nonzero(flags))


def _draw(inputs: Inputs, random: np.random.Generator, size: int) -> tuple[Batch, dict[int, Flags]]:
    used: dict[int, NDArray[np.int64]] = {}
    """How many tries each task with `retries` takes."""

    def lucky(task: int) -> Flags:
        odds = inputs.odds_of(task)
        if most := inputs.tries.get(task):
            first_pass = random.geometric(odds, size) if odds else np.full(size, most + 1)
            used[task] = np.minimum(first_pass, most)
            return first_pass <= most
        return random.random(size) < odds if 0 < odds < 1 else np.full(size, bool(odds))

    def one_try(task: int) -> Seconds | float:
        least, most = inputs.takes[task]
        return random.uniform(least, most, size) if least < most else most

    def takes(task: int) -> Seconds | float:
        if task not in used:
            return one_try(task)
        spent = np.zeros(size)
        for before in range(used[task].max()):
            spent += one_try(task) * (used[task] > before)
        return spent

    luck = {task: lucky(task) for task in inputs.tasks}
    return Batch(inputs, size, luck.__getitem__, takes), luck


def _blast_radii(model: Model) -> Counter[int]:
    """Count the tasks that each task's failure skips, when it is the only failure.

    Case 0 is the run in which nothing fails, and each task has a case in which it alone does. One
    pass finds, for each task, all the cases in which it is skipped. Tasks are numbered depth first,
    so those cases form a few ranges, and most often one.
    """
    guarded = [task for task in model.in_order(model.leaves) if model.guards[task]]
    sweep = _Sweep(model, model.cone(reversed(guarded)))
    changes = [0] * (sweep.size + 1)
    for task in guarded:
        skipped = sweep.skipped[task]
        if skipped and skipped[0][0] > 0:  # It runs when nothing fails.
            for start, end in skipped:
                changes[start] += 1
                changes[end] -= 1
    counts = list(accumulate(changes))
    return Counter({task: counts[case] for task, case in sweep.case.items()})


class _Sweep:
    """`tasks` come after all that their guards ask about."""

    def __init__(self, model: Model, tasks: list[int]) -> None:
        self.case = {task: number for number, task in enumerate(tasks, 1)}
        self.size = len(tasks) + 1
        self.skipped: dict[int, _Ranges] = {}
        self._refusals: dict[Guard, _Ranges] = {}
        for task in tasks:
            self.skipped[task] = _union(map(self._refusing, model.guards[task]))

    def _refusing(self, guard: Guard) -> _Ranges:
        """Find the cases in which a guard does not pass."""
        if guard not in self._refusals:
            some = _union(each for at in guard.tasks for each in self._ending(at, guard.statuses))
            self._refusals[guard] = self._others(some) if guard.wanted else some
        return self._refusals[guard]

    def _ending(self, task: int, statuses: frozenset[Status]) -> Iterator[_Ranges]:
        """Yield, for each of these statuses, the cases in which the task ends in it."""
        skipped, own = self.skipped[task], [(self.case[task], self.case[task] + 1)]
        if "skipped" in statuses:
            yield skipped
        # Until a task fails, its own case is the same as case 0.
        if "failed" in statuses and not (skipped and skipped[0][0] == 0):
            yield own
        if "succeeded" in statuses:
            yield self._others(_union((skipped, own)))

    def _others(self, cases: _Ranges) -> _Ranges:
        starts = [0, *(end for _, end in cases)]
        ends = [*(start for start, _ in cases), self.size]
        return [(start, end) for start, end in zip(starts, ends, strict=True) if start < end]


def _union(many: Iterable[_Ranges]) -> _Ranges:
    merged: _Ranges = []
    for start, end in sorted(each for cases in many for each in cases):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
