"""Deciding a CTL goal on the cone of its tasks.

Every run ends, so "some run stays in a set for ever" means that one reaches its end within the set.
All four operators are then one backward search.
"""

from __future__ import annotations

from functools import cache

from veriplan import Step
from veriplan.logic import Always, And, Eventually, Every, Formula, Or, Some, operands
from veriplan.model import GaveUpError
from veriplan_bdd._diagrams import FALSE, Diagram, Work
from veriplan_bdd._machine import Machine, levels_of
from veriplan_reductions.questions import Shape


def judge(shape: Shape, work: Work) -> tuple[bool, list[Step] | None]:
    """Say whether the goal is true of the first state, with a run that shows it if one can."""

    def labelled() -> tuple[bool, list[Step] | None]:
        labels = _Labels(machine := Machine(shape, work))
        return labels.true(shape.goal, machine.first), labels.show(shape.goal, machine.first)

    return work.run(levels_of(shape), labelled)


class _Labels:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._searched = cache(self._search)

    def true(self, formula: Formula, state: Diagram) -> bool:
        return self._states(formula) & state != FALSE

    def _states(self, formula: Formula) -> Diagram:
        return self._machine.truth(formula, self._quantified)

    def _quantified(self, formula: Formula) -> Diagram:
        found, _ = self._searched(formula)
        return found if isinstance(formula, Some) else ~found

    def _search(self, formula: Formula) -> tuple[Diagram, Diagram | None]:
        """Find where a run shows that "some run" is true, or that "every run" is false.

        Give also the states that such a run must reach; None if it must go on to its end.
        """
        machine, path = self._machine, operands(formula)[0]
        if not (isinstance(formula, (Every, Some)) and isinstance(path, (Always, Eventually))):
            raise GaveUpError("it is neither LTL nor CTL", "undecidable")
        inner = self._states(operands(path)[0])
        wanted = machine.possible & (inner if isinstance(formula, Some) else ~inner)
        lasts = isinstance(path, Always) == isinstance(formula, Some)
        within, goal = (wanted, wanted & machine.ended) if lasts else (machine.possible, wanted)
        found = machine.grow(goal, lambda move, states: within & move.before(states))
        return found, None if lasts else goal

    def show(self, formula: Formula, state: Diagram) -> list[Step] | None:
        """Follow one run that shows why a formula is as true or false as it is in a state."""
        true = self.true(formula, state)
        if isinstance(formula, (And, Or)):
            causes = (part for part in formula.parts if self.true(part, state) == true)
            shown = (self.show(part, state) for part in causes)
            return next((steps for steps in shown if steps is not None), None)
        if not isinstance(formula, Some if true else Every):
            return None
        found, goal = self._searched(formula)
        steps, last = self._machine.walk(
            state, found, lambda here: here if goal is None or here & goal == FALSE else None
        )
        if goal is None:
            return steps
        return steps + (self.show(operands(formula.inner)[0], last) or [])
