"""A Boolean circuit that grows as questions come, and a SAT solver that keeps what it learns.

A wire is a literal: a positive number, or its negative for "not". Each gate is an "and", and only
defines its own wire, so no question's gates constrain another's.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from pysat.solvers import Minisat22  # type: ignore[import-untyped]

from veriplan.model import Meter

ON, OFF = 1, -1
_CONFLICTS = 1_000
"""The solver's work between looks at the budget. Each conflict counts as a state."""


class Circuit:
    def __init__(self) -> None:
        self._solver = Minisat22([[ON]])
        self._gates: dict[tuple[int, ...], int] = {(): ON}
        self._operands: list[tuple[int, ...] | None] = [None, ()]
        """By wire; None for an input."""
        self._at_rest = [False, True]
        """Each wire's value while every input is off."""

    def new_input(self) -> int:
        return self._wire(None, at_rest=False)

    def _wire(self, operands: tuple[int, ...] | None, *, at_rest: bool) -> int:
        self._operands.append(operands)
        self._at_rest.append(at_rest)
        return len(self._operands) - 1

    def _rests_on(self, wire: int) -> bool:
        return self._at_rest[abs(wire)] == (wire > 0)

    def all_of(self, wires: Iterable[int]) -> int:
        operands = tuple(sorted(set(wires) - {ON}))
        if OFF in operands:
            return OFF
        if len(operands) == 1:
            return operands[0]
        if operands not in self._gates:
            gate = self._wire(operands, at_rest=all(map(self._rests_on, operands)))
            self._solver.add_clause([gate, *(-each for each in operands)])
            self._solver.append_formula([[-gate, each] for each in operands])
            self._gates[operands] = gate
        return self._gates[operands]

    def any_of(self, wires: Iterable[int]) -> int:
        return -self.all_of(-each for each in wires)

    def choice(self, test: int, then: int, otherwise: int) -> int:
        if then == otherwise:
            return then
        if ON in (then, otherwise):  # One gate will do.
            return self.any_of((test, otherwise) if then == ON else (-test, then))
        return self.any_of((self.all_of((test, then)), self.all_of((-test, otherwise))))

    def solve(self, wires: Sequence[int], meter: Meter) -> list[int] | None:
        """Find inputs that turn all these wires on, with every other input off; None if none do."""
        if all(map(self._rests_on, wires)):
            return []
        for conflicts in count(0, _CONFLICTS):
            meter.check(conflicts)
            self._solver.conf_budget(_CONFLICTS)
            # With `expect_interrupt`, the solver leaves Ctrl-C to Python.
            if (found := self._solver.solve_limited(wires, expect_interrupt=True)) is not None:
                break
        return list(self._causes(wires, self._solver.get_model())) if found else None

    def _causes(self, wires: Sequence[int], solution: Sequence[int]) -> Iterator[int]:
        """Yield the inputs that a solution needs. It has many more on, for no reason.

        An "and" is on because of all its operands, and off because of any one. Inputs that this
        walk does not reach can have either value.
        """
        stack, seen = list(wires), set[int]()
        while stack:
            if (wire := stack.pop()) in seen:
                continue
            seen.add(wire)
            if (operands := self._operands[abs(wire)]) is None:
                if wire > 0:
                    yield wire
            elif wire > 0:
                stack += operands
            else:
                off = [-each for each in operands if solution[abs(each) - 1] == -each]
                stack.append(max(off, key=lambda each: (each in seen, self._rests_on(each))))
