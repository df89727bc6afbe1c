"""The longest path over all runs of a plan with stops.

A stop ties each task to all that come before it, so the tasks that can run together are too many
to list. Instead the plan is swept once. A state has a bit for each guard that is still to be read,
and the longest path to each node that is still awaited. Runs that reach the same bits have the same
futures, and a path only grows by sums, so keeping the longer of their paths loses nothing.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from veriplan.logic import Status
from veriplan.model import Guard, Meter, Model


class Path(NamedTuple):
    """A path: its length, the last task that it counted, and the path before that."""

    seconds: float
    node: int | None
    before: Path | None = None


_Paths = dict[int | None, Path]


def longest_path(
    model: Model,
    finish: Sequence[int],
    given: Sequence[Guard],
    starts: Mapping[int | None, Path],
    most: Mapping[int, float],
    meter: Meter,
) -> Path:
    """Find the longest path to one of `finish`, on the runs that pass the `given` guards.

    Each of those asks that some task ran, and some run must pass them all. `starts` has the paths
    to begin with, by node, and None for the start of the plan. `most` has every later node's time.
    """
    nodes = model.in_order({*most, *(node for node in starts if node is not None)})
    bits = _Bits(
        given, (guard for at in filter(model.is_leaf, nodes) for guard in model.guards[at])
    )
    waiters = Counter([*finish, *(each for node in most for each in model.waits[node])])
    states: dict[int, _Paths] = {0: {}}
    for node in nodes:
        waits = (model.waits[node] or (None,)) if node in most else ()
        waiters.subtract(model.waits[node] if node in most else ())
        guards = model.guards[node] if model.is_leaf(node) else ()
        mask, wanted = bits.pattern(guards)
        spent, after = bits.spend(guards), dict[int, _Paths]()
        for state, paths in states.items():
            meter.check(len(states))
            runs = state & mask == wanted
            kept: _Paths = {at: it for at, it in paths.items() if at is not None and waiters[at]}
            if waits:
                path = max((starts.get(at) or paths[at] for at in waits), key=_seconds)
                timed = runs and most[node]
                kept[node] = Path(path.seconds + most[node], node, path) if timed else path
            for mark in bits.marks(node, ("succeeded", "failed") if runs else ("skipped",)):
                _merge(after, state & ~spent | mark, kept)
        states = after
    mask, wanted = bits.pattern(given)
    fitting = (paths for state, paths in states.items() if state & mask == wanted)
    return max((starts.get(at) or paths[at] for paths in fitting for at in finish), key=_seconds)


def _seconds(path: Path) -> float:
    return path.seconds


def _merge(states: dict[int, _Paths], state: int, paths: _Paths) -> None:
    if (known := states.setdefault(state, paths)) is not paths:
        states[state] = {at: max(path, paths[at], key=_seconds) for at, path in known.items()}


class _Bits:
    """A guard's bit is set once one of its tasks has ended in one of its statuses."""

    def __init__(self, given: Iterable[Guard], guards: Iterable[Guard]) -> None:
        self._uses = Counter([*given, *guards])
        self._bits = {guard: 1 << place for place, guard in enumerate(self._uses)}
        self._watchers: defaultdict[int, list[Guard]] = defaultdict(list)
        for guard in self._uses:
            for task in set(guard.tasks):
                self._watchers[task].append(guard)

    def pattern(self, guards: Sequence[Guard]) -> tuple[int, int]:
        """Give the bits of some guards, and those of them that are set if all pass."""
        bits = {self._bits[guard]: guard.wanted for guard in guards}
        return sum(bits), sum(bit for bit, wanted in bits.items() if wanted)

    def spend(self, guards: Sequence[Guard]) -> int:
        """Count a reading of each guard, and give the bits that no later task reads."""
        self._uses.subtract(guards)
        return sum({self._bits[guard] for guard in guards if not self._uses[guard]})

    def marks(self, task: int, ends: Iterable[Status]) -> set[int]:
        watchers = self._watchers[task]
        return {sum(self._bits[it] for it in watchers if end in it.statuses) for end in ends}
