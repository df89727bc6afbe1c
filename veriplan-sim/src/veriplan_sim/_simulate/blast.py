"""Blast radii: how many tasks each task's failure skips, when it is the only failure.

Case 0 is the run in which nothing fails, and each task has a case in which it alone does. One pass
finds, for each task, all the cases in which it is skipped. Tasks are numbered depth first, so those
cases form a few ranges, and most often one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate

from veriplan.logic import Status
from veriplan.model import Guard, Model

_Cases = list[tuple[int, int]]
"""Sorted ranges that do not touch, each end being one past its range."""


def blast_radii(model: Model) -> Counter[int]:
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
        self.skipped: dict[int, _Cases] = {}
        self._refusals: dict[Guard, _Cases] = {}
        for task in tasks:
            self.skipped[task] = _union(map(self._refusing, model.guards[task]))

    def _refusing(self, guard: Guard) -> _Cases:
        """Find the cases in which a guard does not pass."""
        if guard not in self._refusals:
            some = _union(each for at in guard.tasks for each in self._ending(at, guard.statuses))
            self._refusals[guard] = self._others(some) if guard.wanted else some
        return self._refusals[guard]

    def _ending(self, task: int, statuses: frozenset[Status]) -> Iterator[_Cases]:
        """Yield, for each of these statuses, the cases in which the task ends in it."""
        skipped, own = self.skipped[task], [(self.case[task], self.case[task] + 1)]
        if "skipped" in statuses:
            yield skipped
        # Until a task fails, its own case is the same as case 0.
        if "failed" in statuses and not (skipped and skipped[0][0] == 0):
            yield own
        if "succeeded" in statuses:
            yield self._others(_union((skipped, own)))

    def _others(self, cases: _Cases) -> _Cases:
        starts = [0, *(end for _, end in cases)]
        ends = [*(start for start, _ in cases), self.size]
        return [(start, end) for start, end in zip(starts, ends, strict=True) if start < end]


def _union(many: Iterable[_Cases]) -> _Cases:
    merged: _Cases = []
    for start, end in sorted(each for cases in many for each in cases):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
