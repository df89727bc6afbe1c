"""The states and steps of a shape, as diagrams.

A task has four bits: it has moved, it is settled, it is skipped, it fails. In a shape with guards,
a step sets the last two. In one without, they never change: they say in advance how the task will
end, and the shape describes timing alone.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count, pairwise
from typing import NamedTuple

from veriplan import Step
from veriplan.logic import (
    And,
    Formula,
    Holds,
    Is,
    Or,
    Register,
    Status,
    registers_in,
    tasks_in,
    walk,
)
from veriplan.model import Guard
from veriplan_bdd._diagrams import FALSE, TRUE, Diagram, Work, exists, variable
from veriplan_bdd._order import NARROW, arrange
from veriplan_reductions.questions import Shape
from veriplan_reductions.values import value_classes


class Bits(NamedTuple):
    moved: Diagram
    settled: Diagram
    skipped: Diagram
    fails: Diagram

    def having(self, status: Status) -> Diagram:
        if status == "pending":
            return ~self.moved
        if status == "active":
            return self.moved & ~self.settled
        if status == "skipped":
            return self.settled & self.skipped
        return self.settled & ~self.skipped & (self.fails if status == "failed" else ~self.fails)


class Move(NamedTuple):
    step: Step
    enabled: Diagram
    written: Diagram
    """The conjunction of the bits that it sets."""
    effect: Diagram
    """Their new values, in terms of bits that it leaves alone."""

    def before(self, states: Diagram) -> Diagram:
        return self.enabled & exists(self.written, states, self.effect)

    def after(self, states: Diagram) -> Diagram:
        return self.effect & exists(self.written, states, self.enabled)


def levels_of(shape: Shape) -> int:
    """Give an upper bound on the variables of a shape's machine."""
    values = sum(len(each.values).bit_length() for each in registers_in(shape.goal))
    return len(Bits._fields) * len(shape.waits) + values + 2 * sum(1 for _ in walk(shape.goal))


class Machine:
    """`tracked` are subformulas that each get a pair of spare bits, beside their tasks."""

    def __init__(self, shape: Shape, work: Work, tracked: Sequence[Formula] = ()) -> None:
        self.work = work
        self._shape = shape
        self.tasks = sorted(range(len(shape.waits)), key=lambda at: shape.waits[at].bit_count())
        """Each after all that it waits for."""
        self._direct = {waits: _nearest(waits, shape.waits) for waits in set(shape.waits)}
        self._classes = value_classes(shape.goal)
        self._ready: dict[int, Diagram] = {}
        self._passes: dict[Guard, Diagram] = {}
        self.bits: dict[int, Bits] = {}
        self._fields: dict[Register, list[Diagram]] = {}
        self.spare: dict[Formula, tuple[Diagram, Diagram]] = {}
        self._lay_out(tracked)

    def _lay_out(self, tracked: Sequence[Formula]) -> None:
        registers, fresh = registers_in(self._shape.goal), map(variable, count())
        order = arrange(range(len(self.tasks)), self._ties(registers))
        places = {task: place for place, task in enumerate(order)}
        beside: defaultdict[int, list[Register | Formula]] = defaultdict(list)
        for each in (*tracked, *registers):
            tasks = each.tasks if isinstance(each, Register) else tasks_in(each)
            beside[min(map(places.__getitem__, tasks), default=0)].append(each)
        for place in range(len(order) + 1):
            for each in beside[place]:
                if isinstance(each, Register):
                    width = max(self._classes[each.name].values()).bit_length()
                    self._fields[each] = [next(fresh) for _ in range(width)]
                else:
                    self.spare[each] = next(fresh), next(fresh)
            if place < len(order):
                self.bits[order[place]] = Bits(*(next(fresh) for _ in Bits._fields))

    def _ties(self, registers: Sequence[Register]) -> Iterator[tuple[int, int]]:
        for task, waits in enumerate(self._shape.waits):
            guards = self._shape.guards[task] if self._shape.guards else ()
            for others in (self._direct[waits], *(guard.tasks for guard in guards)):
                if len(others) <= NARROW:
                    yield from ((task, other) for other in others)
        for register in registers:
            yield from pairwise(register.tasks)
        for part in walk(self._shape.goal):
            if isinstance(part, (And, Or)) and len(part.parts) <= NARROW:
                yield from pairwise(each.task for each in part.parts if isinstance(each, Is))

    def leaf(self, leaf: Is | Holds) -> Diagram:
        if isinstance(leaf, Is):
            return self._among(leaf.task, leaf.statuses)
        classes = self._classes[leaf.register.name]
        values = {classes[value]: value for value in leaf.values}.values()
        return self.work.any_of(self._holding(leaf.register, value) for value in values)

    def truth(self, formula: Formula, temporal: Callable[[Formula], Diagram]) -> Diagram:
        """Find where a formula is true, given that of its outermost temporal parts."""
        if isinstance(formula, (Is, Holds)):
            return self.leaf(formula)
        if isinstance(formula, (And, Or)):
            join = self.work.all_of if isinstance(formula, And) else self.work.any_of
            return join(self.truth(part, temporal) for part in formula.parts)
        return temporal(formula)

    def _among(self, task: int, statuses: frozenset[Status]) -> Diagram:
        return self.work.any_of(map(self.bits[task].having, statuses))

    def _holding(self, register: Register, value: Hashable) -> Diagram:
        number = self._classes[register.name][value]
        bits = enumerate(self._fields[register])
        return self.work.all_of(bit if number >> at & 1 else ~bit for at, bit in bits)

    def _waits_over(self, waits: int) -> Diagram:
        if waits not in self._ready:
            self._ready[waits] = self.work.all_of(
                self.bits[each].settled for each in self._direct[waits]
            )
        return self._ready[waits]

    def _allowed(self, guards: Sequence[Guard]) -> Diagram:
        for guard in guards:
            if guard not in self._passes:
                some = self.work.any_of(self._among(task, guard.statuses) for task in guard.tasks)
                self._passes[guard] = some if guard.wanted else ~some
        return self.work.all_of(self._passes[guard] for guard in guards)

    @cached_property
    def first(self) -> Diagram:
        """The first state; without guards, one for each way to end."""
        values = (self._holding(each, each.values[0]) for each in self._fields)
        unset = (
            ~bit
            for bits in self.bits.values()
            for bit in (bits if self._shape.guards else bits[:2])
        )
        return self.work.all_of((*unset, *values))

    @cached_property
    def changing(self) -> Diagram:
        """The conjunction of the bits that say how far a run has come, and of the values."""
        values = (bit for field in self._fields.values() for bit in field)
        return self.work.all_of((*(it.moved & it.settled for it in self.bits.values()), *values))

    @cached_property
    def ended(self) -> Diagram:
        return self.work.all_of(bits.settled for bits in self.bits.values())

    @cached_property
    def possible(self) -> Diagram:
        """The states that runs reach, with any values of the variables.

        They need no search: a task has moved only if its waits are over, and as its guards said.
        """
        rules = []
        waiting: defaultdict[int, list[Diagram]] = defaultdict(list)
        for task, bits in self.bits.items():
            waiting[self._shape.waits[task]].append(bits.moved)
            rule = bits.settled.ite(bits.moved, ~(bits.moved & bits.skipped))
            if self._shape.guards:
                runs = self._allowed(self._shape.guards[task])
                rule &= bits.skipped.equiv(bits.moved & ~runs)
                rule &= bits.fails.imp(bits.settled & ~bits.skipped)
            rules.append(rule)
        ordered = self.work.all_of(
            self.work.any_of(moved).imp(self._waits_over(waits)) for waits, moved in waiting.items()
        )
        return self.work.all_of(rules) & ordered

    @cached_property
    def moves(self) -> Mapping[int, Sequence[Move]]:
        """Each task's moves, in the order in which a run can take them."""
        writes: defaultdict[int, list[tuple[Diagram, Diagram]]] = defaultdict(list)
        copies: defaultdict[int, list[tuple[Diagram, Diagram]]] = defaultdict(list)
        for register, field in self._fields.items():
            written = self.work.all_of(field)
            if register.at is None:
                for task, value in register.writes:
                    writes[task].append((written, self._holding(register, value)))
            else:
                same = map(Diagram.equiv, field, self._fields[register.source])
                copies[register.at].append((written, self.work.all_of(same)))
        return {task: list(self._moves(task, copies[task], writes[task])) for task in self.tasks}

    def _moves(
        self,
        task: int,
        copies: list[tuple[Diagram, Diagram]],
        writes: list[tuple[Diagram, Diagram]],
    ) -> Iterator[Move]:
        def move(
            status: Status, enabled: Diagram, sets: Diagram, *more: tuple[Diagram, Diagram]
        ) -> Move:
            written, effect = map(self.work.all_of, zip((sets, sets), *more, strict=True))
            return Move(Step(task, status), enabled, written, effect)

        moved, settled, skipped, fails = self.bits[task]
        turn, active = ~moved & self._waits_over(self._shape.waits[task]), moved & ~settled
        if self._shape.guards:
            runs = self._allowed(self._shape.guards[task])
            yield move("active", turn & runs, moved, *copies)
            if runs != TRUE:
                yield move("skipped", turn & ~runs, moved & settled & skipped)
            yield move("succeeded", active, settled, *writes)
            yield move("failed", active, settled & fails)
        else:
            yield move("active", turn & ~skipped, moved, *copies)
            yield move("skipped", turn & skipped, moved & settled)
            yield move("succeeded", active & ~fails, settled, *writes)
            yield move("failed", active & fails, settled)

    def grow(self, states: Diagram, earlier: Callable[[Move, Diagram], Diagram]) -> Diagram:
        """Add what is `earlier` by one move, until nothing is new.

        Each move sees what the one before it added, and they go from the plan's end to its start.
        So one pass follows whole runs back, and few passes are needed however long those are.
        """
        moves = [move for each in self.moves.values() for move in each][::-1]
        known = FALSE
        while states != known:
            known = states
            for move in moves:
                self.work.check()
                states |= earlier(move, states)
        return states

    def walk(
        self, state: Diagram, within: Diagram, onwards: Callable[[Diagram], Diagram | None]
    ) -> tuple[list[Step], Diagram]:
        """Take steps that stay `within` a set, until `onwards` gives None or the run ends.

        No run comes back to a state. So if each state of the set leads on to the goal within it,
        any such walk gets there.
        """
        steps: list[Step] = []
        left = dict.fromkeys(at for at in self.tasks if state & self.bits[at].settled == FALSE)
        while left and (source := onwards(state)) is not None:
            for move in (move for task in left for move in self.moves[task]):
                self.work.check()
                if (state := move.after(source) & within) != FALSE:
                    break
            else:
                raise AssertionError("no step stays within a set that was closed under some step")
            steps.append(move.step)
            if move.step.status != "active":
                del left[move.step.task]
        return steps, state


def _nearest(waits: int, before: Sequence[int]) -> list[int]:
    """List enough of a bit set of tasks that all the others come before one of them."""
    found = []
    while waits:
        found.append(last := waits.bit_length() - 1)
        waits &= ~(before[last] | 1 << last)
    return found[::-1]
