"""When a sweep of outcomes is too slow to go on with, and what takes its place."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import importlib_metadata

from veriplan.model import GaveUpError, Guard, Meter, Model

if TYPE_CHECKING:
    from veriplan_reductions.outcomes import Endings

Solver = Callable[[Model, Sequence[int], Sequence[Guard], Meter], "Endings"]

GROUP = "veriplan.outcomes"
_FEW_TASKS = 8
"""A cone of so few is always swept."""
_ALLOWANCE = 20_000
"""The states that all other sweeps of one plan may visit: about what a solver costs to start."""

_spent: WeakKeyDictionary[Model, int] = WeakKeyDictionary()


class SlowError(GaveUpError):
    """The plan's allowance for sweeps is spent."""


class Allowance(Meter):
    """Holds a sweep to a claim's budget, and to what is left of its plan's allowance."""

    def __init__(self, model: Model, meter: Meter) -> None:
        super().__init__(meter.budget)
        self._model, self._meter = model, meter
        self.check()

    def check(self, states: int = 0) -> None:
        self._meter.check(states)
        _spent[self._model] = spent = _spent.get(self._model, 0) + states
        if spent >= _ALLOWANCE:
            raise SlowError("its tasks' outcomes are too tangled for a quick search")


def is_small(model: Model, roots: Iterable[int], most_seeds: int) -> bool:
    """Whether a sweep visits only a few tasks, and stops at chained ones. It looks at no more."""
    seen, stack = set[int](), [iter(roots)]
    while stack and len(seen) <= _FEW_TASKS:
        if (task := next(stack[-1], None)) is None:
            stack.pop()
        elif task not in seen:
            seen.add(task)
            if task not in model.chained:
                stack.append(model.inputs(task))
    return len(seen) <= _FEW_TASKS and len(seen & model.chained) <= most_seeds


@cache
def solver(without: tuple[str, ...]) -> Solver | None:
    """Load an installed solver, other than from the plugins named."""
    entries = importlib_metadata.entry_points(group=GROUP)
    return next((entry.load() for entry in entries if entry.name not in without), None)
