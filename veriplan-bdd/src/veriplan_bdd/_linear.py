"""Finding a run that meets a linear goal.

A run is a free pair of an interleaving and a choice of failures, so the question splits in two.
Timing: for which endings of the named tasks does some interleaving meet the goal? That depends only
on the goal and the order among those tasks, and many claims share the answer. Outcomes: can the
plan bring one of those endings about?
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache

from veriplan import Step
from veriplan.logic import (
    Always,
    Eventually,
    Formula,
    Holds,
    Next,
    Release,
    Status,
    Until,
    contains,
    is_propositional,
    operands,
    walk,
)
from veriplan.model import Model
from veriplan_bdd._circuit import OFF, ON
from veriplan_bdd._diagrams import FALSE, Diagram, Work, exists, least, shared, translate
from veriplan_bdd._machine import Machine, Move, levels_of
from veriplan_bdd.outcomes import Outcomes
from veriplan_reductions.questions import Path, Shape, timing_shape
from veriplan_reductions.wide import Subgoal

_TEMPORAL = (Next, Always, Eventually, Until, Release)
_MOST_REMEMBERED = 1_000
_timings: dict[Shape, _Timing] = {}
shared.append(_timings)


def find_run(model: Model, subgoal: Subgoal, work: Work) -> Path | None:
    shape, tasks = timing_shape(model, subgoal.goal)

    def search() -> Path | None:
        timing, outcomes = _timing(shape, work), Outcomes(model, work.meter)

        def choice(level: int, then: int, otherwise: int) -> int:
            work.meter.check()
            slot, is_skip = timing.meanings[level]
            test = -outcomes.runs(tasks[slot]) if is_skip else outcomes.fails(tasks[slot])
            return outcomes.circuit.choice(test, then, otherwise)

        if (fitting := translate(timing.endings, (ON, OFF), choice)) == OFF:
            return None
        failures = outcomes.failures([fitting, *map(outcomes.passes, subgoal.given)])
        if failures is None:
            return None
        ends = model.outcomes(tasks, failures)
        steps = timing.steps(tuple(ends[task] for task in tasks))
        own = (Step(tasks[slot], status) for slot, status in steps)
        return (*subgoal.opening(model, failures), *own), failures

    return work.run(levels_of(shape), search)


def _timing(shape: Shape, work: Work) -> _Timing:
    if (timing := _timings.get(shape)) is None:
        goal = shape.goal
        simple = isinstance(goal, Eventually) and is_propositional(goal.inner)
        timing = (_Moment if simple and not contains(goal, Holds) else _Tableau)(shape, work)
        if len(_timings) >= _MOST_REMEMBERED:
            _timings.clear()
        _timings[shape] = timing
    timing.machine.work = work
    return timing


class _Timing(ABC):
    endings: Diagram
    """The endings under which some interleaving meets the goal."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.meanings: Mapping[int | None, tuple[int, bool]] = {
            bit.node_var(): (task, bit is bits.skipped)
            for task, bits in machine.bits.items()
            for bit in (bits.skipped, bits.fails)
        }
        """For each level of `endings`: its task, and whether it is the skip or the failure."""
        self._runs: dict[tuple[Status, ...], Sequence[Step]] = {}

    def steps(self, ending: tuple[Status, ...]) -> Sequence[Step]:
        """Give an interleaving that meets the goal under one of the `endings`."""
        if ending not in self._runs:
            fixed = self.machine.work.all_of(
                bit if ending[task] == status else ~bit
                for task, bits in self.machine.bits.items()
                for bit, status in ((bits.skipped, "skipped"), (bits.fails, "failed"))
            )
            self._runs[ending] = self._steps(ending, fixed)
        return self._runs[ending]

    @abstractmethod
    def _steps(self, ending: tuple[Status, ...], fixed: Diagram) -> Sequence[Step]: ...


class _Moment(_Timing):
    """The goal is to reach a state, as for an invariant. That takes no fixpoint."""

    def __init__(self, shape: Shape, work: Work) -> None:
        super().__init__(machine := Machine(shape, work))
        self._states = machine.possible & machine.truth(operands(shape.goal)[0], _no_future)
        self.endings = self._states.exists(machine.changing)

    def _steps(self, ending: tuple[Status, ...], fixed: Diagram) -> Sequence[Step]:
        true = set(least(self._states & fixed))
        steps = []
        for task in self.machine.tasks:
            bits = self.machine.bits[task]
            if bits.moved.node_var() in true and ending[task] != "skipped":
                steps.append(Step(task, "active"))
            if bits.settled.node_var() in true:
                steps.append(Step(task, ending[task]))
        return steps


def _no_future(formula: Formula) -> Diagram:
    raise ValueError(f"{type(formula).__name__} has no truth in a single state")


class _Tableau(_Timing):
    """Any linear goal. Two bits for each temporal subformula say what a run owes.

    One says that the subformula must be true from this state on, and one from the next. Every run
    ends and then stays as it is, so no debt can be put off for ever and no fairness is needed.
    """

    def __init__(self, shape: Shape, work: Work) -> None:
        temporal = (it for it in walk(shape.goal) if isinstance(it, _TEMPORAL))
        debts = [shape.goal, *(it.inner if isinstance(it, Next) else it for it in temporal)]
        super().__init__(machine := Machine(shape, work, list(dict.fromkeys(debts))))
        self._unfolded, self._lasting = cache(self._unfold), cache(self._last)
        pairs = machine.spare.items()
        self._now = work.all_of(now for _, (now, _) in pairs)
        self._next = work.all_of(later for _, (_, later) in pairs)
        self._same = work.all_of(now.equiv(later) for _, (now, later) in pairs)
        self._paid = work.all_of(~later for _, (_, later) in pairs)
        self._rule = machine.possible & work.all_of(
            now.imp(machine.truth(debt, self._unfolded)) for debt, (now, _) in pairs
        )
        at_end = work.all_of(
            now.imp(machine.truth(debt, self._lasting)) for debt, (now, _) in pairs
        )
        last = (
            exists(self._next, self._rule, self._paid) | machine.possible & machine.ended & at_end
        )
        self._payable = machine.grow(last, self._earlier)
        """The states and debts from which some run pays them all."""
        self._start = machine.first & work.all_of(
            now if debt == shape.goal else ~now for debt, (now, _) in pairs
        )
        self.endings = exists(machine.changing & self._now, self._payable, self._start)

    def _earlier(self, move: Move, payable: Diagram) -> Diagram:
        return exists(self._next, self._rule, exists(self._now, move.before(payable), self._same))

    def _unfold(self, formula: Formula) -> Diagram:
        """Say what a temporal formula asks of this state, and what it leaves for the next."""
        if isinstance(formula, Next):
            return self.machine.spare[formula.inner][1]
        again = self.machine.spare[formula][1]
        *left, right = (self.machine.truth(each, self._unfolded) for each in operands(formula))
        if isinstance(formula, (Eventually, Until)):
            return right | (left[0] & again if left else again)
        return right & (left[0] | again if left else again)

    def _last(self, formula: Formula) -> Diagram:
        """On a state that never changes, a temporal operator is as true as its last operand."""
        return self.machine.truth(operands(formula)[-1], self._lasting)

    def _steps(self, ending: tuple[Status, ...], fixed: Diagram) -> Sequence[Step]:
        def onwards(state: Diagram) -> Diagram | None:
            left = exists(self._now, state, self._rule)
            return exists(self._next, left, self._same) if left & self._paid == FALSE else None

        return self.machine.walk(self._start & fixed, self._payable, onwards)[0]
