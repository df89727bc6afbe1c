"""Following one linear claim, and settling it at the earliest step.

This is formula progression: after each state, keep what the rest of the run must meet.
Formulas here are expanded and in normal form, so they have no negation.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product

from veriplan import Budget, Step
from veriplan.logic import (
    FALSE,
    SETTLED,
    STATUSES,
    TRUE,
    Always,
    And,
    Eventually,
    Formula,
    Holds,
    Is,
    Next,
    Or,
    Register,
    Release,
    Status,
    Until,
    evaluate,
    registers_in,
    tasks_in,
    walk,
)
from veriplan.model import GaveUpError, Meter

_STEPS_LEFT: dict[Status, int] = {"pending": 2, "active": 1}
_ENDS: tuple[Status, ...] = ("skipped", "succeeded", "failed")
MOVES: dict[Status, tuple[Status, ...]] = {
    "pending": ("skipped", "active"),
    "active": ("succeeded", "failed"),
}
"""The life cycle of a task."""
_AHEAD: dict[Status, frozenset[Status]] = {
    "pending": frozenset(STATUSES),
    "active": frozenset({"active", *MOVES["active"]}),
    **{status: frozenset({status}) for status in SETTLED},
}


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
        self._state = _State(dict.fromkeys(self.tasks, "pending"), values)
        self._rest = _progress(formula, self._state)

    def take(self, step: Step) -> None:
        if step.task not in self._state.statuses:
            self._spare -= 2 if step.status == "skipped" else 1
        self._steps.append(step)
        self._state = self._state.after(*step)
        self._rest = _progress(self._rest, self._state)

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
                if (later := _progress(rest, after)) in (TRUE, FALSE):
                    yield later == TRUE
                else:
                    stack.append((later, after, still))


@dataclass(frozen=True, slots=True)
class _State:
    """The statuses of a claim's tasks, and the values of its variables."""

    statuses: Mapping[int, Status]
    values: Mapping[Register, object]

    def after(self, task: int, status: Status) -> _State:
        if task not in self.statuses:
            return self
        values = dict(self.values)
        for register, value in self.values.items():
            if register.at is None and status == "succeeded":
                values[register] = dict(register.writes).get(task, value)
            elif (register.at, status) == (task, "active"):
                values[register] = self.values[register.source]
        return _State({**self.statuses, task: status}, values)

    def shows(self, leaf: Is | Holds) -> bool:
        if isinstance(leaf, Is):
            return self.statuses[leaf.task] in leaf.statuses
        return self.values[leaf.register] in leaf.values

    def fixes(self, leaf: Is | Holds) -> bool:
        """Whether no later step can change the truth of a leaf."""
        if isinstance(leaf, Is):
            ahead = _AHEAD[self.statuses[leaf.task]]
            return ahead <= leaf.statuses or ahead.isdisjoint(leaf.statuses)
        if leaf.register.at is not None:
            return self.statuses[leaf.register.at] != "pending"
        return all(self.statuses[task] in SETTLED for task in leaf.register.tasks)


def _progress(formula: Formula, state: _State) -> Formula:
    """Say what the rest of a run must meet. It is TRUE or FALSE once its tasks are settled."""
    return _absorb(_fold(_unroll(formula, state), state), {})


def _unroll(formula: Formula, state: _State) -> Formula:
    match formula:
        case Is() | Holds():
            return TRUE if state.shows(formula) else FALSE
        case And(parts) | Or(parts):
            return _join(type(formula), (_unroll(part, state) for part in parts))
        case Next(inner):
            return inner
        case Always(inner):
            return _join(And, (_unroll(inner, state), formula))
        case Eventually(inner):
            return _join(Or, (_unroll(inner, state), formula))
        case Until(left, right):
            return _join(Or, (_unroll(right, state), _join(And, (_unroll(left, state), formula))))
        case Release(left, right):
            return _join(And, (_unroll(right, state), _join(Or, (_unroll(left, state), formula))))
        case _:
            raise ValueError(f"{type(formula).__name__} is not part of a linear normal form")


def _fold(formula: Formula, state: _State) -> Formula:
    """Replace whatever can no longer change by its truth."""
    match formula:
        case Is() | Holds() if state.fixes(formula):
            return TRUE if state.shows(formula) else FALSE
        case And(parts) | Or(parts):
            return _join(type(formula), (_fold(part, state) for part in parts))
        case Next(inner) | Always(inner) | Eventually(inner):
            inner = _fold(inner, state)
            return inner if inner in (TRUE, FALSE) else type(formula)(inner)
        case Until(left, right) | Release(left, right):
            right = _fold(right, state)
            return right if right in (TRUE, FALSE) else type(formula)(_fold(left, state), right)
        case _:
            return formula


def _absorb(formula: Formula, known: Mapping[Formula, Formula]) -> Formula:
    """Simplify each part given its siblings, or an `Until` would nest deeper at every step."""
    if not isinstance(formula, (And, Or)):
        return known.get(formula, formula)
    kind = type(formula)
    plain = [part for part in formula.parts if not isinstance(part, (And, Or))]
    given: dict[Formula, Formula] = {**dict.fromkeys(plain, kind(())), **known}
    return _join(
        kind,
        (_absorb(part, given if isinstance(part, (And, Or)) else known) for part in formula.parts),
    )


def _join(kind: type[And | Or], parts: Iterable[Formula]) -> Formula:
    decisive = FALSE if kind is And else TRUE
    flat: dict[Formula, None] = {}
    for part in parts:
        if part == decisive:
            return decisive
        flat.update(dict.fromkeys(part.parts if isinstance(part, kind) else (part,)))
    return next(iter(flat)) if len(flat) == 1 else kind(tuple(flat))
