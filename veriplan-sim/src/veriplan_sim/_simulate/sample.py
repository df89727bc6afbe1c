"""Sampled runs, counted a batch at a time. Only its duration is kept of each run."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from math import sqrt

import numpy as np

from veriplan.logic import Formula
from veriplan_sim._simulate.batch import Batch, Flags, Outcomes, Seconds, batch_size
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
    worst = sorted(gains.items(), key=lambda item: -2 if item[1] is None else -item[1])
    threats = {task: gain for task, gain in worst if total < runs and (gain is None or gain > 0)}
    time, count = (
        np.quantile(each, (0.5, 0.95), method="inverted_cdf").tolist() for each in (durations, work)
    )
    radii = blast_radii(inputs)
    return Sample(runs, seed, total, ran, succeeded, tuple(time), tuple(count), radii, threats)


def _count(flags: Flags) -> int:
    return int(np.count_nonzero(flags))


def _draw(inputs: Inputs, random: np.random.Generator, size: int) -> tuple[Batch, dict[int, Flags]]:
    def lucky(odds: float) -> Flags:
        return random.random(size) < odds if 0 < odds < 1 else np.full(size, bool(odds))

    def takes(least: float, most: float) -> Seconds | float:
        return random.uniform(least, most, size) if least < most else most

    luck = {task: lucky(inputs.odds_of(task)) for task in inputs.tasks}
    return Batch(inputs, size, luck.__getitem__, takes), luck


def blast_radii(inputs: Inputs) -> Counter[int]:
    """Count the tasks that run when nothing fails, and are skipped when one task alone does."""
    model = inputs.model
    guarded = [task for task in inputs.tasks if model.guards[task]]
    tests = {test for task in guarded for test in model.guards[task]}
    causes = sorted({task for test in tests for task in test.tasks})
    cone = model.in_order({*guarded, *causes})
    radii, step = Counter[int](), 4 * batch_size(len(cone))
    for first in range(0, len(causes), step):
        failing = np.array([-1, *causes[first : first + step]])  # In the first run, none fails.
        ran = Outcomes(model, cone, len(failing), failing.__ne__).ran
        lost = sum((~ran[at] for at in guarded if ran[at][0]), np.zeros(len(failing), np.int32))
        radii.update(dict(zip(failing[1:].tolist(), lost[1:].tolist(), strict=True)))
    return radii
