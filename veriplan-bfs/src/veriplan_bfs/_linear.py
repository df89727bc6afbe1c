"""Searching for a run that meets a linear goal.

A node of the search is a state and what the run still owes from that state on. Owing nothing is
success, whatever follows. Every run ends and then stays as it is, so there are no cycles to look
for: at the end, what is owed is simply true or false of the last state.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from itertools import product

from veriplan import Step
from veriplan.logic import Always, And, Eventually, Formula, Is, Next, Or, Release, Until
from veriplan.model import Meter
from veriplan_bfs._space import Space, members, space_of, tabulate
from veriplan_reductions.questions import Shape

_Node = tuple[int, int]
"""A state, and a bit set of the subformulas that must be true of the run from there."""

_MOST_REMEMBERED = 10_000
_remembered: dict[tuple[Shape, int], tuple[Step, ...] | None] = {}


def remembered_search(shape: Shape, meter: Meter) -> tuple[Step, ...] | None:
    """Search once for each shape. A plan's thousands of claims come in a few dozen."""
    if shape.guards:  # Large, and seldom the same twice.
        return search(shape, meter)
    key = shape, meter.budget.max_states
    try:
        return _remembered[key]
    except KeyError:
        if len(_remembered) >= _MOST_REMEMBERED:
            _remembered.clear()
    _remembered[key] = steps = search(shape, meter)
    return steps


def search(shape: Shape, meter: Meter) -> tuple[Step, ...] | None:
    """Find a shortest run that meets the goal, or None if there is none."""
    space = space_of(shape)
    goal = _Goal(shape.goal, space, meter)
    start = space.first, goal.whole
    parents: dict[_Node, _Node | None] = {start: None}
    queue = deque([start])
    while queue:
        meter.check(len(parents) * space.weight)
        state, owed = node = queue.popleft()
        options = goal.carry_over(owed, state)
        successors = space.successors(state) if options else []
        if 0 in options or (options and not successors and goal.true_at_end(owed, state)):
            return _path(node, parents, space)
        meter.check(len(successors) * len(options))
        for child in product(successors, options):
            if child not in parents:
                parents[child] = node
                queue.append(child)
    return None


def _path(node: _Node, parents: dict[_Node, _Node | None], space: Space) -> tuple[Step, ...]:
    steps = []
    while parent := parents[node]:
        steps.append(space.step(parent[0], node[0]))
        node = parent
    return tuple(reversed(steps))


class _Goal:
    """A formula's subformulas by number, and how each passes from one state to the next."""

    def __init__(self, formula: Formula, space: Space, meter: Meter) -> None:
        self._space = space
        self._meter = meter
        self._nodes = tabulate(formula, space)
        self._known: dict[int, list[int]] = {}
        self.whole = 1 << (len(self._nodes) - 1)

    def carry_over(self, owed: int, state: int) -> list[int]:
        """List the ways to honour what is owed in this state, as what each leaves for the next."""
        self._known.clear()
        return self._all(members(owed), state)

    def _all(self, numbers: Iterable[int], state: int) -> list[int]:
        options = [0]
        for number in numbers:
            if not (options := self._both(options, self._options(number, state))):
                break
        return options

    def _both(self, first: list[int], second: list[int]) -> list[int]:
        if len(first) > 1 and len(second) > 1:
            self._meter.check(len(first) * len(second))
        return list(dict.fromkeys(one | other for one in first for other in second))

    def _options(self, number: int, state: int) -> list[int]:
        if number not in self._known:
            self._known[number] = self._unfold(number, state)
        return self._known[number]

    def _unfold(self, number: int, state: int) -> list[int]:
        kind, mask, parts = self._nodes[number]
        again = [1 << number]
        if kind is Is:
            return [0] if state & mask else []
        if kind is And:
            return self._all(parts, state)
        if kind is Next:
            return [1 << parts[0]]
        now = [self._options(part, state) for part in parts]
        if kind is Always:
            return self._both(now[0], again)
        if kind is Release:
            return self._both(now[1], _either(now[0], again))
        if kind is Eventually:
            return _either(now[0], again)
        if kind is Until:
            return _either(now[1], self._both(now[0], again))
        return _either(*now)

    def true_at_end(self, owed: int, state: int) -> bool:
        return all(self._lasting(number, state) for number in members(owed))

    def _lasting(self, number: int, state: int) -> bool:
        """On a state that never changes, a temporal operator is as true as its last operand."""
        kind, mask, parts = self._nodes[number]
        if kind is Is:
            return bool(state & mask)
        truths = (
            self._lasting(part, state) for part in (parts if kind in (And, Or) else parts[-1:])
        )
        return any(truths) if kind is Or else all(truths)


def _either(*choices: list[int]) -> list[int]:
    options = [option for choice in choices for option in choice]
    return [0] if 0 in options else list(dict.fromkeys(options))
