"""One version of a plan, with its tasks known by keys that the other version shares."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from veriplan import Task
from veriplan.model import Model
from veriplan.state import Value
from veriplan.wording import label

Typed = tuple[type, Value]
"""A value with its type, since Python holds that `True == 1`."""


class Key(NamedTuple):
    """A task's id; or, without one, its text and how many before it have the same."""

    id: str | None
    text: str = ""
    repeat: int = 0

    def __str__(self) -> str:
        if self.id:
            return label(self.id)
        return f'"{self.text}"' + (f" #{self.repeat + 1}" if self.repeat else "")


class Version:
    def __init__(self, side: str, model: Model) -> None:
        self.side, self.model = side, model
        self.keys: dict[int, Key] = {}
        """For each task that takes steps, by position."""
        seen: Counter[str] = Counter()
        for position in model.leaves:
            task = model.plan.tasks[position]
            if task.id:
                self.keys[position] = Key(task.id)
            else:
                text = " ".join(task.text.split())
                self.keys[position] = Key(None, text, seen[text])
                seen[text] += 1
        self.at = {key: position for position, key in self.keys.items()}
        self.first = {name: _typed(value) for name, value in model.variables.first.items()}
        self.setters: dict[str, dict[Key, Typed]] = {}
        self.sets: dict[Key, dict[str, Typed]] = {}
        for name, values in model.variables.setters.items():
            self.setters[name] = {self.keys[at]: _typed(value) for at, value in values.items()}
            for key, value in self.setters[name].items():
                self.sets.setdefault(key, {})[name] = value

    def task(self, key: Key) -> Task:
        return self.model.plan.tasks[self.at[key]]

    def precedes(self, first: Key, second: Key) -> bool:
        return self.model.precedes(self.at[first], self.at[second])


def _typed(value: Value) -> Typed:
    return type(value), value
