"""One run: every task succeeds unless told to fail, and takes as long as it may."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from veriplan.logic import Formula, Status
from veriplan.state import Value
from veriplan_sim._simulate.batch import Batch, Outcomes
from veriplan_sim._simulate.goal import met
from veriplan_sim._simulate.inputs import Inputs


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
    model = inputs.model
    batch = Batch(inputs, 1, lambda at: np.array([at not in inputs.failing]), lambda _, most: most)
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
