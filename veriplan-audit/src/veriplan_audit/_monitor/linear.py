"""Following one linear claim, and settling it at the earliest step."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from veriplan import Budget, Step
from veriplan.logic import (
    FALSE,
    TRUE,
    Formula,
    Next,
    Status,
    evaluate,
    registers_in,
    tasks_in,
    walk,
)
from veriplan.model import GaveUpError, Meter
from veriplan_audit._monitor.progression import MOVES, State, progress

_STEPS_LEFT: dict[Status, int] = {"pending": 2, "active": 1}
_ENDS: tuple[Status, ...] = ("skipped", "succeeded", "failed")


class Linear:
    """A claim is settled once it has the same truth on every way that its tasks can go on.

    Those ways keep to the life cycle of a task, but not to the plan, which the work may break.
    """

    def __init__(self, formula: Formula, size: int, budget: Budget) -> None:
        self.tasks = sorted(tasks_in(formula))
        self.nexts = sum(isinstance(node, Next) for node in walk(formula))
        """With an `X`, every step of the plan counts, and not just those of `tasks`."""
        self.doubt: str | None = None
        """Why the verdict may come later than it could, if so."""
        self._formula = formula
        self._budget = budget
        self._steps: list[Step] = []
        self._spare = 2 * (size - len(self.tasks))
        """The most steps that the other tasks can still take."""
        values = {register: register.values[0] for register in registers_in(formula)}
        self._state = State(dict.fromkeys(self.tasks, "pending"), values)
        self._rest = progress(formula, self._state)

    def take(self, step: Step) -> None:
        if step.task not in self._state.statuses:
            self._spare -= 2 if step.status == "skipped" else 1
        self._steps.append(step)
        self._state = self._state.after(*step)
        self._rest = progress(self._rest, self._state)

    def truth(self) -> bool | None:
        if self._rest in (TRUE, FALSE):
            return self._rest == TRUE
        seen = set()
        try:
            for truth in self._truths():
                seen.add(truth)
                if len(seen) > 1:
                    return None
        except GaveUpError as error:
            self.doubt = f"its verdict may be late, as {error}"
            return None
        return None if self.doubt else seen.pop()

    def _truths(self) -> Iterator[bool | None]:
        """Yield the truth on every way of going on, the few that usually differ first."""
        if not self.doubt:
            for steps in self._probes():
                yield evaluate(self._formula, self._steps + steps, ended=True)
            yield from self._search()

    def _probes(self) -> Iterator[list[Step]]:
        statuses = self._state.statuses
        left = [task for task in self.tasks if statuses[task] in MOVES]
        for end, order in product(_ENDS, (left, left[::-1])):
            steps = []
            for task in order:
                if statuses[task] == "active":
                    steps.append(Step(task, "succeeded" if end == "skipped" else end))
                elif end == "skipped":
                    steps.append(Step(task, end))
                else:
                    steps += [Step(task, "active"), Step(task, end)]
            yield steps
            yield sorted(steps, key=lambda step: step.status != "active")

    def _search(self) -> Iterator[bool]:
        meter = Meter(self._budget)
        # Between two steps of its own, a formula can count no more steps than it has `X`s.
        own = sum(_STEPS_LEFT.get(status, 0) for status in self._state.statuses.values())
        stack = [(self._rest, self._state, min(self._spare, self.nexts * (own + 1)))]
        seen: set[object] = set()
        while stack:
            meter.check(len(seen))
            rest, state, spare = stack.pop()
            tasks = self.tasks if self.nexts else tasks_in(rest)
            key = rest, spare, *map(state.statuses.get, tasks), *state.values.values()
            if key in seen:
                continue
            seen.add(key)
            onwards = [(state, spare - 1)] if spare else []
            for task in tasks:
                moves = MOVES.get(state.statuses[task], ())
                onwards += [(state.after(task, status), spare) for status in moves]
            for after, still in onwards:
                if (later := progress(rest, after)) in (TRUE, FALSE):
                    yield later == TRUE
                else:
                    stack.append((later, after, still))
