"""The model of a plan: all that its tasks say about how it can run, and playing one run."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import TypeVar

from veriplan._data.claim import Step
from veriplan._data.finding import Finding
from veriplan._data.plan import Plan
from veriplan._data.source import Location
from veriplan.logic import SETTLED, Status
from veriplan.model._graph import (
    UNSUCCESSFUL,
    BrokenLink,
    Graph,
    Guard,
    Order,
    guard_checker,
    postorder,
)
from veriplan.model._stops import own_guards, with_stops
from veriplan.model._variables import Variables

T = TypeVar("T")


class Model:
    """The runs of a plan. Tasks are known by their positions in `plan.tasks`.

    A pending task can move once all that it waits for is settled: to `active` if it passes its
    guards, and else to `skipped`. An active task can succeed or fail. One step moves one task.
    """

    def __init__(self, plan: Plan) -> None:
        graph = Graph(plan)
        self.plan = plan
        self.leaves = tuple(at for at, task in enumerate(plan.tasks) if not task.subtasks)
        """The tasks that take steps: all but the groups."""
        self.waits: Sequence[tuple[int, ...]] = graph.waits
        """What each node waits for. Groups, and nodes past the tasks, only join their waits."""
        self.waits_for: Sequence[tuple[str, ...]] = graph.names
        """Each task's direct waits, by name."""
        self.broken: Sequence[BrokenLink] = graph.broken
        self.cyclic_waits: list[tuple[int, int]] = []
        """Waits that close a cycle. They are left out of `waits`."""
        self._sequence = list(postorder(range(len(graph.waits)), graph.waits.__getitem__, set()))
        self._cut_cycles(graph)
        unknown = self.doubtful if self.cyclic_waits else ()
        noted = (at for at in self._sequence if at in graph.terms and at not in unknown)
        own, self.handlers = own_guards(graph, noted)
        """The tasks that run only after a failure: by `on-failure`, or by needing a handler."""
        self.own_guards: Sequence[tuple[Guard, ...]] = own
        """Each task's guards from its notes, its groups' and its headings'."""
        self.stops = self._flagged("stop-on-failure", "continue-on-failure")
        """The tasks whose failure skips all that wait for them, but for handlers and `always`."""
        self.always = self._flagged("always")
        self.guards = self.own_guards
        """Those, and the guards that stops add. They are all that decides whether a task runs."""
        if self.stops:
            stoppable = set(self.leaves) - self.handlers - self.always
            self.guards = with_stops(own, graph, self._sequence, self.stops, stoppable)

    def _flagged(self, key: str, opposite: str = "") -> frozenset[int]:
        """Find the tasks on which a note bears, unless its opposite stands nearer to them."""
        found: dict[int, bool] = {}
        for position, task in enumerate(self.plan.tasks):
            for note in task.markers + task.notes:
                if note.key in (key, opposite):
                    found |= {at: note.key == key for at, _ in enumerate(task.walk(), position)}
        return frozenset(at for at in self.leaves if found.get(at))

    def _cut_cycles(self, graph: Graph) -> None:
        placed: set[int] = set()
        for node in self._sequence:
            if not placed.issuperset(waits := graph.waits[node]):
                self.cyclic_waits += [(node, each) for each in waits if each not in placed]
                graph.waits[node] = tuple(each for each in waits if each in placed)
            placed.add(node)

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

    def stopped_by(self, task: int, failed: Iterable[int]) -> list[int]:
        """List those of some failed tasks whose `stop-on-failure` skips this one."""
        spared = task in self.handlers or task in self.always
        return [at for at in failed if not spared and at in self.stops and self.precedes(at, task)]

    def upstream(
        self, nodes: Iterable[int], stop: Callable[[int], bool] = lambda _: False
    ) -> list[int]:
        """List nodes and all that they wait for, going no further back than a `stop` node."""
        return list(postorder(nodes, lambda node: () if stop(node) else self.waits[node], set()))

    def in_order(self, tasks: Iterable[int]) -> list[int]:
        """Sort tasks so that none comes after one that waits for it, and else as in the file."""
        return sorted(tasks, key=self._places.__getitem__)

    @cached_property
    def _places(self) -> dict[int, int]:
        return {node: place for place, node in enumerate(self._sequence)}

    def inputs(self, task: int) -> Iterator[int]:
        """Yield the tasks whose outcomes decide whether this one runs."""
        for guard in self.guards[task]:
            yield from guard.tasks

    def cone(self, tasks: Iterable[int]) -> list[int]:
        """List these tasks and all that they reach through guards, inputs first."""
        return self._cone(tasks, frozenset())

    def near_cone(self, tasks: Iterable[int]) -> list[int]:
        """List the cone, but go no further back than a chained task."""
        return self._cone(tasks, self.chained)

    def _cone(self, tasks: Iterable[int], ends: frozenset[int]) -> list[int]:
        """A whole phase may need another, so the tasks of a wide guard are walked only once."""
        walked: set[Guard] = set()

        def inputs(task: int) -> Iterator[int]:
            for guard in () if task in ends else self.guards[task]:
                if len(guard.tasks) == 1:
                    yield from guard.tasks
                elif guard not in walked:
                    walked.add(guard)
                    yield from guard.tasks

        return list(postorder(tasks, inputs, set()))

    def outcomes(self, tasks: Iterable[int], failures: frozenset[int]) -> dict[int, Status]:
        """Work out how `tasks` end if just `failures` fail when they run."""
        found: dict[int, Status] = {}
        doomed = self.needs.after_any(failures)
        passes = guard_checker(found.__getitem__)
        for task in self.near_cone(tasks):
            runs = not doomed(task) if task in self.chained else passes(self.guards[task])
            found[task] = "skipped" if not runs else "failed" if task in failures else "succeeded"
        return found

    @cached_property
    def chained(self) -> frozenset[int]:
        """The tasks whose cones hold nothing but `needs` on single tasks."""
        found: set[int] = set()
        plain = cache(lambda it: it.statuses == UNSUCCESSFUL and found.issuperset(it.tasks))
        for task in self.cone(self.leaves):
            if all(map(plain, self.guards[task])):
                found.add(task)
        return frozenset(found)

    @cached_property
    def needs(self) -> Order:
        """The order that `needs` alone puts on the chained tasks."""
        before: list[Sequence[int]] = [()] * len(self.guards)

        @cache
        def node(guard: Guard) -> int:  # A whole phase may need another.
            before.append(guard.tasks)
            return len(before) - 1

        for task in self.chained:
            before[task] = [
                node(it) if len(it.tasks) > 1 else it.tasks[0] for it in self.guards[task]
            ]
        return Order(before)

    def first_state(self) -> tuple[Status, ...]:
        """Give every task the status `pending`. A group's own entry never changes."""
        return tuple("pending" for _ in self.guards)

    def step_rule(
        self, status_of: Callable[[int], Status], failed: Collection[int] | None = None
    ) -> Callable[[int], tuple[Status, ...]]:
        """Make the function that lists what a task may become next, once its turn has come.

        This and `turns` define a step for all that plays a run. It remembers how each guard came
        out, so a settled status must not change while it is in use. Real work may break the plan,
        which the guards of stops trust it not to: for that, keep its failed tasks in `failed`.
        """
        passes = guard_checker(status_of)
        guards = self.guards if failed is None else self.own_guards

        def moves(task: int) -> tuple[Status, ...]:
            if (status := status_of(task)) == "pending":
                stopped = failed and self.stopped_by(task, failed)
                return ("active",) if not stopped and passes(guards[task]) else ("skipped",)
            return ("succeeded", "failed") if status == "active" else ()

        return moves

    def turns(self, status_of: Callable[[int], Status]) -> Iterator[int]:
        """Yield each task whose waits are settled. Settle it at once, and its waiters follow."""
        settled: set[int] = set()
        for node in self._sequence:
            ready, leaf = settled.issuperset(self.waits[node]), self.is_leaf(node)
            if ready and leaf:
                yield node
            if status_of(node) in SETTLED if leaf else ready:
                settled.add(node)

    def steps(self, state: Sequence[Status]) -> Iterator[Step]:
        """Yield every step that the whole plan can take from a state. None means the run ended."""
        moves = self.step_rule(state.__getitem__)
        return (Step(task, to) for task in self.turns(state.__getitem__) for to in moves(task))


class IllegalStepError(Exception):
    """The plan does not allow a step."""


class Run:
    """A run that takes only the steps that the plan allows.

    Asked for a step whose turn has not come, it first settles all that stands in the way: those
    tasks fail if they are among `failures`, and else succeed. With `only`, it plays just those
    tasks, under the order and the outcomes that the whole plan forces on them.
    """

    def __init__(
        self,
        model: Model,
        failures: frozenset[int] = frozenset(),
        only: Collection[int] | None = None,
    ) -> None:
        self.steps: list[Step] = []
        self._model = model
        self._failures = failures
        self._only = only
        self._outcomes = model.outcomes(only, failures) if only is not None else None
        self._statuses: dict[int, Status] = {}
        self._settled: set[int] = set()
        self._moves = model.step_rule(self.status)

    def status(self, task: int) -> Status:
        return self._statuses.get(task, "pending")

    def take(self, step: Step) -> None:
        """Take a step, after any that must come first. An outcome implies its start."""
        task, status = step
        if not (isinstance(task, int) and task >= 0 and self._model.is_leaf(task)):
            raise IllegalStepError(f"{task!r} is not the position of a task that takes steps")
        before = self.status(task)
        if before == "pending":
            self._settle(self._waits(task))
            before = self._begin(task)
            if before == status:
                return
        if status not in self._moves(task):
            label = self._model.plan.tasks[task].label
            raise IllegalStepError(f"{label} is {before}, so it cannot become {status}")
        self._record(task, status)

    def finish(self) -> None:
        """Settle every task that is left."""
        self._settle(self._model.leaves if self._only is None else self._only)

    def _waits(self, node: int) -> Iterable[int]:
        if self._only is None:
            return self._model.waits[node]
        return [each for each in self._only if self._model.precedes(each, node)]

    def _settle(self, nodes: Iterable[int]) -> None:
        for node in postorder(nodes, self._waits, self._settled):
            if self._model.is_leaf(node):
                status = self.status(node)
                if (self._begin(node) if status == "pending" else status) == "active":
                    self._record(node, "failed" if node in self._failures else "succeeded")

    def _begin(self, task: int) -> Status:
        if self._outcomes is None:
            return self._record(task, self._moves(task)[0])
        return self._record(task, "skipped" if self._outcomes[task] == "skipped" else "active")

    def _record(self, task: int, status: Status) -> Status:
        if self._outcomes is not None and status not in ("active", self._outcomes[task]):
            raise IllegalStepError(f"the failures given do not make task {task} end as {status}")
        self._statuses[task] = status
        self.steps.append(Step(task, status))
        if status in SETTLED:
            self._settled.add(task)
        return status
