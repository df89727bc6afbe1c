"""A counterexample, cut down to what one picture can show."""

from __future__ import annotations

from dataclasses import dataclass

from veriplan import ClaimResult, Plan, Task
from veriplan_viz._html.picture import Layout, Picture

_MOST_TASKS = 24


@dataclass(frozen=True, slots=True)
class Move:
    number: int
    """Its place in the whole run, from 1."""
    position: int
    task: Task
    status: str
    matters: bool
    """It is a failure, or a step of a task that the claim names."""


@dataclass(frozen=True, slots=True)
class Replay:
    picture: Picture
    moves: tuple[Move, ...]
    total: int
    ending: dict[int, str]
    """The last status of each drawn task that moved."""


def replay(plan: Plan, layout: Layout, result: ClaimResult) -> Replay:
    """Draw the tasks that matter, the last to move first, and keep every step of those drawn."""
    named = plan.directory.all_members(result.claim.tasks)
    known = set(named)
    key = [task for task, status in result.trace if task in known or status == "failed"]
    chosen = layout.choose([*reversed(key), *named], _MOST_TASKS)
    moves = tuple(
        Move(number, task, plan.tasks[task], status, task in known or status == "failed")
        for number, (task, status) in enumerate(result.trace, 1)
        if task in chosen
    )
    ending = {move.position: move.status for move in moves}
    return Replay(layout.draw(chosen), moves, len(result.trace), ending)
