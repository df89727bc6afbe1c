"""The longest time between two moments of a plan, over all its runs.

A skipped task takes no time, and a rollback never runs with the step that it excludes, so the
longest path counts only tasks that can run together. Tasks tied by `needs` and `on-failure` form a
*cluster*. A path carries the tasks that it counted from a cluster until it is past that cluster.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from veriplan.logic import MEANING
from veriplan.model import Guard, Meter, Model
from veriplan_reductions.outcomes import endings
from veriplan_sim._longest import Path, longest_path
from veriplan_sim._notes import notes_of


@dataclass(frozen=True, slots=True)
class Moment:
    """When the last of some nodes ends; with none, when the plan starts."""

    nodes: tuple[int, ...] = ()
    opening: int | None = None
    """The task that starts then, if it is that task's start which is meant."""


@dataclass(frozen=True, slots=True)
class Route:
    bound: float
    """No run takes longer."""
    tasks: tuple[int, ...]
    failures: frozenset[int]
    """Those that make all of `tasks` run."""
    entry: int | None
    """The node before the origin that the path leaves from; None for the start of the plan."""
    from_origin: bool
    """It starts at the origin itself, so some run takes exactly `bound`."""


@lru_cache(maxsize=2)
def _clusters(model: Model) -> dict[int, int]:
    """Number the clusters whose tasks cannot all run at once, by each task that may be skipped."""
    if model.chained.issuperset(model.leaves):
        return {}
    import networkx as nx  # noqa: PLC0415

    ties: nx.Graph[int] = nx.Graph(
        [(task, each) for task in model.leaves for each in model.inputs(task)]
    )
    clusters = (
        cluster for cluster in nx.connected_components(ties) if not cluster <= model.chained
    )
    return {
        task: at for at, cluster in enumerate(clusters) for task in cluster if model.guards[task]
    }


def _needs(model: Model, task: int) -> Iterable[int]:
    """List the tasks that ran if this one did."""
    guards = (it for it in model.guards[task] if "skipped" in it.statuses and not it.wanted)
    return (each for guard in guards for each in guard.tasks)


class Interval:
    """From one moment to another, on the runs that pass the `given` guards."""

    def __init__(
        self, model: Model, start: Moment, end: Moment, given: Sequence[Guard], meter: Meter
    ) -> None:
        origin, finish = start.nodes, end.nodes if end.opening is None else (end.opening,)
        self.finish = finish
        self._model, self._origin, self._meter = model, origin, meter
        self._notes = notes_of(model).tasks
        self._given = given
        self._behind = self._leading_to(origin)
        self._timed = {*self._behind, *self._leading_to(end.nodes)}
        # The tasks of the guards are swept too, but take no time unless they are on the way.
        swept = self._leading_to((*finish, *(task for guard in given for task in guard.tasks)))
        self._ahead = [node for node in swept if node not in self._behind]
        self._cluster = _clusters(model)
        self._possible: dict[frozenset[int], frozenset[int] | None] = {}

    def _leading_to(self, tasks: Iterable[int]) -> dict[int, None]:
        return dict.fromkeys(self._model.in_order(self._model.upstream(tasks)))

    def _takes(self, node: int) -> tuple[float, float] | None:
        return (
            self._notes[node].takes if node in self._timed and self._model.is_leaf(node) else (0, 0)
        )

    def least(self, node: int) -> float:
        return min(self._takes(node) or (0,))

    def most(self, node: int) -> float:
        return max(self._takes(node) or (0,))

    def _failures(self, running: frozenset[int]) -> frozenset[int] | None:
        """Find failures under which these tasks run, and both ends too; None if there are none."""
        if not self._cluster and all(guard.statuses != MEANING["failed"] for guard in self._given):
            return frozenset()
        if running not in self._possible:
            guards = [*self._given, Guard(tuple(sorted(running)), MEANING["skipped"], False)]
            self._possible[running] = endings(self._model, (), guards, self._meter).get(())
        return self._possible[running]

    def untimed(self) -> list[int]:
        """List the tasks with no duration that can lie on the way."""
        return [
            task
            for task in self._without_span(self._ahead)
            if task not in self._cluster or self._failures(frozenset({task})) is not None
        ]

    def untimed_before_origin(self) -> list[int]:
        return self._without_span(self._behind)

    def _without_span(self, nodes: Iterable[int]) -> list[int]:
        return [node for node in nodes if self._takes(node) is None]

    @cached_property
    def _lead(self) -> dict[int | None, float]:
        """The least time from each earlier node, and from the plan's start, to the origin."""
        lead: dict[int | None, float] = dict.fromkeys((None, *self._behind), 0)
        runners = [guard.tasks[0] for guard in self._given if len(guard.tasks) == 1]
        needed = {*runners, *(each for task in runners for each in _needs(self._model, task))}
        for node in reversed(self._behind):
            if node in needed and self._model.is_leaf(node):
                needed.update(_needs(self._model, node))
            sure = self._model.is_leaf(node) and (not self._model.guards[node] or node in needed)
            seconds = lead[node] + (self.least(node) if sure else 0)
            for each in self._model.waits[node] or (None,):
                lead[each] = max(lead[each], seconds)
        return lead

    def longest(self) -> Route | None:
        """Find the longest path; None if the two ends never both run."""
        if self._failures(frozenset()) is None:
            return None
        if self._model.stops and self._cluster:
            starts = {node: Path(-lead, node) for node, lead in self._lead.items()}
            most = {node: self.most(node) for node in self._ahead}
            found = longest_path(self._model, self.finish, self._given, starts, most, self._meter)
            return self._route(found)
        last = {
            self._cluster[node]: at for at, node in enumerate(self._ahead) if node in self._cluster
        }
        paths: dict[int | None, dict[frozenset[int], Path]] = {
            node: {frozenset(): Path(-lead, node)} for node, lead in self._lead.items()
        }
        for at, node in enumerate(self._ahead):
            here = paths[node] = {}
            for each in self._model.waits[node] or (None,):
                for counted, path in paths[each].items():
                    self._meter.check(len(here))
                    for tasks, longer in self._through(node, counted, path):
                        still = frozenset(task for task in tasks if last[self._cluster[task]] > at)
                        if still not in here or longer.seconds > here[still].seconds:
                            here[still] = longer
        ends = (path for task in self.finish for path in paths[task].values())
        return self._route(max(ends, key=lambda path: path.seconds))

    def _through(
        self, node: int, counted: frozenset[int], path: Path
    ) -> list[tuple[frozenset[int], Path]]:
        """List the ways to take a path past a node: without its time, or with it if it can run."""
        if not self.most(node):
            return [(counted, path)]
        longer = Path(path.seconds + self.most(node), node, path)
        if node not in self._cluster:
            return [(counted, longer)]
        mates = frozenset(
            task for task in (*counted, node) if self._cluster[task] == self._cluster[node]
        )
        if self._failures(mates) is None:
            return [(counted, path)]
        return [(counted, path), (counted | {node}, longer)]

    def _route(self, path: Path) -> Route:
        bound, tasks = path.seconds, []
        while path.before and path.node is not None:
            tasks.append(path.node)
            path = path.before
        failures = self._failures(frozenset(tasks)) or frozenset()
        waits = self._model.waits[tasks[-1]] if tasks else (path.node,)
        exact = (path.node,) == self._origin or set(waits).issuperset(self._origin)
        return Route(bound, tuple(reversed(tasks)), failures, path.node, exact)

    def measure(self, route: Route) -> float:
        """Time one real run: slow along the route and on the way to it, and quick elsewhere."""
        nodes = [*self._behind, *self._ahead]
        ends = self._model.outcomes(filter(self._model.is_leaf, nodes), route.failures)
        slow = {*route.tasks, *self._leading_to(() if route.entry is None else (route.entry,))}
        over: dict[int, float] = {}
        for node in nodes:
            start = max((over[each] for each in self._model.waits[node]), default=0)
            seconds = self.most(node) if node in slow else self.least(node)
            over[node] = start if ends.get(node) == "skipped" else start + seconds
        begun = max((over[task] for task in self._origin), default=0)
        return max(over[task] for task in self.finish) - begun
