"""Deciding a CTL goal.

No run comes back to a state, so no fixed points are needed: one pass from the last states to the
first labels each with the subformulas that are true of it.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from itertools import pairwise

from veriplan import Step
from veriplan.logic import Always, And, Every, Is, Or, Some
from veriplan.model import Meter
from veriplan_bfs._space import space_of, tabulate
from veriplan_reductions.questions import Shape


def judge(shape: Shape, meter: Meter) -> tuple[bool, tuple[Step, ...] | None]:
    """Say whether the goal is true of the first state, with a run that shows it if one can."""
    labelling = _Labelling(shape, meter)
    return labelling.verdict, labelling.evidence()


class _Labelling:
    def __init__(self, shape: Shape, meter: Meter) -> None:
        self._space = space_of(shape)
        self._table = tabulate(shape.goal, self._space)
        self._meter = meter
        self._labels = self._explore()
        for state in sorted(self._labels, reverse=True):
            meter.check()
            self._labels[state] = self._label(state)
        self.verdict = self._true(len(self._table) - 1, self._space.first)

    def _explore(self) -> dict[int, int]:
        seen = {self._space.first: 0}
        queue = deque(seen)
        while queue:
            self._meter.check(len(seen) * self._space.weight)
            fresh = [each for each in self._space.successors(queue.popleft()) if each not in seen]
            seen.update(dict.fromkeys(fresh, 0))
            queue.extend(fresh)
        return seen

    def _label(self, state: int) -> int:
        later = [self._labels[each] for each in self._space.successors(state)]
        label = 0
        for number, (kind, mask, parts) in enumerate(self._table):
            now = [bool(label >> part & 1) for part in parts]
            if kind is Is:
                true = bool(state & mask)
            elif kind in (Every, Some) and later:
                onwards = (all if kind is Every else any)(each >> number & 1 for each in later)
                lasting = self._table[parts[0]].kind is Always
                true = (now[0] and onwards) if lasting else (now[0] or onwards)
            else:  # `Always` and `Eventually` only pass their operand's truth to their quantifier.
                true = any(now) if kind is Or else all(now)
            label |= true << number
        return label

    def _true(self, number: int, state: int) -> bool:
        return bool(self._labels[state] >> number & 1)

    def evidence(self) -> tuple[Step, ...] | None:
        states = self._show(len(self._table) - 1, self._space.first)
        return (
            None if states is None else tuple(self._space.step(*pair) for pair in pairwise(states))
        )

    def _show(self, number: int, state: int) -> list[int] | None:
        """Follow one run that shows why a subformula is as true or false as it is in a state.

        One run can show that "some run" is true or that "every run" is false, and nothing else.
        """
        kind, _, parts = self._table[number]
        true = self._true(number, state)
        if kind in (And, Or):
            shown = (self._show(part, state) for part in parts if self._true(part, state) == true)
            return next((states for states in shown if states is not None), None)
        if kind is Is or true != (kind is Some):
            return None
        operator, _, (inner,) = self._table[parts[0]]
        if (operator is Always) == true:
            return self._follow(state, lambda each: self._true(number, each) == true)
        states = self._nearest(state, lambda each: self._true(inner, each) == true)
        return states[:-1] + (self._show(inner, states[-1]) or states[-1:])

    def _follow(self, state: int, keeps: Callable[[int], bool]) -> list[int]:
        states = [state]
        while successors := self._space.successors(states[-1]):
            states.append(next(filter(keeps, successors)))
        return states

    def _nearest(self, state: int, wanted: Callable[[int], bool]) -> list[int]:
        parents = {state: state}
        queue = deque(parents)
        while not wanted(found := queue.popleft()):
            for each in self._space.successors(found):
                if each not in parents:
                    parents[each] = found
                    queue.append(each)
        states = [found]
        while states[-1] != state:
            states.append(parents[states[-1]])
        return states[::-1]
