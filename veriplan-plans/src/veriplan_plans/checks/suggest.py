"""Offering the task whose description matches a sentence's words."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from veriplan import Task

_FILLER = frozenset("the and for with from that this into all are shall must should".split())
_COMMON = 50
"""A word in more tasks than this tells none of them apart."""


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W\d_]{3,}", text.lower()) if word not in _FILLER}


class Suggester:
    def __init__(self, tasks: Sequence[Task]) -> None:
        self._tasks = tasks

    @cached_property
    def _index(self) -> tuple[dict[str, list[int]], list[int]]:
        holders: defaultdict[str, list[int]] = defaultdict(list)
        sizes = []
        for position, task in enumerate(self._tasks):
            stems = _stems(task.text) if task.id else set()
            sizes.append(len(stems))
            for stem in stems:
                holders[stem].append(position)
        return {stem: found for stem, found in holders.items() if len(found) <= _COMMON}, sizes

    def matches(self, text: str) -> list[Task]:
        """Find the tasks most of whose words are in the text, best first."""
        holders, sizes = self._index
        shared = Counter(position for stem in _stems(text) for position in holders.get(stem, ()))
        good = sorted((-count, at) for at, count in shared.items() if count >= 0.6 * sizes[at])
        return [self._tasks[position] for _, position in good[:2]]

    def advice(self, text: str) -> str:
        if tasks := self.matches(text):
            described = " or ".join(f'{task.label} "{task.text}"' for task in tasks)
            return f"If it means {described}, name the task by its id."
        return "If it is about the software, link a test to it; if about the plan, name the tasks."
