"""A version of a plan, by keys that the other shares, and a run that only one version allows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from veriplan import Step, Task
from veriplan.model import GaveUpError, IllegalStepError, Model, Run
from veriplan.state import Value
from veriplan.wording import label
from veriplan_sim._diff.matching import Match

Typed = tuple[type, Value]
"""A value with its type, since Python holds that `True == 1`."""


class Key(NamedTuple):
    """A task's id; or, without one, its text and how many before it have the same.

    A task that both plans have takes the new plan's key.
    """

    id: str | None
    text: str = ""
    repeat: int = 0
    taken: bool = False
    """Only the old plan has it, and the new one gives its key to another task."""

    def __str__(self) -> str:
        if self.taken:
            return f"the old {self._replace(taken=False)}"
        if self.id:
            return label(self.id)
        return f'"{self.text}"' + (f" #{self.repeat + 1}" if self.repeat else "")


def own_keys(model: Model) -> dict[int, Key]:
    keys, seen = {}, Counter[str]()
    for position in model.leaves:
        task = model.plan.tasks[position]
        if task.id:
            keys[position] = Key(task.id)
        else:
            text = " ".join(task.text.split())
            keys[position] = Key(None, text, seen[text])
            seen[text] += 1
    return keys


def versions(old: Model, new: Model, matched: Iterable[Match]) -> tuple[Version, Version]:
    theirs = own_keys(new)
    used, shared = set(theirs.values()), {each.old: theirs[each.new] for each in matched}
    ours = {at: shared.get(at, it._replace(taken=it in used)) for at, it in own_keys(old).items()}
    return Version("old", old, ours), Version("new", new, theirs)


class Version:
    def __init__(self, side: str, model: Model, keys: dict[int, Key]) -> None:
        self.side, self.model = side, model
        self.keys = keys
        """For each task that takes steps, by position."""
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


@dataclass(frozen=True, slots=True)
class Script:
    """Which tasks fail, and which are settled as soon as can be, in turn."""

    failures: frozenset[int] = frozenset()
    first: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Witness:
    allowed_by: Version
    steps: tuple[Step, ...]
    refused_at: int
    """The step that the other version refuses, counted from 1; 0 for the first state."""
    reason: str


def witness(one: Version, other: Version, script: Script) -> Witness:
    """Play a run on `one`, and find the step at which `other` refuses it."""
    run = Run(one.model, script.failures)
    ends = one.model.outcomes(script.first, script.failures)
    for task in script.first:
        run.take(Step(task, ends[task]))
    run.finish()
    if reason := _mismatch(one.first, other.first, [*one.first, *other.first]):
        return Witness(one, tuple(run.steps), 0, f"at the start {reason}")
    replay, ours, theirs = Run(other.model), dict(one.first), dict(other.first)
    for number, step in enumerate(run.steps, 1):
        key = one.keys[step.task]
        reason = _refusal(other, replay, key, step)
        if not reason and step.status == "succeeded":
            ours.update(one.sets.get(key, {}))
            theirs.update(other.sets.get(key, {}))
            names = [*one.sets.get(key, ()), *other.sets.get(key, ())]
            if wrong := _mismatch(ours, theirs, names):
                reason = f"after {key} {wrong}"
        if reason:
            return Witness(one, tuple(run.steps), number, reason)
    raise GaveUpError("a run that should tell the plans apart did not; please report this")


def _refusal(version: Version, run: Run, key: Key, step: Step) -> str | None:
    if key not in version.at:
        return f"{key} is not a task that takes steps"
    task, taken = version.at[key], len(run.steps)
    try:
        run.take(Step(task, step.status))
    except IllegalStepError:
        refused = True
    else:
        refused = False
    # A run settles whatever stands in a step's way. If it had to, the step came too early.
    if awaited := [each.task for each in run.steps[taken:] if each.task != task]:
        return f"{key} waits for {version.keys[awaited[-1]]}"
    if refused:
        return f"{key} is skipped" if run.status(task) == "skipped" else f"{key} runs"
    return None


def _mismatch(ours: dict[str, Typed], theirs: dict[str, Typed], names: list[str]) -> str | None:
    for name in names:
        if ours.get(name) != theirs.get(name):
            return f"`{name}` is {_shown(theirs.get(name))}, not {_shown(ours.get(name))}"
    return None


def _shown(value: Typed | None) -> str:
    if value is None:
        return "unset"
    return f'"{value[1]}"' if value[0] is str else str(value[1]).lower()
