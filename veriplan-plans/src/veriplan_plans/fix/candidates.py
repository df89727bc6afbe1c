"""Edits that might mend a violation, least intrusive first. Each is tried before it is offered."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from veriplan._data.edits import AddNote, ChangeNote, Edit, MarkConcurrent, MarkParallel, Move
from veriplan._data.names import labels
from veriplan._data.requirements import Form
from veriplan.model import Model
from veriplan_plans.fix.causes import guard_notes
from veriplan_plans.fix.story import Violation

_Edits = list[Edit]


def candidates(violation: Violation) -> Iterator[_Edits]:
    form, model = violation.claim.form, violation.model
    if form is None:
        return
    match form.kind:
        case "order":
            keys = ("needs",) if form.state == "succeeded" else ("after", "needs")
            yield from _linked(model, form, keys)
            yield _unguarded(model, violation.left)
        case "apart" | "one-of":
            yield from _separated(model, form, violation)
        case "together":
            yield from _freed(model, violation.left)
        case "if-run":
            key = {"failed": ("on-failure",), "succeeded": ("needs",)}.get(form.state, ())
            yield from _linked(model, form, (*key, "after"))
            loosened = _unguarded(model, violation.right)
            yield loosened
            for edits in _linked(model, form, (*key, "after")) if loosened else ():
                yield loosened + edits
        case "if-not":
            key = {"failed": ("needs",), "succeeded": ("on-failure",)}.get(form.state, ())
            yield from _linked(model, form, key)
            yield _notes(model, "after", form.right, form.left)
        case "always" | "reachable":
            edits = _unguarded(model, violation.left)
            yield from ([edit] for edit in edits[:4] if len(edits) > 1)
            yield edits


def _notes(model: Model, key: str, firsts: Sequence[str], seconds: Sequence[str]) -> _Edits:
    """Make each of `seconds` wait for, or depend on, those of `firsts` that it does not yet."""
    directory, edits = model.plan.directory, _Edits()
    for position in (at for name in seconds for at in directory.positions(name)):
        task = model.plan.tasks[position]
        noted = {ref.first for note in task.notes if note.key == key for ref in note.targets}
        start = position + next(at for at, each in enumerate(task.walk()) if not each.subtasks)
        names = tuple(
            name
            for name in firsts
            if name not in noted
            and (key != "after" or not all(model.precedes(at, start) for at in model.members(name)))
        )
        if names:
            edits.append(AddNote(task, key, names))
    return edits


def _linked(model: Model, form: Form[str], keys: Sequence[str]) -> Iterator[_Edits]:
    directory = model.plan.directory
    for key in keys:
        yield _notes(model, key, form.left, form.right)
    first, second = directory.task(form.left[0]), directory.task(form.right[0])
    if first and second and len(form.left + form.right) == 2 and second.location < first.location:
        for key in sorted(keys, key=lambda key: key != "after" or form.kind != "order"):
            if key == "after":
                yield [Move(first, second)]
            yield [Move(first, second), AddNote(second, key, form.left)]


def _unguarded(model: Model, tasks: Sequence[int]) -> _Edits:
    notes = dict.fromkeys(pair for task in tasks for pair in guard_notes(model, task))
    return [ChangeNote(model.plan.tasks[holder], note, "after") for holder, note in notes]


def _separated(model: Model, form: Form[str], violation: Violation) -> Iterator[_Edits]:
    if form.kind == "apart":
        sides = sorted((form.left, form.right), key=violation.members)
        yield _notes(model, "after", *sides)
        yield _notes(model, "after", *reversed(sides))
    leaders = {model.members(name)[0]: name for name in form.left + form.right}
    names = [leaders[position] for position in model.in_order(leaders)]
    phases = {id(phase): phase for phase in map(model.plan.directory.phase, violation.active)}
    whole: _Edits = [MarkConcurrent(each, False) for each in phases.values() if each.concurrent]
    if len(names) > 4:
        yield whole
    for chain in (names, names[::-1]):
        yield [edit for a, b in pairwise(chain) for edit in _notes(model, "after", [a], [b])]
    if len(names) <= 4:
        yield whole


def _freed(model: Model, tasks: Sequence[int]) -> Iterator[_Edits]:
    plan = model.plan
    names = {plan.tasks[position].id for position in tasks}
    unlinked: _Edits = [
        ChangeNote(plan.tasks[position], note, None)
        for position in tasks
        for note in plan.tasks[position].notes
        if note.key == "after" and all(ref.first in names for ref in note.targets)
    ]
    phases = {id(phase): phase for phase in map(plan.directory.phase, tasks)}
    yield unlinked
    if len(phases) == 1 and not (phase := plan.directory.phase(tasks[0])).concurrent:
        if len(tasks) < len(phase.tasks):
            marks = [MarkParallel(plan.tasks[at]) for at in tasks if not plan.tasks[at].parallel]
            yield [*marks, *unlinked]
        yield [MarkConcurrent(phase, True), *unlinked]


def rewording(violation: Violation) -> str:
    """Say what to change in the sentence, when no edit to the plan was found."""
    form = violation.claim.form
    if form is None:
        return "reword the formula, or change the plan so that this cannot happen"
    left, right = labels(form.left), labels(form.right)
    if form.kind == "order" and all(
        map(violation.model.order.after_all(violation.right), violation.left)
    ):
        return f"reword it, if the plan is right: `{right} SHALL complete BEFORE {left}.`"
    advice = {
        "order": f"name only the tasks that {right} must wait for",
        "together": "name only tasks that do not wait for each other",
        "apart": "name only tasks that must not overlap",
        "one-of": "name only tasks that must not overlap",
        "if-run": f"name a task that comes after {left} and is not skipped then",
        "if-not": f"name a task that comes before {left}, or that is skipped then",
        "always": f"write `{left} SHALL be reachable.` if some runs may skip it",
        "reachable": "name a task that can run",
        "deadline": "allow more time",
    }
    return f"reword it, if the plan is right: {advice[form.kind]}"
