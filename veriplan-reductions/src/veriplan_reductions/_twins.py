"""Interchangeable tasks, of which a search needs only two.

Twins are not named by the goal, and have the same guards, the same place in the order and the same
guards that read them. So all run or all are skipped, and the rest of the plan sees only when the
last has settled, whether some failed, and whether some succeeded. Two can do each of those that
more can, and can close the same doors in the same order.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from veriplan import Step
from veriplan.logic import Status
from veriplan.model import Guard, Model


class Twins(NamedTuple):
    kept: Sequence[int]
    dropped: Sequence[int]


def find_twins(
    model: Model, tasks: Sequence[int], waits: Sequence[int], named: Collection[int]
) -> Iterator[Twins]:
    """Find the twins among `tasks`, each of which has a bit set of those that it `waits` for."""
    readers: defaultdict[int, set[Guard]] = defaultdict(set)
    for guard in {guard for task in tasks for guard in model.guards[task]}:
        for task in guard.tasks:
            readers[task].add(guard)
    alike: defaultdict[object, list[int]] = defaultdict(list)
    for slot, task in enumerate(tasks):
        if task not in named:
            alike[waits[slot], model.guards[task], frozenset(readers[task])].append(slot)
    distinct = set(waits)
    for slots in alike.values():
        if len(slots) > 2:
            group, apart = sum(1 << slot for slot in slots), 0
            for each in distinct:
                if each & group != group:
                    apart |= each
            twins = [tasks[slot] for slot in slots if not apart >> slot & 1]
            if len(twins) > 2:
                yield Twins(twins[:2], twins[2:])


def with_dropped(steps: Sequence[Step], all_twins: Sequence[Twins]) -> Iterator[Step]:
    """Once both kept twins are settled, end the dropped ones as one of those did."""
    twins_of: Mapping[int, Twins] = {task: each for each in all_twins for task in each.kept}
    ends: dict[int, Status] = {}
    for step in steps:
        yield step
        if step.task in twins_of and step.status != "active":
            ends[step.task] = step.status
            kept, dropped = twins_of[step.task]
            if all(task in ends for task in kept):
                end: Status = "succeeded" if "succeeded" in map(ends.get, kept) else step.status
                yield from (Step(task, end) for task in dropped)
