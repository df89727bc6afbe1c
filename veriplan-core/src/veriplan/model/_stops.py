"""Handlers and stops, as plain guards. Nothing that plays a run needs to know of either."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from veriplan.logic import MEANING
from veriplan.model._graph import UNSUCCESSFUL, Graph, Guard, postorder

_FEW = 8


def find_handlers(graph: Graph, tasks: Iterable[int]) -> frozenset[int]:
    """Find the tasks with `on-failure`, or with `needs` that only a handler can meet.

    `tasks` come after all that they wait for. On the way, each `[needs: 2]` loses the handlers of
    its phase, unless that phase has nothing else.
    """
    found: set[int] = set()

    @cache
    def narrowed(guard: Guard) -> Guard:
        usual = tuple(at for at in guard.tasks if at not in found)
        return replace(guard, tasks=usual or guard.tasks)

    @cache
    def handles(guard: Guard) -> bool:
        if guard.wanted:
            return guard.statuses == MEANING["failed"] or found.issuperset(guard.tasks)
        return guard.statuses == UNSUCCESSFUL and not found.isdisjoint(guard.tasks)

    for task in tasks:
        if task in graph.needed_phases:
            graph.guards[task] += tuple(map(narrowed, graph.needed_phases[task]))
        if any(map(handles, graph.guards[task])):
            found.add(task)
    return frozenset(found)


def add_stops(graph: Graph, nodes: Sequence[int], stoppable: set[int]) -> None:
    """Guard each stoppable task against the failure of any stop that it waits for, however far.

    To list those stops for every task would grow with the square of the plan. But most stops are
    *telling*: they are skipped only when an earlier stop failed. To need a telling stop is to ask
    about it and all before it, so a plan under one `[stop-on-failure]` is a chain of `needs`.
    """
    written, telling = list(graph.guards), set[int]()
    nearest: dict[int, tuple[int, ...]] = {}
    """The last stops before each node, or the nodes at which the ways to them part."""
    stand_in: dict[int, int] = {}
    by_waits: dict[int, tuple[int, ...]] = {}  # A whole rank shares one long tuple of waits.

    @cache
    def implied(guard: Guard) -> bool:
        return ("succeeded" in guard.statuses) == guard.wanted and telling.issuperset(guard.tasks)

    @cache
    def against(last: tuple[int, ...]) -> tuple[Guard, ...]:
        behind = postorder(last, lambda at: () if at in telling else nearest[at], set())
        stops = sorted(at for at in behind if at in graph.stops)
        told = Guard(tuple(at for at in stops if at in telling), UNSUCCESSFUL, False)
        rest = Guard(tuple(at for at in stops if at not in telling), MEANING["failed"], False)
        return tuple(guard for guard in (told, rest) if guard.tasks)

    for node in nodes:
        if id(waits := graph.waits[node]) not in by_waits:
            by_waits[id(waits)] = tuple({stand_in[at]: 0 for at in waits if at in stand_in})
        last = nearest[node] = by_waits[id(waits)]
        if last or node in graph.stops:
            stand_in[node] = node if node in graph.stops or len(last) > 1 else last[0]
        if node not in stoppable:
            continue
        own = written[node]
        # A stop whose own guards this task shares is skipped only where this task is, too.
        alike = len(last) == 1 and last[0] in stoppable and last[0] in graph.stops
        if alike and set(written[last[0]]).issubset(own):
            added: Iterable[Guard] = (Guard(last, UNSUCCESSFUL, False),)
        elif len(last) > _FEW:
            added = against(last)
        else:  # One by one, so that tasks with other `after` notes still share a phase's guard.
            added = (guard for at in last for guard in against((at,)))
        graph.guards[node] = tuple(dict.fromkeys((*own, *added)))
        if node in graph.stops and all(map(implied, own)):
            telling.add(node)
