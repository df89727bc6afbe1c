"""The line of the plan that lets a violation happen."""

from __future__ import annotations

from veriplan._data.names import labels
from veriplan._data.report import Cause
from veriplan._data.tasks import Note, Phase
from veriplan.logic import SETTLED
from veriplan.model import Model
from veriplan_plans.fix.story import Violation


def cause(violation: Violation) -> Cause | None:
    form, model = violation.claim.form, violation.model
    match form.kind if form else None:
        case "order" if violation.lagging is not None and violation.active:
            first, second = violation.lagging, violation.active[-1]
            if violation.status(first) == "skipped":
                return _guard(model, first)
            if violation.status(first) == "failed":
                return _carries_on(model, first, second)
            return _order(model, first, second)
        case "apart" | "one-of" if len(violation.active) > 1:
            return _order(model, *violation.active[-2:])
        case "together":
            return _never_together(violation)
        case "if-run" | "if-not":
            return _conditional(violation)
        case "always" | "reachable":
            skipped = [task for task in violation.left if violation.status(task) == "skipped"]
            guarded = [task for task in violation.left if task not in model.chained]
            return _guard(model, (*skipped, *guarded, *violation.left)[0])
    return None


def guard_notes(model: Model, position: int) -> list[tuple[int, Note]]:
    """List the notes that can make a task skip, each with the task or group that has it."""
    return [
        (holder, note)
        for holder in model.plan.directory.lineage(position)
        for note in model.plan.tasks[holder].notes
        if note.key in ("needs", "on-failure")
    ]


def _phase(phase: Phase) -> str:
    titled = phase.title and phase.title not in phase.id
    return f'{phase.name} "{phase.title}"' if titled else phase.name


def _placed(model: Model, position: int) -> str:
    return f"{model.plan.tasks[position].label} in {_phase(model.plan.directory.phase(position))}"


def _guard(model: Model, position: int) -> Cause | None:
    notes = [note for _, note in guard_notes(model, position)]
    if not notes:
        return None
    terms = [
        f"{labels(names)} {'succeeds' if len(names) == 1 else 'succeed'}"
        if note.key == "needs"
        else f"{labels(names, 'or')} fails"
        for note in notes
        for names in [[name for ref in note.targets for name in model.plan.directory.resolve(ref)]]
    ]
    text = f"{_placed(model, position)} is skipped unless {' and '.join(terms)}"
    return Cause(text, notes[0].location)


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
    return _guard(model, conditional[0]) if conditional else None


def _conditional(violation: Violation) -> Cause | None:
    model = violation.model
    moment = {task: at for at, (task, status) in enumerate(violation.trace) if status in SETTLED}
    failed = [task for task in violation.left if violation.status(task) == "failed"]
    trigger = failed[0] if failed else max(violation.left, key=lambda task: moment.get(task, 0))
    if violation.claim.form and violation.claim.form.kind == "if-not":
        runner = next((task for task in violation.active if task in violation.right), None)
        return None if runner is None else _carries_on(model, trigger, runner)
    for task in violation.right:
        if task != trigger and not model.precedes(trigger, task):
            return _order(model, trigger, task)
    skipped = [task for task in violation.right if violation.status(task) == "skipped"]
    return _guard(model, skipped[0]) if skipped else None
