"""Handlers, choices and stops, as plain guards. Nothing that plays a run needs to know of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product

from veriplan.logic import MEANING
from veriplan.model._graph import UNSUCCESSFUL, Choice, Graph, Guard, postorder

Guards = list[tuple[Guard, ...]]
_FEW = 8


def own_guards(graph: Graph, tasks: Iterable[int]) -> tuple[Guards, frozenset[int]]:
    """Spell out the terms of `tasks`, each after all that it waits for, and find the handlers."""
    guards: Guards = [()] * len(graph.names)
    found: set[int] = set()

    @cache
    def spelt_out(choice: Choice) -> Iterable[Guard]:
        ways = [tuple(at for at in way if at not in found) or way for way in choice.ways]
        if len(ways) == 1:
            return [Guard(ways[0], UNSUCCESSFUL, False)]
        # Some way wholly succeeds if and only if each pick of a task from every way has a success.
        return [Guard(pick, MEANING["succeeded"], True) for pick in product(*ways)]

    @cache
    def handles(guard: Guard) -> bool:
        if guard.wanted:
            return guard.statuses == MEANING["failed"] or found.issuperset(guard.tasks)
        return guard.statuses == UNSUCCESSFUL and not found.isdisjoint(guard.tasks)

    for task in tasks:
        parts = (spelt_out(it) if isinstance(it, Choice) else (it,) for it in graph.terms[task])
        guards[task] = tuple(guard for part in parts for guard in part)
        found.update([task] if any(map(handles, guards[task])) else ())
    return guards, frozenset(found)


def with_stops(
    own: Guards, graph: Graph, nodes: Sequence[int], written: frozenset[int], stoppable: set[int]
) -> Guards:
    """Guard each stoppable task against the failure of any stop that it waits for, however far.

    To list those stops for every task would grow with the square of the plan. But most stops are
    *telling*: they are skipped only when an earlier stop failed. To need a telling stop is to ask
    about it and all before it, so a plan under one `[stop-on-failure]` is a chain of `needs`.
    """
    guards, telling = list(own), set[int]()
    nearest: dict[int, tuple[int, ...]] = {}
    """The last stops before each node, or the nodes at which the ways to them part."""
    stand_in: dict[int, int] = {}
    by_waits: dict[int, tuple[int, ...]] = {}  # A whole rank shares one long tuple of waits.

    @cache
    def implied(guard: Guard) -> bool:
        return ("succeeded" in guard.statuses) == guard.wanted and telling.issuperset(guard.tasks)

    @cache
    def against(last: tuple[int, ...]) -> list[Guard]:
        behind = sorted(postorder(last, lambda at: () if at in telling else nearest[at], set()))
        told = tuple(at for at in behind if at in telling or (at in stops and not guards[at]))
        rest = tuple(at for at in behind if at in stops and at not in telling and guards[at])
        both = Guard(told, UNSUCCESSFUL, False), Guard(rest, MEANING["failed"], False)
        return [guard for guard in both if guard.tasks]

    def one(at: int, shared: tuple[Guard, ...]) -> list[Guard]:
        """A stop whose own guards a task shares is skipped only where that task is, too."""
        alike = at in stops and at in stoppable and set(own[at]).issubset(shared)
        return [Guard((at,), UNSUCCESSFUL, False)] if alike else against((at,))

    # A handler of stops runs only once one has failed, so its own failure stops nothing more.
    of_stops = cache(lambda it: "succeeded" not in it.statuses and written.issuperset(it.tasks))
    stops = {at for at in written if not any(it.wanted and of_stops(it) for it in own[at])}
    for node in nodes:
        if id(waits := graph.waits[node]) not in by_waits:
            by_waits[id(waits)] = tuple({stand_in[at]: 0 for at in waits if at in stand_in})
        last = nearest[node] = by_waits[id(waits)]
        if last or node in stops:
            stand_in[node] = node if node in stops or len(last) > 1 else last[0]
        if node not in stoppable:
            continue
        # A few are taken one by one, so that tasks with `after` notes share a phase's guard.
        added = (
            against(last) if len(last) > _FEW else [g for at in last for g in one(at, own[node])]
        )
        guards[node] = tuple(dict.fromkeys((*own[node], *added)))
        if node in stops and all(map(implied, own[node])):
            telling.add(node)
    return guards
