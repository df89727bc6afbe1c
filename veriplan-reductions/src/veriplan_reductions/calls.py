"""When a task is called for, so that to skip it is to miss its deadline."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from veriplan.logic import MEANING
from veriplan.model import Guard, Meter, Model
from veriplan_reductions.outcomes import endings

Call = frozenset[Guard]
"""One way in which a task is called for."""


def skipping_failures(
    model: Model, tasks: tuple[int, ...], given: Sequence[Guard], meter: Meter, *, called: bool
) -> frozenset[int] | None:
    """Find failures that skip all of `tasks` though they are called for; None if none do.

    With `called`, the `given` guards call for them, whatever their notes say.
    """
    if not all(model.guards[task] for task in tasks):
        return None
    skipped = Guard(tasks, MEANING["done"], False)
    for call in [Call()] if called else calls_for(model, tasks, meter):
        for failures in endings(model, (), (*given, *call, skipped), meter).values():
            return failures
    return None


def calls_for(model: Model, tasks: tuple[int, ...], meter: Meter) -> list[Call]:
    """A task that runs when nothing fails is always called for. Any other is when its cause is.

    So the second step of a rollback is called for with the first, and misses if that one fails.
    """
    cone = model.cone(tasks)
    ends = model.outcomes(cone, frozenset())
    calls: dict[int, list[Call]] = {}

    def ways(guard: Guard) -> Iterator[list[Call]]:
        if guard.statuses == MEANING["failed" if guard.wanted else "done"]:
            yield [frozenset({guard})]  # `on-failure` and `unless`
        elif guard.wanted:
            yield either(guard.tasks)
        elif "skipped" in guard.statuses:
            yield from (calls[task] for task in guard.tasks if task in calls)

    def either(some: Sequence[int]) -> list[Call]:
        if not all(task in calls for task in some):
            return [Call()]
        return list(dict.fromkeys(call for task in some for call in calls[task]))

    for task in model.in_order(task for task in cone if ends[task] == "skipped"):
        found: dict[Call, None] = {}
        for chosen in product(*(way for guard in model.own_guards[task] for way in ways(guard))):
            meter.check(len(found))
            found[Call().union(*chosen)] = None
        calls[task] = list(found)
    return either(tasks)
