"""Durations and tasks, as every report of this plugin writes them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from veriplan import Plan
from veriplan.wording import listing

MINUTE, HOUR, DAY = 60, 3600, 86400


def duration(seconds: float) -> str:
    """Write a duration in full: `1d 2h 30s`."""
    parts = []
    left = round(seconds, 6)
    for unit, size in (("d", DAY), ("h", HOUR), ("m", MINUTE)):
        count, left = divmod(left, size)
        if count:
            parts.append(f"{count:.0f}{unit}")
    if left or not parts:
        parts.append(f"{round(left, 6):g}s")
    return " ".join(parts)


def rough_duration(seconds: float) -> str:
    """Write no more of a duration than its two largest units: `1d 2h`."""
    if seconds < MINUTE:
        return duration(round(seconds, 3))
    whole = round(seconds)
    for largest, second in ((DAY, HOUR), (HOUR, MINUTE)):
        if whole >= largest:
            return duration(whole - whole % second)
    return duration(whole)


def named(plan: Plan, tasks: Iterable[int]) -> str:
    """List the tasks at these positions, in file order: `T1.1, T1.2 and T2.1`."""
    return listing([plan.tasks[task].label for task in sorted(tasks)])


def distinct_names(plan: Plan) -> list[str]:
    """Name each task by its id or, where that is missing or doubled, by its place."""
    uses = Counter(task.id for task in plan.tasks)
    names = []
    for task in plan.tasks:
        if task.id and uses[task.id] == 1:
            names.append(task.id)
        elif plan.change.more_tasks:
            names.append(str(task.location).removeprefix(f"{plan.change.folder}/"))
        else:
            names.append(f"line {task.location.line}")
    return names
