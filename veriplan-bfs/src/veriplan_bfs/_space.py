"""The states of a shape, the steps between them, and a goal as masks of those states.

A state is one integer with five bits for each task, of which the one for its status is set. Any
question about statuses is then a single mask. Each step moves a bit higher, so it makes the
integer larger. The values of variables lie below all of those bits.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from veriplan import Step
from veriplan.logic import (
    SETTLED,
    STATUSES,
    Formula,
    Holds,
    Is,
    Register,
    Status,
    contains,
    operands,
    registers_in,
)
from veriplan_reductions.questions import Shape
from veriplan_reductions.values import value_classes

_PLANE = {status: plane for plane, status in enumerate(STATUSES)}


def space_of(shape: Shape) -> Space:
    if shape.endings:
        return _Listed(shape)
    return _Valued(shape) if contains(shape.goal, Holds) else _Guarded(shape)


class Space(ABC):
    def __init__(self, shape: Shape) -> None:
        self.size = len(shape.waits)
        self.registers = Registers(shape.goal)
        self._low = self.registers.width
        self._tasks = (1 << self.size) - 1
        self.first = (self._tasks << self._low) | self.registers.first
        self.weight = 1 + self.size // 200
        """How many usual states one of these counts as, for its memory."""
        self._waits = shape.waits

    def mask(self, task: int, statuses: Iterable[Status]) -> int:
        return sum(1 << (self._start(status) + task) for status in statuses)

    def _having(self, state: int, status: Status) -> int:
        return (state >> self._start(status)) & self._tasks

    def _start(self, status: Status) -> int:
        """Find where the bits of a status begin."""
        return self._low + _PLANE[status] * self.size

    def successors(self, state: int) -> list[int]:
        """List the state after each possible step, successes first."""
        pending, active = self._having(state, "pending"), self._having(state, "active")
        ready = [task for task in members(pending) if not self._waits[task] & (pending | active)]
        return [
            state ^ self.mask(task, ("active" if active >> task & 1 else "pending", status))
            for task, status in self._moves(state, members(active), ready)
        ]

    @abstractmethod
    def _moves(
        self, state: int, active: Iterable[int], ready: Iterable[int]
    ) -> Iterator[tuple[int, Status]]:
        """Yield each of these tasks with each status that it can take next."""

    def step(self, before: int, after: int) -> Step:
        """Name the step between two neighbouring states."""
        plane, task = divmod((after & ~before).bit_length() - 1 - self._low, self.size)
        return Step(task, STATUSES[plane])


class _Listed(Space):
    """A shape whose tasks may end in any of the ways that it lists."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self._all = (1 << len(shape.endings)) - 1
        self._endings = [
            {
                status: sum(
                    1 << at for at, each in enumerate(shape.endings) if each[task] == status
                )
                for status in SETTLED
            }
            for task in range(self.size)
        ]

    def _moves(
        self, state: int, active: Iterable[int], ready: Iterable[int]
    ) -> Iterator[tuple[int, Status]]:
        possible = self._still_possible(state)
        for task in active:
            for status in ("succeeded", "failed"):
                if possible & self._endings[task][status]:
                    yield task, status
        for task in ready:
            skipping = possible & self._endings[task]["skipped"]
            if possible != skipping:
                yield task, "active"
            if skipping:
                yield task, "skipped"

    def _still_possible(self, state: int) -> int:
        endings = self._all
        for status in SETTLED:
            for task in members(self._having(state, status)):
                endings &= self._endings[task][status]
        for task in members(self._having(state, "active")):
            endings &= ~self._endings[task]["skipped"]
        return endings


class _Guarded(Space):
    """A shape whose tasks run if they pass their guards.

    Where neither the goal nor a guard can tell a task's failure from its success, the two lead to
    the same futures, and only success is explored.
    """

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self._guards = [
            [
                (sum(self.mask(task, test.statuses) for task in set(test.tasks)), test.wanted)
                for test in guard
            ]
            for guard in shape.guards
        ]
        self._fallible = shape.fallible()

    def _moves(
        self, state: int, active: Iterable[int], ready: Iterable[int]
    ) -> Iterator[tuple[int, Status]]:
        for task in active:
            yield task, "succeeded"
            if task in self._fallible:
                yield task, "failed"
        for task in ready:
            runs = all(bool(state & mask) == wanted for mask, wanted in self._guards[task])
            yield task, "active" if runs else "skipped"


class _Valued(_Guarded):
    """A guarded shape whose goal asks about variables.

    A setter can always fail. If only its variables can tell, the failure is stored as a success
    that wrote nothing, so that a line of setters does not double the states with each one.
    """

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self._forgotten = self.registers.writes.keys() - self._fallible

    def successors(self, state: int) -> list[int]:
        found = []
        for after in super().successors(state):
            task, status = super().step(state, after)
            if status == "succeeded":
                found.append(self.registers.after_success(after, task))
                if task in self._forgotten and found[-1] != after:
                    found.append(after)
            elif status == "active":
                found.append(self.registers.after_start(after, task))
            else:
                found.append(after)
        return found

    def step(self, before: int, after: int) -> Step:
        step = super().step(before, after)
        if step.status == "succeeded" and self.registers.after_success(after, step.task) != after:
            return Step(step.task, "failed")
        return step


def members(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


class Registers:
    """The values of a goal's registers, as the lowest bits of a state.

    Each register has a bit for each class of values that the goal can tell apart.
    """

    def __init__(self, goal: Formula) -> None:
        self.width = 0
        self.first = 0
        self._fields: dict[Register, tuple[int, int]] = {}
        """Where a register's bits begin, and those bits."""
        self._classes = value_classes(goal)
        self.writes: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        """By task: the bits that its success clears, and the one that it sets."""
        self._copies: defaultdict[int, list[tuple[Register, Register]]] = defaultdict(list)
        for register in registers_in(goal):
            if register.at is not None:
                self._copies[register.at].append((register, register.source))
            size = max(self._classes[register.name].values()) + 1
            self._fields[register] = self.width, ((1 << size) - 1) << self.width
            self.width += size
            self.first |= self._bit(register, register.values[0])
            for task, value in register.writes if register.at is None else ():
                self.writes[task].append((self._fields[register][1], self._bit(register, value)))

    def _bit(self, register: Register, value: object) -> int:
        return 1 << (self._fields[register][0] + self._classes[register.name][value])

    def mask(self, leaf: Holds) -> int:
        return sum({self._bit(leaf.register, value) for value in leaf.values})

    def after_start(self, state: int, task: int) -> int:
        for copy, source in self._copies.get(task, ()):
            (to, cleared), (start, read) = self._fields[copy], self._fields[source]
            state = (state & ~cleared) | ((state & read) >> start << to)
        return state

    def after_success(self, state: int, task: int) -> int:
        for cleared, bit in self.writes.get(task, ()):
            state = (state & ~cleared) | bit
        return state


class Subformula(NamedTuple):
    kind: type
    mask: int
    """For a leaf, the bits of a state that make it true."""
    parts: tuple[int, ...]
    """Its operands' places in the table."""


def tabulate(goal: Formula, space: Space) -> list[Subformula]:
    """List each subformula after its operands. The goal itself comes last."""
    places: dict[Subformula, int] = {}

    def place(formula: Formula) -> int:
        if isinstance(formula, Holds):  # To a search, it is one more mask.
            return places.setdefault(Subformula(Is, space.registers.mask(formula), ()), len(places))
        mask = space.mask(formula.task, formula.statuses) if isinstance(formula, Is) else 0
        parts = tuple(map(place, operands(formula)))
        return places.setdefault(Subformula(type(formula), mask, parts), len(places))

    place(goal)
    return list(places)
