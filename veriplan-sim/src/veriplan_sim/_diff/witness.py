"""A run that only one version allows: played on that one, and refused by the other."""

from __future__ import annotations

from dataclasses import dataclass

from veriplan import Step
from veriplan.model import GaveUpError, IllegalStepError, Run
from veriplan_sim._diff.version import Key, Typed, Version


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
    # A run settles whatever stands in a step's way, which this one had no leave to do.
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
