"""The combinations of outcomes that some tasks can have.

Whether a task runs depends only on the outcomes in its cone, never on timing. So the cone is
swept once, inputs first, keeping of the past only what the future asks about: one bit for each
guard that has begun and is still needed. A chain or a fan of any length keeps a few states.
Where notes cross, the states multiply, and an installed solver takes over.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import count, product

from veriplan.logic import MEANING, Status
from veriplan.model import GaveUpError, Guard, Meter, Model
from veriplan_reductions._hand_over import Allowance, SlowError, is_small, solver

Endings = dict[tuple[Status, ...], frozenset[int]]
"""Each possible combination, with a smallest known set of failures that brings it about."""

_RUNS: tuple[Status, ...] = ("succeeded", "failed")
_MOST_SEEDS = 5
_Trail = tuple[int, int, "_Trail"] | None
"""Failures as a linked list: how many, the last, and those before it."""


def endings(model: Model, tasks: Sequence[int], given: Sequence[Guard], meter: Meter) -> Endings:
    """Find how `tasks` can end together, on the runs that pass the `given` guards."""
    if not given and len(tasks) <= _MOST_SEEDS and model.chained.issuperset(tasks):
        return dict(_chained_endings(model, tasks))
    if any(_skips_the_unguarded(model, guard) for guard in given):
        return {}
    roots = [*tasks, *(task for guard in given for task in guard.tasks)]
    if is_small(model, roots, _MOST_SEEDS):
        return _swept(model, tasks, given, roots, meter)
    try:
        return _swept(model, tasks, given, roots, Allowance(model, meter))
    except SlowError:
        if meter.budget.hand_over:
            raise
    if solve := solver(meter.budget.without):
        with suppress(GaveUpError):  # A sweep can still follow a narrow cone of any length.
            return solve(model, tasks, given, meter)
    return _swept(model, tasks, given, roots, meter)


def _swept(
    model: Model, tasks: Sequence[int], given: Sequence[Guard], roots: Sequence[int], meter: Meter
) -> Endings:
    cone = model.near_cone(roots)
    seeds = [task for task in cone if task in model.chained]
    if len(seeds) > _MOST_SEEDS:
        seeds, rest = [], model.cone(roots)
    else:
        rest = [task for task in cone if task not in model.chained]
    return _Sweep(model, tasks, given, rest).run(seeds, meter)


def _skips_the_unguarded(model: Model, guard: Guard) -> bool:
    asks_for_skips = not guard.wanted and MEANING["done"] <= guard.statuses
    return asks_for_skips and not all(model.guards[task] for task in guard.tasks)


@cache
def _combinations(guarded: tuple[bool, ...]) -> list[tuple[Status, ...]]:
    skippable: tuple[Status, ...] = (*_RUNS, "skipped")
    return list(product(*(skippable if each else _RUNS for each in guarded)))


def _chained_endings(
    model: Model, tasks: Sequence[int]
) -> Iterator[tuple[tuple[Status, ...], frozenset[int]]]:
    """List the endings of tasks with only `needs` behind them, without walking their cones.

    A task that runs forces all that it needs, however far back, to succeed. A task can be skipped
    if and only if something that it needs directly is not so forced.
    """
    guarded = tuple(bool(model.guards[task]) for task in tasks)
    for ending in _combinations(guarded):
        ends = dict(zip(tasks, ending, strict=True))
        failures = {task for task in tasks if ends[task] == "failed"}
        if any(guarded):
            if any(ends[task] != "succeeded" and _needed(model, task, ends) for task in tasks):
                continue
            blame = [_culprit(model, task, ends) for task in tasks if ends[task] == "skipped"]
            if None in blame:
                continue
            failures.update(task for task in blame if task is not None and task not in ends)
        yield ending, frozenset(failures)


def _needed(model: Model, task: int, ends: dict[int, Status]) -> bool:
    return any(end != "skipped" and model.needs.precedes(task, at) for at, end in ends.items())


def _culprit(model: Model, task: int, ends: dict[int, Status]) -> int | None:
    """Find what to blame for a skip: a task known not to succeed, or else one free to fail."""
    for other, end in ends.items():
        if end != "succeeded" and model.needs.precedes(other, task):
            return other
    free = (at for at in model.inputs(task) if at not in ends and not _needed(model, at, ends))
    return next(free, None)


class _Sweep:
    def __init__(
        self, model: Model, tasks: Sequence[int], given: Sequence[Guard], rest: Sequence[int]
    ) -> None:
        self._model, self._given, self._rest = model, given, rest
        self._probes = [
            (Guard((task,), MEANING["done"], True), Guard((task,), MEANING["failed"], True))
            for task in tasks
        ]
        kept = [*given, *(probe for pair in self._probes for probe in pair)]
        self._uses = Counter([*kept, *(guard for task in rest for guard in model.guards[task])])
        self._watchers: defaultdict[int, list[Guard]] = defaultdict(list)
        for guard in self._uses:
            for task in set(guard.tasks):
                self._watchers[task].append(guard)
        self._forbidden = {guard for guard in given if not guard.wanted}
        self._bits: dict[Guard, int] = {}
        self._spare: list[int] = []
        self._fresh = count()

    def run(self, seeds: Sequence[int], meter: Meter) -> Endings:
        states: dict[int, _Trail] = {}
        for ending, failures in _chained_endings(self._model, seeds):
            marks = [self._mark(task, end) for task, end in zip(seeds, ending, strict=True)]
            if None not in marks:
                trail: _Trail = None
                for task in failures:
                    trail = _extend(trail, task)
                state = 0
                for mark in marks:
                    state |= mark or 0
                _keep(states, state, trail)
        for task in self._rest:
            meter.check(len(states))
            states = self._advance(states, task)
        mask, wanted = self._pattern(self._given)
        found: dict[tuple[Status, ...], _Trail] = {}
        for state, trail in sorted(states.items(), key=lambda item: _length(item[1])):
            if state & mask == wanted:
                found.setdefault(tuple(self._read(state, *pair) for pair in self._probes), trail)
        return {ending: frozenset(_unwind(trail)) for ending, trail in found.items()}

    def _bit(self, guard: Guard) -> int:
        if guard not in self._bits:
            self._bits[guard] = self._spare.pop() if self._spare else 1 << next(self._fresh)
        return self._bits[guard]

    def _mark(self, task: int, end: Status) -> int | None:
        """Find the bits that this outcome sets; None if the given guards rule it out."""
        hits = [guard for guard in self._watchers[task] if end in guard.statuses]
        return sum(map(self._bit, hits)) if self._forbidden.isdisjoint(hits) else None

    def _pattern(self, guards: Sequence[Guard]) -> tuple[int, int]:
        unique = set(guards)
        return sum(map(self._bit, unique)), sum(
            self._bit(guard) for guard in unique if guard.wanted
        )

    def _advance(self, states: dict[int, _Trail], task: int) -> dict[int, _Trail]:
        guards = self._model.guards[task]
        mask, wanted = self._pattern(guards)
        spent = 0
        for guard in guards:
            self._uses[guard] -= 1
            if not self._uses[guard]:
                self._spare.append(self._bits.pop(guard))
                spent |= self._spare[-1]
        running = [(end, self._mark(task, end)) for end in _RUNS]
        skipping = [("skipped", self._mark(task, "skipped"))]
        after: dict[int, _Trail] = {}
        for state, trail in states.items():
            for end, mark in running if state & mask == wanted else skipping:
                if mark is not None:
                    longer = _extend(trail, task) if end == "failed" else trail
                    _keep(after, state & ~spent | mark, longer)
        return after

    def _read(self, state: int, ran: Guard, failed: Guard) -> Status:
        if not state & self._bit(ran):
            return "skipped"
        return "failed" if state & self._bit(failed) else "succeeded"


def _length(trail: _Trail) -> int:
    return trail[0] if trail else 0


def _extend(trail: _Trail, task: int) -> _Trail:
    return _length(trail) + 1, task, trail


def _unwind(trail: _Trail) -> Iterator[int]:
    while trail:
        _, task, trail = trail
        yield task


def _keep(states: dict[int, _Trail], state: int, trail: _Trail) -> None:
    if state not in states or _length(trail) < _length(states[state]):
        states[state] = trail
