"""A violation in words: the steps that matter, and the line that lets it happen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from veriplan import Cause, Claim, Note, Phase, Step
from veriplan.logic import SETTLED, Some, Status
from veriplan.model import Model, variable_tasks
from veriplan.state import show_value
from veriplan.wording import labels, listing

_VERBS = {"active": "starts", "succeeded": "succeeds", "failed": "fails", "skipped": "is skipped"}
_NOT_RUN = ("pending", "skipped")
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
        if form.state == "failed":
            return next((task for task in self.left if self.status(task) != "failed"), None)
        unsettled = [task for task in self.left if self.status(task) not in SETTLED]
        failed = [task for task in self.left if self.status(task) == "failed"]
        skipped = [
            members[0]
            for members in map(self.model.members, form.left)
            if all(self.status(task) == "skipped" for task in members)
        ]
        return (*unsettled, *(failed if form.state == "succeeded" else ()), *skipped, None)[0]


def describe(model: Model, position: int) -> str:
    task = model.plan.tasks[position]
    text = task.text if len(task.text) <= _LONGEST_TEXT else task.text[: _LONGEST_TEXT - 1] + "…"
    return f'{task.label} "{text}"'


def story(violation: Violation) -> str:
    form = violation.claim.form
    if not violation.trace:
        if form and form.kind == "together":
            return f"no run has {labels(form.left)} active at the same time"
        if form and form.kind == "reachable":
            return f"no run starts {'each of ' if form.left[1:] else ''}{labels(form.left)}"
        if form and form.kind == "ahead":
            return f"no run starts {labels(form.right)} before {labels(form.left)}"
        if isinstance(violation.claim.formula, Some):
            return "no run of the plan makes it true"
        return "it is false of the plan's first state"
    told = [
        f"{describe(violation.model, step.task)} {_VERBS[step.status]}{_effect(violation, step)}"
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
        text += f" while {describe(violation.model, violation.lagging)} {state}"
    if form is None:
        ended = all(violation.status(task) in SETTLED for task in violation.model.leaves)
        text += "; the run ends there" if ended else "; at that point it is false"
    if form and form.kind in ("if-run", "if-ever", "unless"):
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


def cause(violation: Violation) -> Cause | None:
    form, model = violation.claim.form, violation.model
    match form.kind if form else None:
        case "order" if violation.lagging is not None and violation.active:
            first, second = violation.lagging, violation.active[-1]
            if violation.status(first) == "skipped":
                return _guard(violation, first)
            if violation.status(first) in SETTLED:
                return _carries_on(model, first, second)
            return _order(model, first, second)
        case "apart" | "one-of" if len(violation.active) > 1:
            return _order(model, *violation.active[-2:])
        case "together":
            return _never_together(violation)
        case "not-after" if form and form.state == "active":
            late = (task for task in reversed(violation.active) if task in violation.right)
            return next((_order(model, task, violation.left[0]) for task in late), None)
        case "if-run" | "if-not" | "not-after":
            return _conditional(violation)
        case "if-ever" | "unless":
            skipped = [task for task in violation.right if violation.status(task) == "skipped"]
            return _guard(violation, skipped[0]) if skipped else None
        case "always" | "reachable":
            skipped = [task for task in violation.left if violation.status(task) == "skipped"]
            guarded = [task for task in violation.left if task not in model.chained]
            return _guard(violation, (*skipped, *guarded, *violation.left)[0])
    return None


def guard_notes(model: Model, position: int) -> list[tuple[int, Note]]:
    """List the notes that can make a task skip, each with the task or group that has it."""
    return [
        (holder, note)
        for holder in model.plan.directory.lineage(position)
        for note in model.plan.tasks[holder].notes
        if note.key in ("needs", "on-failure", "unless")
    ]


def _phase(phase: Phase) -> str:
    titled = phase.title and phase.title not in phase.id
    return f'{phase.name} "{phase.title}"' if titled else phase.name


def _placed(model: Model, position: int) -> str:
    return f"{model.plan.tasks[position].label} in {_phase(model.plan.directory.phase(position))}"


def _guard(violation: Violation, position: int) -> Cause | None:
    """Say what skips a task: a stop that fails on this run, or else its own notes."""
    model, directory = violation.model, violation.model.plan.directory
    failed = (task for task, status in violation.trace if status == "failed")
    for stop in model.stopped_by(position, failed):
        note = [it for it in directory.notes(stop) if it.key == "stop-on-failure"][-1]
        text = f"{_placed(model, position)} waits for {directory.tasks[stop].label}"
        return Cause(f"{text}, which has `stop-on-failure`", note.location)
    notes = [note for note in directory.notes(position) if note.targets and note.key != "after"]
    if not notes:
        return None
    terms = ", and ".join(_condition(model, note) for note in notes)
    text = f"{_placed(model, position)} is skipped unless {terms}"
    return Cause(text + _gaps(violation, position), notes[0].location)


def _gaps(violation: Violation, position: int) -> str:
    """A heading needs a whole phase, so name the skipped steps of one that otherwise went well."""
    directory = violation.model.plan.directory
    markers = directory.tasks[directory.lineage(position)[-1]].markers
    needed = (ref for note in markers if note.key == "needs" for ref in note.targets)
    inputs = set(violation.model.inputs(position))
    for name in (name for ref in needed for name in directory.resolve(ref)):
        ends = {at: violation.status(at) for at in directory.members(name) if at in inputs}
        if set(ends.values()) == {"succeeded", "skipped"}:
            skipped = [directory.tasks[at].label for at, end in ends.items() if end == "skipped"]
            return f"; without {listing(skipped)}, {name} does not count"
    return ""


def _condition(model: Model, note: Note) -> str:
    names = [name for ref in note.targets for name in model.plan.directory.resolve(ref)]
    if note.key == "on-failure":
        return f"{labels(names, 'or')} fails"
    if note.key == "unless":
        return f"{labels(names)} {'are' if names[1:] else 'is'} skipped"
    if note.any_of:
        return f"{labels(names, 'or')} succeeds"
    return f"{labels(names)} {'succeed' if names[1:] else 'succeeds'}"


def _carries_on(model: Model, first: int, second: int) -> Cause:
    text = f"{_placed(model, second)} runs whatever becomes of {_placed(model, first)}"
    if model.guards[second]:
        text = f"no note on {_placed(model, second)} stops it after {_placed(model, first)}"
    return Cause(text, model.plan.tasks[second].location)


def _order(model: Model, first: int, second: int) -> Cause:
    """Say why `second` does not wait for `first`."""
    if model.precedes(second, first):
        return _waits(model, second, first)
    directory, tasks = model.plan.directory, model.plan.tasks
    upper, lower = sorted((first, second))
    phase = directory.phase(lower)
    if phase is not directory.phase(upper):
        marked = [each for each in model.plan.phases if each.after is not None]
        above = [each for each in marked if each.location <= phase.location] or [phase]
        text = f"{_placed(model, lower)} does not wait for {_placed(model, upper)}"
        return Cause(f"{text}, as {above[-1].name} has an [after: ...]", above[-1].location)
    if phase.concurrent:
        return Cause(f"{_phase(phase)} is [concurrent]", phase.location)
    shared = set(directory.lineage(upper)).intersection(directory.lineage(lower))
    # The marks are on the outermost groups that hold one task and not the other.
    one, other = (tasks[directory.lineage(at)[-1 - len(shared)]] for at in (upper, lower))
    return Cause(f"{one.label} and {other.label} in {_phase(phase)} are marked [P]", other.location)


def _waits(model: Model, first: int, second: int) -> Cause:
    """Say why `second` always comes after `first`."""
    directory, task = model.plan.directory, model.plan.tasks[second]
    phase = directory.phase(second)
    for note in task.notes:
        names = [name for ref in note.targets for name in directory.resolve(ref)]
        leads = any(at == first or model.precedes(first, at) for at in directory.all_members(names))
        if leads and (phase.concurrent or task.parallel) and phase is directory.phase(first):
            text = (
                f"{_placed(model, second)} waits for {model.plan.tasks[first].label} through {note}"
            )
            return Cause(text, note.location)
    if phase is directory.phase(first):
        text = f"{model.plan.tasks[first].label} comes before {task.label} in {_phase(phase)}"
        return Cause(f"{text}, whose tasks run one after another", task.location)
    return Cause(f"{_placed(model, first)} comes before {_placed(model, second)}", task.location)


def _never_together(violation: Violation) -> Cause | None:
    model, form = violation.model, violation.claim.form
    leaders = model.in_order(model.members(name)[0] for name in (form.left if form else ()))
    for first in filter(model.order.before_any(leaders), leaders):
        return _waits(model, first, next(at for at in leaders if model.precedes(first, at)))
    conditional = [task for task in violation.left if task not in model.chained]
    return _guard(violation, conditional[0]) if conditional else None


def _conditional(violation: Violation) -> Cause | None:
    model = violation.model
    moment = {task: at for at, (task, status) in enumerate(violation.trace) if status in SETTLED}
    failed = [task for task in violation.left if violation.status(task) == "failed"]
    trigger = failed[0] if failed else max(violation.left, key=lambda task: moment.get(task, 0))
    if violation.claim.form and violation.claim.form.kind != "if-run":
        ran = [task for task in violation.right if violation.status(task) not in _NOT_RUN]
        runner = min(ran, key=lambda task: violation.status(task) != "active", default=None)
        if runner is not None and model.precedes(runner, trigger):
            return _waits(model, runner, trigger)
        return None if runner is None else _carries_on(model, trigger, runner)
    for task in violation.right:
        if task != trigger and not model.precedes(trigger, task):
            return _order(model, trigger, task)
    skipped = [task for task in violation.right if violation.status(task) == "skipped"]
    return _guard(violation, skipped[0]) if skipped else None
