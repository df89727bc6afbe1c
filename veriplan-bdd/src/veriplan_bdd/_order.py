"""The order of a diagram's variables, on which its size depends but never an answer.

At each level, a diagram must remember the tasks above that are tied to tasks below. The plan's own
order keeps those few in a chain or in layers. It does not where one phase deploys every service and
the next tests each: there, tied tasks must be put side by side.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate

NARROW = 4
"""A note on more tasks than this is no tie. It asks only "some?" or "all?", which is one bit."""


def arrange(tasks: Sequence[int], ties: Iterable[tuple[int, int]]) -> Sequence[int]:
    """Keep the plan's order of `tasks`, unless following the ties leaves far less to remember."""
    tied: dict[int, list[int]] = {task: [] for task in tasks}
    for one, other in ties:
        tied[one].append(other)
        tied[other].append(one)
    followed: dict[int, None] = {}
    stack = list(reversed(tasks))
    while stack:
        if (task := stack.pop()) not in followed:
            followed[task] = None
            stack += sorted(tied[task], key=lambda each: len(tied[each]))[::-1]
    return list(followed) if 2 * _width(list(followed), tied) < _width(tasks, tied) else tasks


def _width(order: Sequence[int], tied: dict[int, list[int]]) -> int:
    """Count the most tasks that must be remembered at once."""
    places = {task: place for place, task in enumerate(order)}
    changes = [0] * len(order)
    for task, place in places.items():
        changes[place] += 1
        changes[max([place, *map(places.__getitem__, tied[task])])] -= 1
    return max(accumulate(changes), default=0)
