"""A plan's order as bit sets, in which bit n is the task at position n."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import reduce
from operator import and_, or_

from veriplan import Ref
from veriplan.model import Model


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def common(sets: Iterable[int]) -> int:
    return reduce(and_, sets)


def mask(tasks: Iterable[int]) -> int:
    return union(1 << task for task in tasks)


def latest(tasks: int, before: Mapping[int, int]) -> list[int]:
    """List those of `tasks` that no other of them waits for."""
    found, covered = [], 0
    while tasks:
        found.append(task := tasks.bit_length() - 1)
        covered |= before[task]
        tasks &= ~(covered | 1 << task)
    return [task for task in reversed(found) if not covered >> task & 1]


class Reach:
    """Follows a model's waits one step, given what comes `before` each task that it meets."""

    def __init__(self, model: Model, before: Mapping[int, int]) -> None:
        self._model, self._before = model, before
        self._joins: dict[int, int] = {}

    def __call__(self, node: int) -> int:
        return union(map(self._through, self._model.waits[node]))

    def _through(self, node: int) -> int:
        if self._model.is_leaf(node):
            return self._before[node] | 1 << node
        if node not in self._joins:
            self._joins[node] = self(node)
        return self._joins[node]


def closure(model: Model) -> dict[int, int]:
    """Find all that each task waits for. The keys are in an order that can run."""
    before: dict[int, int] = {}
    reach = Reach(model, before)
    for task in model.in_order(model.leaves):
        before[task] = reach(task)
    return before


def named(model: Model, ref: Ref) -> tuple[int, ...]:
    return model.plan.directory.all_members(model.plan.directory.resolve(ref))


def leaves_of(model: Model, position: int) -> list[int]:
    walk = enumerate(model.plan.tasks[position].walk(), position)
    return [at for at, task in walk if not task.subtasks]
