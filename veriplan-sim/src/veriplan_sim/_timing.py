"""What deadlines and delays share."""

from __future__ import annotations

from collections.abc import Sequence

from veriplan import Outcome
from veriplan.logic import MEANING, State
from veriplan.model import Guard, Model
from veriplan_sim._wording import named


def ran(tasks: tuple[int, ...], state: State = "done") -> Guard:
    """Ask that some of the tasks ran, and ended in that state."""
    return Guard(tasks, MEANING[state], True)


def undecidable(reason: str) -> Outcome:
    return Outcome("unchecked", reason, doubt="undecidable")


def untimed(model: Model, tasks: Sequence[int]) -> Outcome:
    names = named(model.plan, tasks)
    return undecidable(f"no duration is given for {names}; add a note such as (takes: 2h)")
