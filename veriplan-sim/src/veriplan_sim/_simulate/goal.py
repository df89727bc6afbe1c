"""The goal: a formula about the state in which a run ends."""

from __future__ import annotations

from functools import reduce

import numpy as np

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
    all_of,
    contains,
    tasks_in,
)
from veriplan_plans.sentences.conditions import read_formula
from veriplan_sim._simulate.batch import Batch, Flags
from veriplan_sim._simulate.inputs import Inputs

DEFAULT_GOAL = "every task with no on-failure note succeeds"


def read_goal(inputs: Inputs, text: str | None) -> Formula:
    model, plan = inputs.model, inputs.model.plan
    if text is None:
        return all_of(
            Is(task, MEANING["succeeded"])
            for task in model.leaves
            if not any(
                note.key == "on-failure"
                for at in plan.directory.lineage(task)
                for note in plan.tasks[at].notes
            )
        )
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
