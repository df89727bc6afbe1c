"""The one store of decision diagrams, and the limits on working in it.

A variable is only a level of the store. Each shape numbers its own from 0, and diagrams of
different shapes are never combined.
"""

from __future__ import annotations

import gc
import os
import threading
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from operator import and_, or_
from typing import Any, TypeVar

from oxidd.bcdd import BCDDFunction, BCDDManager
from oxidd.util import BooleanOperator, DDMemoryError

from veriplan.model import GaveUpError, Meter

Diagram = BCDDFunction
_T = TypeVar("_T")

_CAPACITY = 1 << 23
"""Nodes in the store: about 300 MB when full. It also ends a single operation that explodes."""
_CACHE = 1 << 18
_NODES_A_STATE = 4
"""So many nodes count as one state of the budget."""

_SHALLOW = 4_000
"""OxiDD recurses once for each level. Any thread's stack has room for this many."""
_MOST_LEVELS = 250_000
_DEEP_STACK = 128 << 20


def _new_store() -> BCDDManager:
    """OxiDD would reserve 1 GB of stack for a worker thread that stays idle here."""
    name = "OXIDD_STACK_SIZE"
    if name in os.environ:
        return BCDDManager(_CAPACITY, _CACHE, 1)
    os.environ[name] = str(8 << 20)
    try:
        return BCDDManager(_CAPACITY, _CACHE, 1)
    finally:
        del os.environ[name]


_store = _new_store()
TRUE, FALSE = _store.true(), _store.false()

shared: list[MutableMapping[Any, Any]] = []
"""The caches that keep diagrams from one claim to the next. They go when the store is crowded."""


class TooLargeError(GaveUpError):
    """The diagrams have too many nodes."""


class Work:
    """One claim's use of the store."""

    def __init__(self, meter: Meter) -> None:
        self.meter = meter
        if _crowded():
            _store.gc()
        if _crowded():
            for each in shared:
                each.clear()
            gc.collect()
            _store.gc()
        self._allowed = _NODES_A_STATE * meter.budget.max_states
        self._limit = self._collect_at = _store.approx_num_inner_nodes() + self._allowed

    def check(self) -> None:
        """Give up if the claim has spent its time, or keeps more nodes than it may."""
        self.meter.check()
        if _store.approx_num_inner_nodes() > min(self._collect_at, _CAPACITY * 7 // 8):
            _store.gc()
            if (kept := _store.num_inner_nodes()) > _CAPACITY * 3 // 4:
                raise _full()
            if kept > self._limit:
                raise TooLargeError(
                    f"the decision diagrams passed their limit of {self._allowed:,} nodes; "
                    "raise VERIPLAN_MAX_STATES, or name fewer tasks"
                )
            self._collect_at = max(self._limit, kept + self._allowed // 2)

    def run(self, levels: int, task: Callable[[], _T]) -> _T:
        """Do a task whose diagrams have so many levels, on a stack that is deep enough."""
        if levels > _MOST_LEVELS:
            raise GaveUpError(f"it needs {levels:,} variables, past the limit of {_MOST_LEVELS:,}")
        try:
            return task() if levels <= _SHALLOW else _deep_thread().submit(task).result()
        except DDMemoryError:
            raise _full() from None

    def all_of(self, parts: Iterable[Diagram]) -> Diagram:
        return self._fold(and_, list(parts) or [TRUE])

    def any_of(self, parts: Iterable[Diagram]) -> Diagram:
        return self._fold(or_, list(parts) or [FALSE])

    def _fold(self, join: Callable[[Diagram, Diagram], Diagram], parts: list[Diagram]) -> Diagram:
        """Join neighbours, and then their results. One by one would take the square of the time."""
        while len(parts) > 1:
            joined = []
            for pair in zip(parts[::2], parts[1::2], strict=False):
                self.check()
                joined.append(join(*pair))
            parts = joined + parts[2 * len(joined) :]
        return parts[0]


def _crowded() -> bool:
    return _store.approx_num_inner_nodes() > _CAPACITY // 2


def _full() -> TooLargeError:
    return TooLargeError(
        f"the decision diagrams filled their store of {_CAPACITY:,} nodes; name fewer tasks"
    )


@cache
def _deep_thread() -> ThreadPoolExecutor:
    usual = threading.stack_size(_DEEP_STACK)
    try:
        pool = ThreadPoolExecutor(1)
        pool.submit(int).result()  # The thread starts with its first task.
    finally:
        threading.stack_size(usual)
    return pool


def variable(level: int) -> Diagram:
    if (missing := level + 1 - _store.num_vars()) > 0:
        _store.add_vars(missing)
    return _store.var(level)


def exists(variables: Diagram, one: Diagram, other: Diagram) -> Diagram:
    """Conjoin two diagrams and drop some variables, which are given as their conjunction."""
    return one.apply_exists(BooleanOperator.AND, other, variables)


def least(diagram: Diagram) -> Iterator[int]:
    """Yield the levels that are true in one solution, with each false wherever it can be."""
    while branches := diagram.cofactors():
        if branches[1] == FALSE:
            yield diagram.node_var() or 0
            diagram = branches[0]
        else:
            diagram = branches[1]


def translate(diagram: Diagram, leaves: tuple[_T, _T], node: Callable[[int, _T, _T], _T]) -> _T:
    """Rebuild a diagram from what stands for true and false, and for a choice at a level."""
    done, stack = dict(zip((TRUE, FALSE), leaves, strict=True)), [diagram]
    while stack:
        top = stack[-1]
        if top in done or not (branches := top.cofactors()):
            stack.pop()
        elif waiting := [each for each in branches if each not in done]:
            stack += waiting
        else:
            done[top] = node(top.node_var() or 0, done[branches[0]], done[branches[1]])
    return done[diagram]
