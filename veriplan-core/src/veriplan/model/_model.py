"""The model of a plan: all that its tasks say about how it can run, and nothing else."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from veriplan._data.claim import Step
from veriplan._data.finding import Finding
from veriplan._data.plan import Plan
from veriplan._data.source import Location
from veriplan.logic import SETTLED, Status
from veriplan.model._graph import UNSUCCESSFUL, BrokenLink, Graph, Test, guard_tester
from veriplan.model._order import Order, postorder
from veriplan.model._variables import Variables

T = TypeVar("T")


class Model:
    """The runs of a plan. Tasks are known by their positions in `plan.tasks`.

    A pending task can move once all that it waits for is settled: to `active` if it passes its
    guard, and else to `skipped`. An active task can succeed or fail. One step moves one task.
    """

    def __init__(self, plan: Plan) -> None:
        graph = Graph(plan)
        self.plan = plan
        self.leaves = tuple(at for at, task in enumerate(plan.tasks) if not task.subtasks)
        """The tasks that take steps: all but the groups."""
        self.waits: Sequence[tuple[int, ...]] = graph.waits
        """What each node waits for. Groups, and nodes past the tasks, only join their waits."""
        self.guards: Sequence[tuple[Test, ...]] = graph.guards
        """The tests that each task must pass to run, from `needs` and `on-failure`."""
        self.waits_for: Sequence[tuple[str, ...]] = graph.names
        """Each task's direct waits, by name."""
        self.broken: Sequence[BrokenLink] = graph.broken
        self.cyclic_waits: list[tuple[int, int]] = []
        """Waits that close a cycle. They are left out of `waits`."""
        self._sequence = list(postorder(range(len(graph.waits)), graph.waits.__getitem__, set()))
        self._cut_cycles(graph)

    def _cut_cycles(self, graph: Graph) -> None:
        placed: set[int] = set()
        for node in self._sequence:
            if not placed.issuperset(waits := graph.waits[node]):
                self.cyclic_waits += [(node, each) for each in waits if each not in placed]
                graph.waits[node] = tuple(each for each in waits if each in placed)
            placed.add(node)
        if self.cyclic_waits:
            for node in self.doubtful.intersection(self.leaves):
                graph.guards[node] = ()

    @cached_property
    def doubtful(self) -> frozenset[int]:
        """The nodes at or behind a cycle, a broken note or unread text: their runs are unknown."""
        nodes = [*(link.node for link in self.broken), *(node for node, _ in self.cyclic_waits)]
        return frozenset((*self._spread(dict.fromkeys(nodes)), *self.behind(self.plan.unread)))

    def behind(self, findings: Iterable[Finding]) -> dict[int, Finding]:
        """Map each node whose runs some unread text could change to the finding about that text.

        Waits and guards point only backwards, so text about one task can change only that task
        and those that wait for it.
        """
        causes: dict[Location, Finding] = {}
        # Many findings may share one long tuple of tasks.
        unread = {id(it.unread.tasks): it for it in findings if it.unread and not it.hides_a_claim}
        for finding in unread.values():
            if finding.unread is None or finding.unread.tasks is None:
                return dict.fromkeys(self._sequence, finding)
            causes.update(dict.fromkeys(finding.unread.tasks, finding))
        nodes: dict[int, Finding] = {}
        for position, task in enumerate(self.plan.tasks) if causes else ():
            if cause := causes.get(task.location):
                nodes.update((at, cause) for at, _ in enumerate(task.walk(), position))
        return self._spread(nodes)

    def _spread(self, causes: dict[int, T]) -> dict[int, T]:
        for node in self._sequence if causes else ():
            if awaited := [each for each in self.waits[node] if each in causes]:
                causes.setdefault(node, causes[awaited[0]])
        return causes

    @cached_property
    def variables(self) -> Variables:
        return Variables(self.plan)

    def is_leaf(self, node: int) -> bool:
        return node < len(self.guards) and not self.plan.tasks[node].subtasks

    def members(self, name: str) -> tuple[int, ...]:
        """Find the tasks that run for a name: itself, or all in a group or phase."""
        return self.plan.directory.members(name)

    @cached_property
    def order(self) -> Order:
        return Order(self.waits)

    def precedes(self, first: int, second: int) -> bool:
        """Whether `second` cannot move until `first` is settled."""
        return self.order.precedes(first, second)

    def in_order(self, tasks: Iterable[int]) -> list[int]:
        """Sort tasks so that none comes after one that waits for it, and else as in the file."""
        return sorted(tasks, key=self._places.__getitem__)

    @cached_property
    def _places(self) -> dict[int, int]:
        return {node: place for place, node in enumerate(self._sequence)}

    def inputs(self, task: int) -> Iterator[int]:
        """Yield the tasks whose outcomes decide whether this one runs."""
        for test in self.guards[task]:
            yield from test.tasks

    def cone(self, tasks: Iterable[int]) -> list[int]:
        """List these tasks and all that they reach through guards, inputs first."""
        return self._cone(tasks, frozenset())

    def near_cone(self, tasks: Iterable[int]) -> list[int]:
        """List the cone, but go no further back than a chained task."""
        return self._cone(tasks, self.chained)

    def _cone(self, tasks: Iterable[int], ends: frozenset[int]) -> list[int]:
        """A whole phase may need another, so the tasks of a wide test are walked only once."""
        walked: set[Test] = set()

        def inputs(task: int) -> Iterator[int]:
            for test in () if task in ends else self.guards[task]:
                if len(test.tasks) == 1:
                    yield from test.tasks
                elif test not in walked:
                    walked.add(test)
                    yield from test.tasks

        return list(postorder(tasks, inputs, set()))

    def outcomes(self, tasks: Iterable[int], failures: frozenset[int]) -> dict[int, Status]:
        """Work out how `tasks` end if just `failures` fail when they run."""
        found: dict[int, Status] = {}
        doomed = self.needs.after_any(failures)
        passes = guard_tester(found.__getitem__)
        for task in self.near_cone(tasks):
            runs = not doomed(task) if task in self.chained else passes(self.guards[task])
            found[task] = "skipped" if not runs else "failed" if task in failures else "succeeded"
        return found

    @cached_property
    def chained(self) -> frozenset[int]:
        """The tasks whose cones hold nothing but `needs` on single tasks."""
        found: set[int] = set()
        for task in self.cone(self.leaves):
            if all(
                test.statuses == UNSUCCESSFUL and found.issuperset(test.tasks)
                for test in self.guards[task]
            ):
                found.add(task)
        return frozenset(found)

    @cached_property
    def needs(self) -> Order:
        """The order that `needs` alone puts on the chained tasks."""
        tasks = range(len(self.guards))
        return Order([tuple(self.inputs(at)) if at in self.chained else () for at in tasks])

    def first_state(self) -> tuple[Status, ...]:
        """Give every task the status `pending`. A group's own entry never changes."""
        return tuple("pending" for _ in self.guards)

    def steps(self, state: Sequence[Status]) -> Iterator[Step]:
        """Yield every step that the whole plan can take from a state. None means the run ended."""
        settled: set[int] = set()
        passes = guard_tester(state.__getitem__)
        for node in self._sequence:
            ready = settled.issuperset(self.waits[node])
            if not self.is_leaf(node):
                settled.update((node,) if ready else ())
            elif state[node] in SETTLED:
                settled.add(node)
            elif state[node] == "active":
                yield from (Step(node, "succeeded"), Step(node, "failed"))
            elif ready:
                runs = passes(self.guards[node])
                yield Step(node, "active" if runs else "skipped")
