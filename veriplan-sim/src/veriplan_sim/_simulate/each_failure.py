"""One run for each task, in which that task fails."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from veriplan.logic import Formula
from veriplan.state import Value
from veriplan_sim._simulate.inputs import Inputs
from veriplan_sim._simulate.runs import Flags, Single, batch_size, decided_batch, met, play


@dataclass(frozen=True, slots=True)
class Row:
    """Its tasks are ranges of `model.leaves`, since each row of a long plan has most of them."""

    task: int
    fails: bool
    """False if it never gets its turn to, as a handler does not."""
    still_runs: Sequence[range]
    """The tasks that run, but for those that it waits for."""
    skipped: Sequence[range]
    """The skipped tasks that run if it does not fail."""
    changed: dict[str, Value | None]
    """The variables that do not end with their first value."""
    duration: float
    goal_met: bool


@dataclass(frozen=True, slots=True)
class EachFailure:
    usual: Single
    """The run with no failure but those in `--fail`."""
    usual_changes: dict[str, Value | None]
    rows: list[Row]


def each_failure(inputs: Inputs, goal: Formula) -> EachFailure:
    usual, leaves = play(inputs, goal), inputs.model.leaves
    step = batch_size(len(inputs.nodes))
    batches = (leaves[first : first + step] for first in range(0, len(leaves), step))
    rows = [row for tasks in batches for row in _rows(inputs, goal, usual, tasks)]
    return EachFailure(usual, _changed(inputs, usual.state), rows)


def _rows(inputs: Inputs, goal: Formula, usual: Single, tasks: Sequence[int]) -> Iterator[Row]:
    model, failing = inputs.model, np.array(tasks)
    batch = decided_batch(
        inputs, len(tasks), lambda at: (failing != at) & (at not in inputs.failing)
    )
    ran = np.array([batch.outcomes.ran[at] for at in model.leaves]).T
    later = ~_at_or_before(inputs, failing)
    usually = np.array([usual.slots[at].status != "skipped" for at in model.leaves])
    finals = {name: batch.final(name) for name in usual.state}
    reached = met(goal, batch)
    for run, task in enumerate(tasks):
        state = {name: values[chosen[run]] for name, (values, chosen) in finals.items()}
        yield Row(
            task,
            bool(batch.outcomes.ran[task][run]),
            _ranges(ran[run] & later[run]),
            _ranges(~ran[run] & usually),
            _changed(inputs, state),
            float(batch.duration[run]),
            bool(reached[run]),
        )


def _at_or_before(inputs: Inputs, tasks: np.typing.NDArray[np.intp]) -> Flags:
    """Give a row for each of `tasks`, which marks it and the leaves that it waits for."""
    marked = {node: tasks == node for node in inputs.nodes}
    for node in reversed(inputs.nodes):
        for each in inputs.model.waits[node]:
            marked[each] |= marked[node]
    return np.array([marked[at] for at in inputs.model.leaves]).T


def _ranges(flags: Flags) -> list[range]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(map(range, edges[::2], edges[1::2]))


def _changed(inputs: Inputs, state: dict[str, Value | None]) -> dict[str, Value | None]:
    first = inputs.model.variables.first
    return {name: value for name, value in state.items() if value != first.get(name)}
