"""The values of a goal's registers, as the lowest bits of a state."""

from __future__ import annotations

from collections import defaultdict

from veriplan.logic import Formula, Holds, Register, registers_in, walk


class Registers:
    """Each register has a bit for each class of values that the goal can tell apart."""

    def __init__(self, goal: Formula) -> None:
        self.width = 0
        self.first = 0
        self._fields: dict[Register, tuple[int, int]] = {}
        """Where a register's bits begin, and those bits."""
        self._classes: dict[str, dict[object, int]] = {}
        self.writes: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        """By task: the bits that its success clears, and the one that it sets."""
        self._copies: defaultdict[int, list[tuple[Register, Register]]] = defaultdict(list)
        leaves = [leaf for leaf in walk(goal) if isinstance(leaf, Holds)]
        for register in registers_in(goal):
            if register.at is None:
                self._classify(register, leaves)
            else:
                self._copies[register.at].append((register, register.source))
            size = max(self._classes[register.name].values()) + 1
            self._fields[register] = self.width, ((1 << size) - 1) << self.width
            self.width += size
            self.first |= self._bit(register, register.values[0])
            for task, value in register.writes if register.at is None else ():
                self.writes[task].append((self._fields[register][1], self._bit(register, value)))

    def _classify(self, register: Register, leaves: list[Holds]) -> None:
        asked = [leaf.values for leaf in leaves if leaf.register.name == register.name]
        numbers: dict[tuple[bool, ...], int] = {}
        self._classes[register.name] = {
            value: numbers.setdefault(tuple(value in each for each in asked), len(numbers))
            for value in (None, *register.values)
        }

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
