"""Hazards as findings: the few steps that matter, a run that shows them, and a checked fix."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import islice

from veriplan import Budget, Finding, Outcome, Step, Trial
from veriplan.model import GaveUpError, Meter, Model, Run
from veriplan.state import Condition, show_value
from veriplan_plans.fix.edits import AddNote, Edit, MarkConcurrent, Move
from veriplan_sim._flow.hazards import Flow, Hazard
from veriplan_sim._flow.queries import possible
from veriplan_sim._notes import Vocabulary, notes_of
from veriplan_sim._wording import named

_TRACE_STEPS = 100_000
"""Each trace is as long as the plan, so thousands of them would take quadratic time."""
_WORK = 5_000
"""Tasks to check again, over all trials. The first trial is made however large the plan."""
_MOST_NAMED = 6
_NEAREST = 3
_UNTRIED = "No fix was tried, as there are too many to check. Fix the others first."


def data_flow(model: Model, budget: Budget, trial: Trial) -> Iterator[Finding]:
    yield from notes_of(model).findings
    yield from _unread_preconditions(model)
    flow = Flow(model, budget)
    if not (hazards := list(flow.hazards())):
        return
    fixer, steps_left = _HazardFixer(flow, hazards, trial), _TRACE_STEPS
    for hazard in hazards:
        if hazard.doubt:
            yield _undecided(model, hazard, hazard.doubt)
            continue
        shown, trace = _play(flow, hazard) if steps_left > 0 else (hazard, ())
        steps_left -= len(trace)
        yield Finding(
            hazard.code,
            "warning",
            _message(flow, shown),
            hazard.location,
            partial(fixer.fix, hazard),
            verdict="violated" if isinstance(hazard.subject, Condition) else None,
            trace=trace,
        )


def _unread_preconditions(model: Model) -> Iterator[Finding]:
    """A `requires` is a claim, so it does not pass if it, or a setter that it sees, went unread."""
    vocabulary, notes = Vocabulary(model.variables.kinds), notes_of(model).tasks
    required = any(each.requires for each in notes)
    for finding in model.plan.unread:
        for note in finding.unread.meant("requires", "sets") if finding.unread else ():
            if required if note.key == "sets" else vocabulary.kind_of(note.value) == "claim":
                message = f"cannot check the preconditions, as {note} was not read"
                code, fix = "data-flow-unchecked", finding.fix
                yield Finding(code, "warning", message, note.location, fix, verdict="unchecked")


def _undecided(model: Model, hazard: Hazard, why: Outcome) -> Finding:
    rest = f"`{hazard.subject}` for {model.plan.tasks[hazard.task].label}: {why.reason}"
    if not isinstance(hazard.subject, Condition):
        message = f"cannot check the use of {rest}"
        return Finding(hazard.code, "warning", message, hazard.location, "Fix that first.")
    message = f"cannot check {rest}"
    fix = "Fix that first. If (requires: ...) is only a remark, drop its colon."
    return Finding(
        hazard.code, "warning", message, hazard.location, fix, verdict="unchecked", doubt=why.doubt
    )


def _play(flow: Flow, hazard: Hazard) -> tuple[Hazard, tuple[Step, ...]]:
    """Spell a hazard out, and play the whole plan up to the start of its task."""
    model, subject, other = flow.model, hazard.subject, hazard.other
    if isinstance(subject, Condition):
        hazard = flow.preconditions.spell_out(hazard, subject.variable)
    run = Run(model, hazard.failures)
    if other is not None and isinstance(subject, Condition):
        # Every setter that can end before the one with the wrong value does so.
        setters = flow.preconditions.setters(subject.variable).before(hazard.task)
        early = [each for each in setters if each != other and not model.precedes(other, each)]
        outcomes = model.outcomes(early, hazard.failures)
        for each in reversed(early):
            run.take(Step(each, outcomes[each]))
        run.take(Step(other, "succeeded"))
    elif other is not None:
        run.take(Step(other, "active"))
    run.take(Step(hazard.task, "active"))
    return hazard, tuple(run.steps)


def _message(flow: Flow, hazard: Hazard) -> str:
    if isinstance(hazard.subject, Condition):
        head, steps = _false_condition(flow.model, hazard, hazard.subject)
    elif hazard.other is not None:
        head, steps = _clash(flow, hazard, hazard.subject, hazard.other)
    else:
        head, steps = _early_read(flow, hazard, hazard.subject)
    return f"{head}: {', then '.join(steps)}"


def _false_condition(model: Model, hazard: Hazard, condition: Condition) -> tuple[str, list[str]]:
    tasks, name = model.plan.tasks, condition.variable
    task, value = tasks[hazard.task].label, model.variables.first.get(name)
    steps = list(_failures_and_skips(model, hazard))
    if hazard.other is not None:
        value = model.variables.setters[name][hazard.other]
        steps.insert(0, f"{tasks[hazard.other].label} sets {name}={show_value(value)}")
    if hazard.missed is None:
        steps.append(f"no other task that sets `{name}` succeeds")
    steps.append(f"{task} starts while `{name}` is {show_value(value)}")
    return f"{task} requires `{condition}`, which can be false", steps


def _clash(flow: Flow, hazard: Hazard, name: str, other: int) -> tuple[str, list[str]]:
    def verb(at: int) -> str:
        return "writes" if at in flow.writers[name] else "reads"

    task, rival = (flow.model.plan.tasks[at].label for at in (hazard.task, other))
    head = f"{task} {verb(hazard.task)} `{name}` while {rival} {verb(other)} it"
    return head, [*_failures_and_skips(flow.model, hazard), f"{rival} starts", f"{task} starts"]


def _early_read(flow: Flow, hazard: Hazard, name: str) -> tuple[str, list[str]]:
    tasks = flow.model.plan.tasks
    task = tasks[hazard.task].label
    start = f"{task} starts"
    if not hazard.missed:
        late = next(at for at in flow.writers[name] if at != hazard.task)
        start += f" before {tasks[late].label} writes it"
    head = f"{task} can read `{name}` when no task has written it"
    return head, [*_failures_and_skips(flow.model, hazard), start]


def _failures_and_skips(model: Model, hazard: Hazard) -> Iterator[str]:
    """Say which tasks fail, and which writers are skipped."""

    def clause(tasks: Collection[int], one: str, many: str) -> str:
        return f"{named(model.plan, tasks)} {one if len(tasks) == 1 else many}"

    if hazard.failures:
        yield clause(hazard.failures, "fails", "fail")
    if skipped := set(hazard.missed or ()) - hazard.failures:
        yield clause(skipped, "is skipped", "are skipped")


class _HazardFixer:
    """Finds edits that end a hazard. Each is made on a copy of the plan, and checked there."""

    def __init__(self, flow: Flow, hazards: Sequence[Hazard], trial: Trial) -> None:
        self._flow, self._trial, self._work_left = flow, trial, _WORK
        self._tasks = flow.model.plan.tasks
        self._cost = len(self._tasks) + sum(len(each.missed or ()) for each in hazards) // 10
        self._known = {_identity(flow.model, each) for each in hazards}
        self._positions = {task.location: at for at, task in enumerate(self._tasks)}

    def fix(self, hazard: Hazard) -> str:
        """Name a checked edit, or say that there is none."""
        if self._work_left <= 0:
            return _UNTRIED
        for edits in self._candidates(hazard):
            if self._work_left <= 0:
                return _UNTRIED
            self._work_left -= self._cost
            if (after := self._trial(edits)) and self._fixes(hazard, edits, after):
                return ", and ".join(map(str, edits))
        self._work_left -= self._cost // 10  # Looking for edits has a cost too.
        return "No simple edit was found that fixes this. Reorder the tasks, or correct a note."

    def _note(self, task: int, key: str, others: Sequence[int]) -> list[Edit]:
        names = tuple(name for each in sorted(others) if (name := self._tasks[each].id))
        return [AddNote(self._tasks[task], key, names)] if names else []

    def _candidates(self, hazard: Hazard) -> Iterator[list[Edit]]:
        clash = hazard.code == "write-conflict"
        return filter(None, self._separations(hazard) if clash else self._supplies(hazard))

    def _separations(self, hazard: Hazard) -> Iterator[list[Edit]]:
        task, name, flow = hazard.task, str(hazard.subject), self._flow
        rivals = list(islice(flow.rivals(name, task).beside(task, earlier=True), _MOST_NAMED + 1))
        if len(rivals) <= _MOST_NAMED:
            options = [
                self._note(task, "after", rivals),
                [edit for each in rivals for edit in self._note(each, "after", [task])],
            ]
            only_readers = flow.writers[name].keys().isdisjoint(rivals)
            yield from reversed(options) if only_readers else options
        if (phase := flow.model.plan.directory.phase(task)).concurrent:
            yield [MarkConcurrent(phase, concurrent=False)]

    def _supplies(self, hazard: Hazard) -> Iterator[list[Edit]]:
        """Hold back the tasks that spoil a value, or have the task wait for one that gives it."""
        task, subject, model = hazard.task, hazard.subject, self._flow.model
        delays: list[Edit] = []
        if isinstance(subject, Condition):
            setters = self._flow.preconditions.setters(subject.variable)
            sources = {at for at in setters.tasks if not setters.spoils(at, subject)}
            keys = ["needs"]
            for spoiler in islice(setters.spoilers_beside(task, subject), _MOST_NAMED):
                delays += self._note(spoiler, "after", [task])
        else:
            sources, keys = set(self._flow.writers[subject]), ["after", "needs"]
        yield delays
        nearest = sorted(sources - {task}, key=lambda at: (at > task, abs(at - task)))
        for source in nearest[:_NEAREST]:
            needs = self._note(task, "needs", [source])
            if not model.precedes(task, source):
                yield from (self._note(task, key, [source]) for key in keys)
                if delays:
                    yield [*needs, *delays]
            elif self._are_siblings(task, source):
                move = Move(self._tasks[source], self._tasks[task])
                yield [move]
                yield [move, *needs]

    def _are_siblings(self, one: int, other: int) -> bool:
        directory = self._flow.model.plan.directory
        same_groups = directory.lineage(one)[1:] == directory.lineage(other)[1:]
        return same_groups and directory.phase(one) is directory.phase(other)

    def _fixes(self, hazard: Hazard, edits: Sequence[Edit], after: Model) -> bool:
        """Whether the hazard is gone, none is new, and the tasks concerned can still run."""
        before, budget = self._flow.model, self._flow.budget
        target, meter = _identity(before, hazard), Meter(budget)
        places = {self._tasks[hazard.task].location}
        places.update(edit.task.location for edit in edits if isinstance(edit, AddNote | Move))
        old = [self._positions[task.location] for task in after.plan.tasks]
        try:
            for each in Flow(after, budget).hazards():
                if (identity := _identity(after, each)) == target:
                    return False
                if each.code == "write-conflict" and each.other is not None:
                    # An edit can change which of two tasks a clash is reported on.
                    a, b = old[each.task], old[each.other]
                    same = each.subject == hazard.subject and {a, b} == {hazard.task, hazard.other}
                    ordered = before.precedes(a, b) or before.precedes(b, a)
                    if same or ordered or possible(before, meter, (a, b)) is None:
                        return False
                elif identity not in self._known or (each.doubt and each.subject == hazard.subject):
                    return False
            return all(
                possible(after, meter, (at,)) is not None
                for at in after.leaves
                if after.plan.tasks[at].location in places
            )
        except GaveUpError:
            return False


def _identity(model: Model, hazard: Hazard) -> object:
    """What stays the same of a hazard when tasks move."""
    return hazard.code, hazard.subject, model.plan.tasks[hazard.task].location, bool(hazard.doubt)
