"""From phases and notes to a graph of waits, and which of its nodes come before which.

The first nodes are the plan's tasks. The rest are joins, which take no steps and are settled as
soon as all that they wait for is. A group's own node is the join of its subtasks. A phase
boundary is one join, so the graph grows in step with the plan.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, count, groupby
from math import prod

from veriplan._data.plan import Plan
from veriplan._data.source import Location
from veriplan._data.tasks import ORDER_KEYS, Note, Phase, Task, UnresolvedError
from veriplan.logic import MEANING, Status
from veriplan.wording import PHASE, Ref

UNSUCCESSFUL: frozenset[Status] = frozenset({"failed", "skipped"})
_MOST_CLAUSES = 1_024


@dataclass(frozen=True, slots=True)
class Guard:
    """Whether some of `tasks` ends in one of `statuses`. It passes if the answer is `wanted`.

    Every note becomes guards of this one form, on tasks that the guarded task waits for:

        needs: A, B       none of them is failed or skipped
        needs: A or B     some of them succeeded
        on-failure: A, B  some of them failed
        unless: A, B      none of them succeeded or failed
        stop-on-failure   none of the earlier stops failed, in the short form of `with_stops`
    """

    tasks: tuple[int, ...]
    statuses: frozenset[Status]
    wanted: bool

    def __hash__(self) -> int:
        # A guard may cover a whole phase, and is looked up once for each of its tasks.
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

    def __or__(self, other: _Gate) -> _Gate:
        nodes, names = (*self.nodes, *other.nodes), (*self.names, *other.names)
        return _Gate(tuple(dict.fromkeys(nodes)), tuple(dict.fromkeys(names)))


@dataclass(frozen=True, slots=True, eq=False)
class Choice:
    """`or`, or `[needs: 2]`: in some one of `ways`, every task but its handlers succeeded."""

    ways: tuple[tuple[int, ...], ...]


_Terms = tuple[Guard | Choice, ...]


def guard_checker(status_of: Callable[[int], Status]) -> Callable[[Iterable[Guard]], bool]:
    """Make a function that says whether guards pass. Ask it only once their tasks are settled.

    A whole phase may need another, so each guard is worked out once.
    """
    passes = cache(lambda it: any(status_of(at) in it.statuses for at in it.tasks) == it.wanted)
    return lambda guards: all(map(passes, guards))


def success_guards(members: tuple[int, ...]) -> tuple[Guard, ...]:
    """A group succeeds if none of it fails and some of it runs."""
    return Guard(members, MEANING["failed"], False), Guard(members, MEANING["done"], True)


class Graph:
    """The waits and guards of every task."""

    def __init__(self, plan: Plan) -> None:
        self._directory = plan.directory
        size = len(plan.tasks)
        self.waits: list[tuple[int, ...]] = [()] * size
        self.terms: dict[int, _Terms] = {}
        self.names: list[tuple[str, ...]] = [()] * size
        self.broken: list[BrokenLink] = []
        self._marked: dict[int, tuple[_Gate, _Terms]] = {}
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
        self, tasks: Sequence[Task], gate: _Gate, terms: _Terms, *, concurrent: bool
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
            position = self._place(task, gate, terms, concurrent=concurrent)
            rank.append(position)
            placed.append(position)
        return placed

    def _name(self, position: int) -> str:
        task = self._directory.tasks[position]
        return task.id or f"line {task.location.line}"

    def _place(self, task: Task, gate: _Gate, terms: _Terms, *, concurrent: bool) -> int:
        position = next(self._positions)
        start = self._join(()) if task.subtasks else position
        marked = [self._markers(task.markers)] if task.markers else []
        for noted, own in (*marked, self._read(task.notes, start)) if task.notes else marked:
            gate, terms = (gate | noted, terms + own) if noted.nodes else (gate, terms)
        self.waits[start], self.names[position] = gate.nodes, gate.names
        if task.subtasks:
            inner = _Gate((start,), gate.names)
            subtasks = self._lay(task.subtasks, inner, terms, concurrent=concurrent)
            self.waits[position] = tuple(subtasks)
        elif terms:
            self.terms[position] = terms
        return position

    def _markers(self, markers: tuple[Note, ...]) -> tuple[_Gate, _Terms]:
        """Read headings' notes once for all their tasks, which wait for them through one join."""
        if id(markers) not in self._marked:
            gate, terms, noted = _Gate(), _Terms(), [it for it in markers if it.targets]
            for _, notes in groupby(noted, lambda note: note.location):
                start = self._join(())
                named, own = self._read(tuple(notes), start, heading=True)
                self.waits[start] = named.nodes
                gate, terms = gate | _Gate((start,), named.names), terms + own
            self._marked[id(markers)] = gate, terms
        return self._marked[id(markers)]

    def _read(
        self, notes: Sequence[Note], node: int, heading: bool = False
    ) -> tuple[_Gate, _Terms]:
        """Find what the notes of one task or heading wait for, and what they ask of it."""
        named: dict[str, list[str]] = {key: [] for key in (*ORDER_KEYS, "choice")}
        choices, members = list[Choice](), self._directory.members
        for note in (note for note in notes if note.targets):
            names = list(self._resolve(note.targets, node, note.location))
            if note.any_of and prod(len(members(it)) for it in names) > _MOST_CLAUSES:
                error = UnresolvedError("this `or` joins too many tasks", "Name each one's last.")
                self.broken.append(BrokenLink(node, note.location, error))
            elif note.any_of and names:
                choices.append(Choice(tuple(map(members, names))))
            for name in names:
                whole = heading and note.key == "needs" and name.startswith(PHASE)
                choices += [Choice((members(name),))] if whole and not note.any_of else ()
                named["choice" if whole or note.any_of else note.key].append(name)
        noted = tuple(chain.from_iterable(named.values()))
        return _Gate(tuple(map(self._node, noted)), noted), (*self._guards(named), *choices)

    def _guards(self, named: Mapping[str, Sequence[str]]) -> Iterator[Guard]:
        needed = [self._directory.members(name) for name in named["needs"]]
        if singles := tuple(members[0] for members in needed if len(members) == 1):
            yield Guard(singles, UNSUCCESSFUL, False)
        for members in needed:
            if len(members) > 1:
                yield from success_guards(members)
        if triggers := named["on-failure"]:
            yield Guard(self._directory.all_members(triggers), MEANING["failed"], True)
        if rivals := named["unless"]:
            yield Guard(self._directory.all_members(rivals), MEANING["done"], False)


_Runs = tuple[int, ...]
"""Sorted bounds: start, end, start, end, each end being one past its run."""


def postorder(
    roots: Iterable[int], before: Callable[[int], Iterable[int]], seen: set[int]
) -> Iterator[int]:
    """Yield each unseen root after the unseen nodes before it, adding them to `seen`."""
    for root in roots:
        if root in seen:
            continue
        seen.add(root)
        stack = [(root, iter(before(root)))]
        while stack:
            for node in stack[-1][1]:
                if node not in seen:
                    seen.add(node)
                    stack.append((node, iter(before(node))))
                    break
            else:
                yield stack.pop()[0]


class Order:
    """The transitive closure of a graph without cycles.

    Nodes are ranked as a depth-first walk leaves them, so all that comes before a node forms a few
    runs of ranks, and most often one. Storing those runs takes space in step with the plan, where a
    bit set for each node would take its square.
    """

    def __init__(self, before: Sequence[Sequence[int]]) -> None:
        self._rank = [0] * len(before)
        self._runs: list[_Runs] = [()] * len(before)
        nodes = postorder(reversed(range(len(before))), before.__getitem__, set())
        for rank, node in enumerate(nodes):
            self._rank[node] = rank
            self._runs[node] = _merge(
                [run for each in before[node] for run in (self._runs[each], self._own(each))]
            )

    def _own(self, node: int) -> _Runs:
        return self._rank[node], self._rank[node] + 1

    def precedes(self, first: int, second: int) -> bool:
        return bisect_right(self._runs[second], self._rank[first]) % 2 == 1

    def after_all(self, nodes: Iterable[int]) -> Callable[[int], bool]:
        """Make a quick test of whether all of `nodes` precede a node."""
        wanted = _merge([self._own(node) for node in nodes])

        def test(node: int) -> bool:
            runs = self._runs[node]
            return all(
                (at := bisect_right(runs, start)) % 2 == 1 and end <= runs[at]
                for start, end in _pairs(wanted)
            )

        return test

    def after_any(self, nodes: Iterable[int]) -> Callable[[int], bool]:
        """Make a quick test of whether some of `nodes` precedes a node."""
        ranks = sorted(self._rank[node] for node in nodes)
        return lambda node: any(
            bisect_left(ranks, start) < bisect_left(ranks, end)
            for start, end in _pairs(self._runs[node])
        )

    def before_any(self, nodes: Iterable[int]) -> Callable[[int], bool]:
        """Make a quick test of whether a node precedes some of `nodes`."""
        runs = _merge([self._runs[node] for node in nodes])
        return lambda node: bisect_right(runs, self._rank[node]) % 2 == 1


def _pairs(runs: _Runs) -> Iterator[tuple[int, int]]:
    return zip(runs[::2], runs[1::2], strict=True)


def _merge(many: Sequence[_Runs]) -> _Runs:
    bounds: list[int] = []
    for start, end in sorted(_pairs(tuple(chain.from_iterable(many)))):
        if bounds and start <= bounds[-1]:
            bounds[-1] = max(end, bounds[-1])
        else:
            bounds += start, end
    return tuple(bounds)
