"""Finding a fix for a violation. Each edit is tried on a copy before it is offered."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from time import process_time

from veriplan import Cause, Claim, Fix, Fixer, Form, Step
from veriplan.logic import Atom, Eventually, Some, all_of
from veriplan.model import Model
from veriplan.wording import labels, listing
from veriplan_plans.fix.edits import (
    AddChoice,
    AddNote,
    ChangeNote,
    Edit,
    MarkConcurrent,
    MarkParallel,
    Move,
    edited,
)
from veriplan_plans.fix.explain import Violation, cause, guard_notes, story
from veriplan_plans.fix.harm import harm

Holds = Callable[[Model, Claim], bool]

_LEAST_WORK = 60_000
_MOST_SECONDS = 30
_MOST_CAUSES = 8


@dataclass(frozen=True, slots=True)
class Advice(Fix):
    """Edits that would fix a claim, but that only the author may choose to make."""

    reason: str = ""


class EditFixer(Fixer):
    """Finds fixes for one plan, by trying edits on a copy.

    A trial costs as much as the whole check, so trials have a budget, in tasks and claims.
    A plan of a usual size gets a fix for every violation, and a huge one for its first few.
    """

    def __init__(self, model: Model, claims: Callable[[], Sequence[Claim]], holds: Holds) -> None:
        self._model = model
        self._claims = claims
        self._holds = holds
        self._work_left = max(_LEAST_WORK, 4 * len(model.plan.tasks))
        self._seconds_left: float = _MOST_SECONDS

    @cached_property
    def _holding(self) -> list[Claim]:
        return [claim for claim in self._claims() if self._holds(self._model, claim)]

    def story(self, claim: Claim, trace: Sequence[Step]) -> str:
        return story(Violation(self._model, claim, trace))

    def cause(self, claim: Claim, trace: Sequence[Step]) -> Cause | None:
        return cause(Violation(self._model, claim, trace))

    def fix(self, claim: Claim, trace: Sequence[Step]) -> Fix:
        violation = Violation(self._model, claim, trace)
        conflict: Claim | None = None
        advice: Advice | None = None
        for edits in filter(None, candidates(violation)):
            reason = _for_the_author(claim, edits)
            if advice and reason:
                continue
            if self._work_left <= 0 or self._seconds_left <= 0:
                untried = "none was tried; fix the violations above and check again"
                return advice or Fix(untried, claim.location)
            started, after = process_time(), Model(edited(self._model.plan, edits))
            broken = next(self._objections(claim, edits, after), None)
            loss = None if broken or reason else harm(self._model, after, claim)
            self._seconds_left -= process_time() - started
            if broken:
                conflict = conflict or (None if broken is claim else broken)
                continue
            first, text = edits[0], listing([str(edit) for edit in edits], most=50)
            place = (first.phase if isinstance(first, MarkConcurrent) else first.task).location
            if reason:
                return Advice(text, place, tuple(edits), reason)
            if not loss:
                return Fix(text + _or_handler(advice, edits), place, tuple(edits))
            advice = advice or Advice(f"{text}; but {loss}", place, tuple(edits), loss)
        text = rewording(violation)
        if conflict:
            text += f" (the edit that would fix it breaks the claim at {conflict.location})"
        return advice or Fix(text, claim.location)

    def trial(self, edits: Sequence[Edit]) -> Model | None:
        """Try another's edits, from the same budget."""
        if self._work_left <= 0:
            return None
        after = Model(edited(self._model.plan, edits))
        self._work_left -= len(after.plan.tasks) + len(self._holding)
        sound = len(after.doubtful) <= len(self._model.doubtful)
        return after if sound and all(self._holds(after, each) for each in self._holding) else None

    def _objections(self, claim: Claim, edits: Sequence[Edit], after: Model) -> Iterator[Claim]:
        """Yield the claims that speak against some edits, the one to fix first."""
        before = self._model
        self._work_left -= len(before.plan.tasks)
        if (
            len(after.doubtful) > len(before.doubtful)
            or (any(isinstance(edit, Move) for edit in edits) and not _same_names(before, after))
            or not self._holds(after, claim)
            or not self._still_runs(after, claim)
        ):
            yield claim
        for other in self._holding:
            self._work_left -= 1
            if not self._holds(after, other):
                yield other

    def _still_runs(self, after: Model, claim: Claim) -> bool:
        """An edit must not fix a claim by keeping its tasks from ever running."""
        reachable = all_of(Some(Eventually(Atom("active", name))) for name in claim.tasks)
        probe = Claim(
            claim.text, claim.location, "global", "", tasks=claim.tasks, formula=reachable
        )
        return self._holds(after, probe) or not self._holds(self._model, probe)


def _for_the_author(claim: Claim, edits: Sequence[Edit]) -> str | None:
    """Say why edits are only advice whatever they do to the runs, if they are."""
    if not all(isinstance(edit, AddNote) for edit in edits):
        return "it changes what the plan says, and a safe fix only adds notes"
    keys = {edit.key for edit in edits if isinstance(edit, AddNote)}
    asked = claim.form and claim.form.kind == "always"
    if "always" in keys and not asked:
        return "it lets a task run after failures that the claim does not name"
    return None


def _or_handler(advice: Advice | None, edits: Sequence[Edit]) -> str:
    """A wait is the safe way to follow a failure, but a handler may be what is meant."""
    notes = [it.note for it in advice.edits if isinstance(it, AddNote)] if advice else []
    waits = all(isinstance(edit, AddNote) and edit.key == "after" for edit in edits)
    if waits and notes and notes[0].key == "on-failure":
        return f", or {notes[0]} if it is to run only then"
    return ""


def _same_names(before: Model, after: Model) -> bool:
    """Moving a task must not empty a phase or a group."""
    same_phases = len(before.plan.phases) == len(after.plan.phases)
    return same_phases and len(before.leaves) == len(after.leaves)


_Edits = list[Edit]


def candidates(violation: Violation) -> Iterator[_Edits]:
    """Yield edits that might fix a violation, the least intrusive first."""
    form, model = violation.claim.form, violation.model
    if form is None:
        return
    match form.kind:
        case "order" if "any" not in form.marks:
            keys = {"succeeded": ("needs",), "failed": ("on-failure",)}
            yield from _linked(model, form, keys.get(form.state, ("after", "needs")))
            yield _unguarded(model, violation.left)
            yield _spared(model, form.left)
        case "apart" | "one-of" if form.most == 1:
            yield from _separated(model, form, violation)
        case "together":
            yield from _freed(model, violation.left)
        case "if-run":
            yield from _called_for(model, form, violation)
        case "not-after" if form.state == "active":
            yield _notes(model, "after", form.right, form.left)
        case "if-not" | "not-after":
            yield from _ruled_out(model, form)
        case "always" | "reachable" | "if-ever" | "unless":
            names = form.right or form.left
            spared, edits = _spared(model, names), _unguarded(model, violation.members(names))
            yield spared
            yield from ([edit] for edit in edits[:4] if len(edits) > 1)
            yield edits
            yield edits + spared if edits and spared else []


def _called_for(model: Model, form: Form[str], violation: Violation) -> Iterator[_Edits]:
    """Make the tasks on the right run once those on the left have reached their state."""
    key = {"failed": "on-failure", "succeeded": "needs", "skipped": "unless"}.get(form.state)
    keys = (key, "after") if key else ("after",)
    spared, loosened = _spared(model, form.right), _unguarded(model, violation.right)
    yield from (_notes(model, key, form.left, form.right) for key in keys)
    if form.state == "succeeded" and len(form.left) == 1:
        yield [
            AddChoice(edit.task, edit.note, form.left[0])
            for edit in loosened
            if isinstance(edit, ChangeNote) and edit.note.key == "needs"
            if edit.note.any_of or [ref.last for ref in edit.note.targets] == [None]
            if all(ref.first != form.left[0] for ref in edit.note.targets)
        ]
    yield from _moved(model, form, keys)
    yield spared
    yield loosened
    for freed in filter(None, (spared, loosened, spared and loosened and spared + loosened)):
        yield from (freed + edits for edits in _linked(model, form, keys))


def _ruled_out(model: Model, form: Form[str]) -> Iterator[_Edits]:
    """Keep the tasks on the right from running once those on the left have reached their state."""
    left, right = form.left, form.right
    key = {"failed": "needs", "skipped": "needs", "succeeded": "on-failure"}.get(form.state)
    guarded = _notes(model, key or "unless", left, right)
    if form.state == "failed":
        stops = _flags(model, "stop-on-failure", left, lambda task: task not in model.stops)
        yield from (stops, guarded) if len(guarded) > 2 else (guarded, stops)
        waits = _notes(model, "after", left, right)
        yield stops + waits if waits else []
    else:
        yield guarded
    if form.state == "succeeded":
        # A task that is skipped does not fail, so a handler must watch what can skip it too.
        causes = [model.plan.tasks[at].id for at in model.cone(model.members(left[0]))]
        if 1 < len(causes) <= _MOST_CAUSES and all(causes):
            yield _notes(model, "on-failure", list(filter(None, causes)), right)
        phase = model.plan.directory.phase(model.members(left[0])[0])
        if phase.name in model.plan.directory:
            yield _notes(model, "on-failure", [phase.name], right)
        yield _notes(model, "unless", left, right)
    yield from _moved(model, form, (key or "unless",))
    if form.kind == "not-after":
        yield _notes(model, "after", right, left)


def _flags(model: Model, flag: str, names: Sequence[str], lacks: Callable[[int], bool]) -> _Edits:
    tasks = model.plan.tasks
    return [
        AddNote(tasks[root], flag)
        for name in names
        for root in model.plan.directory.positions(name)
        if any(lacks(at) for at, it in enumerate(tasks[root].walk(), root) if not it.subtasks)
    ]


def _spared(model: Model, names: Sequence[str]) -> _Edits:
    """Put `always` on those of some tasks that a stop can skip."""
    return _flags(model, "always", names, lambda at: model.guards[at] != model.own_guards[at])


def _notes(model: Model, key: str, firsts: Sequence[str], seconds: Sequence[str]) -> _Edits:
    """Make each of `seconds` wait for, or depend on, those of `firsts` that it does not yet."""
    directory, edits = model.plan.directory, _Edits()
    for position in (at for name in seconds for at in directory.positions(name)):
        task = model.plan.tasks[position]
        alike = (note for note in task.notes if note.key == key and not note.any_of)
        noted = {ref.first for note in alike for ref in note.targets}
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
    yield from (_notes(model, key, form.left, form.right) for key in keys)
    yield from _moved(model, form, keys)


def _moved(model: Model, form: Form[str], keys: Sequence[str]) -> Iterator[_Edits]:
    directory = model.plan.directory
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
    if (form.kind, form.state) == ("order", "done") and all(
        map(violation.model.order.after_all(violation.right), violation.left)
    ):
        return f"reword it, if the plan is right: `{right} SHALL complete BEFORE {left}.`"
    advice = {
        "order": f"name only the tasks that {right} must wait for",
        "together": "name only tasks that do not wait for each other",
        "apart": "name only tasks that must not overlap",
        "one-of": "name only tasks that must not overlap",
        "if-run": f"name a task that comes after {left} and is not skipped then",
        "if-not": "name a task that is skipped then",
        "if-ever": "name a task that is not skipped then",
        "unless": "name every case in which it is skipped",
        "not-after": f"name only tasks that come before {left}, or that are skipped then",
        "ahead": f"name a task that does not wait for {left}",
        "never": "say on which runs it must not run",
        "delay": "ask for a shorter time",
        "always": f"write `{left} SHALL be reachable.` if some runs may skip it",
        "reachable": "name a task that can run",
        "deadline": "allow more time, or add `if it runs` where it may be skipped",
    }
    return f"reword it, if the plan is right: {advice[form.kind]}"
