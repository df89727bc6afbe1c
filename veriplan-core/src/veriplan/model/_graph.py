"""From phases and notes to a graph of waits.

The first nodes are the plan's tasks. The rest are joins, which take no steps and are settled as
soon as all that they wait for is. A group's own node is the join of its subtasks. A phase
boundary is one join, so the graph grows in step with the plan.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from veriplan._data.directory import UnresolvedError
from veriplan._data.names import PHASE, Ref
from veriplan._data.plan import Plan
from veriplan._data.source import Location
from veriplan._data.tasks import ORDER_KEYS, Phase, Task
from veriplan.logic import MEANING, Status

UNSUCCESSFUL: frozenset[Status] = frozenset({"failed", "skipped"})


@dataclass(frozen=True, slots=True)
class Test:
    """Whether some of `tasks` ends in one of `statuses`. It passes if the answer is `wanted`."""

    __test__ = False

    tasks: tuple[int, ...]
    statuses: frozenset[Status]
    wanted: bool

    def __hash__(self) -> int:
        # A test may cover a whole phase, and is looked up once for each of its tasks.
        return hash((self.tasks[:2], self.tasks[-2:], len(self.tasks), self.statuses, self.wanted))


@dataclass(frozen=True, slots=True)
class BrokenLink:
    """A note or marker whose target is missing or doubled."""

    node: int
    location: Location
    error: UnresolvedError


@dataclass(frozen=True, slots=True)
class _Gate:
    """What a task waits for, as nodes and as the names that a reader would use."""

    nodes: tuple[int, ...] = ()
    names: tuple[str, ...] = ()


def guard_tester(status_of: Callable[[int], Status]) -> Callable[[Iterable[Test]], bool]:
    """Make a function that says whether a guard passes. Ask it only once the inputs are settled.

    A whole phase may need another, so each test is worked out once.
    """
    known: dict[Test, bool] = {}

    def passes(test: Test) -> bool:
        if (answer := known.get(test)) is None:
            some = any(status_of(task) in test.statuses for task in test.tasks)
            answer = known[test] = some == test.wanted
        return answer

    return lambda guard: all(map(passes, guard))


def success_tests(members: tuple[int, ...]) -> tuple[Test, ...]:
    """A group succeeds if none of it fails and some of it runs."""
    return Test(members, MEANING["failed"], False), Test(members, MEANING["done"], True)


class Graph:
    """The waits and guards of every task."""

    def __init__(self, plan: Plan) -> None:
        self._directory = plan.directory
        size = len(plan.tasks)
        self.waits: list[tuple[int, ...]] = [()] * size
        self.guards: list[tuple[Test, ...]] = [()] * size
        self.names: list[tuple[str, ...]] = [()] * size
        self.broken: list[BrokenLink] = []
        self._joins: dict[str, int] = {}
        self._positions = count()
        above = _Gate()
        for phase in plan.phases:
            gate = above if phase.after is None else self._phase_gate(phase)
            tasks = self._lay(phase.tasks, gate, (), concurrent=phase.concurrent)
            above = _Gate((self._join(tasks),), (phase.name,))

    def _join(self, nodes: Sequence[int]) -> int:
        self.waits.append(tuple(nodes))
        return len(self.waits) - 1

    def _node(self, name: str) -> int:
        if not name.startswith(PHASE):
            return self._directory.positions(name)[0]
        if name not in self._joins:
            self._joins[name] = self._join(self._directory.positions(name))
        return self._joins[name]

    def _resolve(self, refs: Sequence[Ref], node: int, location: Location) -> Iterator[str]:
        for ref in refs:
            try:
                yield from self._directory.resolve(ref)
            except UnresolvedError as error:
                self.broken.append(BrokenLink(node, location, error))

    def _phase_gate(self, phase: Phase) -> _Gate:
        start = self._join(())
        names = tuple(self._resolve(phase.after or (), start, phase.location))
        self.waits[start] = tuple(map(self._node, names))
        return _Gate((start,), names)

    def _lay(
        self, tasks: Sequence[Task], gate: _Gate, guard: tuple[Test, ...], *, concurrent: bool
    ) -> list[int]:
        """Place sibling tasks behind a gate, and return their positions."""
        placed: list[int] = []
        rank: list[int] = []
        was_parallel = False
        for task in tasks:
            if rank and not concurrent and not (task.parallel and was_parallel):
                gate = _Gate(tuple(rank), tuple(map(self._name, rank)))
                rank = []
            was_parallel = task.parallel
            position = self._place(task, gate, guard, concurrent=concurrent)
            rank.append(position)
            placed.append(position)
        return placed

    def _name(self, position: int) -> str:
        task = self._directory.tasks[position]
        return task.id or f"line {task.location.line}"

    def _place(self, task: Task, gate: _Gate, guard: tuple[Test, ...], *, concurrent: bool) -> int:
        position = next(self._positions)
        start = self._join(()) if task.subtasks else position
        if task.notes:
            targets: dict[str, list[str]] = {key: [] for key in ORDER_KEYS}
            for note in task.notes:
                if note.targets:
                    targets[note.key].extend(self._resolve(note.targets, start, note.location))
            noted = [name for names in targets.values() for name in names]
            gate = _Gate(
                tuple(dict.fromkeys((*gate.nodes, *map(self._node, noted)))),
                tuple(dict.fromkeys((*gate.names, *noted))),
            )
            guard = (*guard, *self._tests(targets["needs"], targets["on-failure"]))
        self.waits[start], self.names[position] = gate.nodes, gate.names
        if task.subtasks:
            inner = _Gate((start,), gate.names)
            subtasks = self._lay(task.subtasks, inner, guard, concurrent=concurrent)
            self.waits[position] = tuple(subtasks)
        else:
            self.guards[position] = guard
        return position

    def _tests(self, needs: Sequence[str], triggers: Sequence[str]) -> Iterator[Test]:
        needed = [self._directory.members(name) for name in needs]
        if singles := tuple(members[0] for members in needed if len(members) == 1):
            yield Test(singles, UNSUCCESSFUL, False)
        for members in needed:
            if len(members) > 1:
                yield from success_tests(members)
        if triggers:
            yield Test(self._directory.all_members(triggers), MEANING["failed"], True)
