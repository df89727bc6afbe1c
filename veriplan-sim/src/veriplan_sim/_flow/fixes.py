"""Edits that end a hazard. Each is made on a copy of the plan, and checked there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from veriplan import Trial
from veriplan.model import GaveUpError, Meter, Model
from veriplan.state import Condition
from veriplan_plans.fix.edits import AddNote, Edit, MarkConcurrent, Move
from veriplan_sim._flow.flow import Flow
from veriplan_sim._flow.hazard import Hazard
from veriplan_sim._flow.outcomes import possible

_WORK = 5_000
"""Tasks to check again, over all trials. The first trial is made however large the plan."""
_MOST_NAMED = 6
_NEAREST = 3
_UNTRIED = "No fix was tried, as there are too many to check. Fix the others first."


class HazardFixer:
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
