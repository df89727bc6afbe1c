"""Sampled runs, counted a batch at a time. Only its duration is kept of each run."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from math import inf, sqrt

import numpy as np

from veriplan.logic import Formula
from veriplan_sim._simulate.batch import Batch, Flags, Seconds, batch_size
from veriplan_sim._simulate.blast import blast_radii
from veriplan_sim._simulate.goal import bearing_on, met
from veriplan_sim._simulate.inputs import Inputs

_Z_95 = 1.959963984540054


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
    radii = blast_radii(inputs.model)
    return Sample(runs, seed, total, ran, succeeded, tuple(time), tuple(count), radii, threats)


def _worst_first(gains: dict[int, float | None]) -> dict[int, float | None]:
    """Keep the tasks that do harm. One that never succeeded has no figure, and comes first."""
    harm = {task: inf if gain is None else gain for task, gain in gains.items()}
    ranked = sorted(harm, key=harm.__getitem__, reverse=True)
    return {task: gains[task] for task in ranked if harm[task] > 0}


def _count(flags: Flags) -> int:
    return int(np.count_nonzero(flags))


def _draw(inputs: Inputs, random: np.random.Generator, size: int) -> tuple[Batch, dict[int, Flags]]:
    def lucky(odds: float) -> Flags:
        return random.random(size) < odds if 0 < odds < 1 else np.full(size, bool(odds))

    def takes(least: float, most: float) -> Seconds | float:
        return random.uniform(least, most, size) if least < most else most

    luck = {task: lucky(inputs.odds_of(task)) for task in inputs.tasks}
    return Batch(inputs, size, luck.__getitem__, takes), luck
