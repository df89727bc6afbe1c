"""The waves and the critical path of a plan, counting every task as if it runs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from veriplan_sim._optimize.order import latest
from veriplan_sim._optimize.safety import Version
from veriplan_sim._wording import distinct_names


@dataclass(frozen=True, slots=True)
class Schedule:
    waves: list[list[str]]
    critical_path: list[str]
    duration_s: float | None
    """None if some task has no duration. The path is then the one with the most tasks."""
    untimed: list[str]


def schedule(version: Version) -> Schedule:
    leaves = version.model.leaves
    names = distinct_names(version.plan)
    takes = {at: span[1] for at in leaves if (span := version.notes.tasks[at].takes)}
    timed = len(takes) == len(leaves)
    depth: dict[int, int] = {}
    finish: dict[int | None, float] = {None: 0}
    previous: dict[int, int | None] = {}

    @cache  # The tasks of a concurrent phase share all that comes before them.
    def start(before: int) -> tuple[int, int | None]:
        waits = latest(before, version.before)
        wave = max((depth[each] + 1 for each in waits), default=0)
        return wave, max(waits, key=finish.__getitem__, default=None)

    for task, before in version.before.items():
        depth[task], previous[task] = start(before)
        finish[task] = finish[previous[task]] + (takes[task] if timed else 1)
    waves: list[list[str]] = [[] for _ in set(depth.values())]
    for task in leaves:
        waves[depth[task]].append(names[task])
    path = []
    end = step = max(leaves, key=finish.__getitem__, default=None)
    while step is not None:
        path.append(names[step])
        step = previous[step]
    untimed = [names[at] for at in leaves if at not in takes]
    return Schedule(waves, path[::-1], finish[end] if timed else None, untimed)
