"""The few steps of a counterexample that matter, in words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from veriplan._data.claim import Claim, Step
from veriplan._data.names import labels
from veriplan._data.values import show_value
from veriplan.logic import SETTLED, Some, Status
from veriplan.model import Model
from veriplan.model._expand import variable_tasks

_VERBS = {"active": "starts", "succeeded": "succeeds", "failed": "fails", "skipped": "is skipped"}
_MOST_STEPS = 6
_LONGEST_TEXT = 48


@dataclass(frozen=True)
class Violation:
    """A violated claim, with the replayed run that breaks it if there is one."""

    model: Model
    claim: Claim
    trace: Sequence[Step]

    @cached_property
    def _statuses(self) -> dict[int, Status]:
        return dict(self.trace)

    def status(self, task: int) -> Status:
        """Find a task's status at the end of the trace."""
        return self._statuses.get(task, "pending")

    def members(self, names: Sequence[str]) -> tuple[int, ...]:
        return self.model.plan.directory.all_members(names)

    @cached_property
    def setters(self) -> frozenset[int]:
        """The tasks that set a variable which the claim names."""
        return frozenset(variable_tasks(self.model, self.claim.formula))

    @cached_property
    def left(self) -> tuple[int, ...]:
        return self.members(self.claim.form.left if self.claim.form else ())

    @cached_property
    def right(self) -> tuple[int, ...]:
        return self.members(self.claim.form.right if self.claim.form else ())

    @cached_property
    def active(self) -> list[int]:
        """The named tasks that the trace leaves active, in the order in which they started."""
        named = set(self.members(self.claim.tasks))
        return [task for task, _ in self.trace if task in named and self.status(task) == "active"]

    @cached_property
    def lagging(self) -> int | None:
        """For a claim of order: the task that had not done its part."""
        form = self.claim.form
        if form is None or form.kind != "order":
            return None
        unsettled = [task for task in self.left if self.status(task) not in SETTLED]
        failed = [task for task in self.left if self.status(task) == "failed"]
        skipped = [
            members[0]
            for members in map(self.model.members, form.left)
            if all(self.status(task) == "skipped" for task in members)
        ]
        return (*unsettled, *(failed if form.state == "succeeded" else ()), *skipped, None)[0]

    def describe(self, position: int) -> str:
        task = self.model.plan.tasks[position]
        text = (
            task.text if len(task.text) <= _LONGEST_TEXT else task.text[: _LONGEST_TEXT - 1] + "…"
        )
        return f'{task.label} "{text}"'


def story(violation: Violation) -> str:
    form = violation.claim.form
    if not violation.trace:
        if form and form.kind == "together":
            return f"no run has {labels(form.left)} active at the same time"
        if form and form.kind == "reachable":
            return f"no run starts {'each of ' if form.left[1:] else ''}{labels(form.left)}"
        if isinstance(violation.claim.formula, Some):
            return "no run of the plan makes it true"
        return "it is false of the plan's first state"
    told = [
        f"{violation.describe(step.task)} {_VERBS[step.status]}{_effect(violation, step)}"
        for step in _key_steps(violation)
    ]
    if len(told) > _MOST_STEPS:
        told[2 : 3 - _MOST_STEPS] = [f"{len(told) - _MOST_STEPS + 1:,} more steps"]
    text = ", then ".join(told) or "the tasks that it names have not moved"
    if violation.lagging is not None and violation.status(violation.lagging) not in SETTLED:
        state = (
            "is still running"
            if violation.status(violation.lagging) == "active"
            else "has not started"
        )
        text += f" while {violation.describe(violation.lagging)} {state}"
    if form is None:
        ended = all(violation.status(task) in SETTLED for task in violation.model.leaves)
        text += "; the run ends there" if ended else "; at that point it is false"
    if form and form.kind == "if-run":
        text += f"; no step is left to start {labels(form.right, 'or')}"
    return text


def _effect(violation: Violation, step: Step) -> str:
    if step.status != "succeeded" or step.task not in violation.setters:
        return ""
    setters = violation.model.variables.setters.items()
    made = (f"{name}={show_value(by[step.task])}" for name, by in setters if step.task in by)
    return f" and sets {', '.join(made)}"


def _key_steps(violation: Violation) -> list[Step]:
    """Keep the named tasks' steps, and the failures that made any of them skip or run."""
    named = violation.members(violation.claim.tasks)
    steps = {*named, *violation.setters}
    if violation.lagging is not None:
        steps = {violation.lagging, *violation.active}
    elif len(named) > _MOST_STEPS and violation.claim.form:
        steps = {task for task in named if violation.status(task) != "succeeded"} or steps
    kept = [step for step in violation.trace if step.task in steps or step.status == "failed"]
    return [
        step
        for step, following in zip(kept, [*kept[1:], None], strict=False)
        if not (following and following.task == step.task)
    ]
