"""Deciding what can go wrong with a plan's data, with no search of interleavings.

Outcomes do not depend on timing, nor the order on outcomes. So each question splits in two: does
the order allow it, and can these outcomes happen together?
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from veriplan import Budget, Location, Outcome
from veriplan.model import GaveUpError, Meter, Model
from veriplan.state import Condition
from veriplan_sim._flow.queries import Cone, Setters, TaskIndex, possible
from veriplan_sim._notes import notes_of

_BROKEN = "a task involved is at or behind a cycle, a broken note or unread text"


@dataclass(frozen=True, slots=True)
class Hazard:
    """Something that goes wrong for `task` on a run in which `failures` fail."""

    code: str
    task: int
    subject: str | Condition
    location: Location
    failures: frozenset[int] = frozenset()
    other: int | None = None
    """The task that it clashes with, or that sets the wrong value."""
    missed: tuple[int, ...] | None = ()
    """Writers before it that do not write on that run. None until a precondition is spelt out."""
    doubt: Outcome | None = None
    """Why it could not be decided, if so."""


class Flow:
    """Who reads, writes and requires what. Each name has its own budget."""

    def __init__(self, model: Model, budget: Budget) -> None:
        self.model, self.budget = model, budget
        self.preconditions = Preconditions(model, budget)
        self.readers: defaultdict[str, dict[int, Location]] = defaultdict(dict)
        self.writers: defaultdict[str, dict[int, Location]] = defaultdict(dict)
        self._requirers: defaultdict[Condition, dict[int, Location]] = defaultdict(dict)
        notes = notes_of(model)
        for task in model.leaves:
            declared = notes.tasks[task]
            for name, location in declared.reads.items():
                self.readers[name][task] = location
            for name, location in declared.writes.items():
                self.writers[name][task] = location
            for condition, location in declared.requires.items():
                self._requirers[condition][task] = location
        for name, setters in model.variables.setters.items():
            for task in setters:
                self.writers[name].setdefault(task, model.plan.tasks[task].location)

    def hazards(self) -> Iterator[Hazard]:
        for condition, tasks in self._requirers.items():
            yield from self.preconditions.hazards(condition, tasks)
        for name, writers in self.writers.items():
            try:
                yield from self._misuses(name)
            except GaveUpError as error:
                first, location = next(iter(writers.items()))
                yield Hazard("data-flow-unchecked", first, name, location, doubt=error.outcome)

    def _misuses(self, name: str) -> Iterator[Hazard]:
        if not self.model.doubtful.isdisjoint((*self.writers[name], *self.readers[name])):
            raise GaveUpError(_BROKEN, "undecidable")
        meter = Meter(self.budget)
        yield from self._early_reads(name, meter)
        yield from self._conflicts(name, meter)

    def rivals(self, name: str, task: int) -> TaskIndex:
        """Gather the tasks whose use of a name would clash with this one's."""
        writers = self.writers[name]
        return TaskIndex(self.model, writers | self.readers[name] if task in writers else writers)

    def _conflicts(self, name: str, meter: Meter) -> Iterator[Hazard]:
        """Give each task one clash at most, with a task listed before it."""
        writers = self.writers[name]
        places = self.readers[name] | writers
        users, writing = TaskIndex(self.model, places), TaskIndex(self.model, writers)
        for task in users.tasks[1:]:
            for other in (users if task in writers else writing).beside(task, earlier=True):
                if (failures := possible(self.model, meter, (task, other))) is not None:
                    yield Hazard("write-conflict", task, name, places[task], failures, other)
                    break

    def _early_reads(self, name: str, meter: Meter) -> Iterator[Hazard]:
        """Any writer that the reader does not wait for can be late; the rest must be skipped."""
        model, writers = self.model, self.writers[name]
        if name in model.variables.first or not self.readers[name]:
            return
        index = TaskIndex(model, writers)
        supplied = model.order.after_any(each for each in writers if not model.guards[each])
        known: dict[object, tuple[frozenset[int] | None, tuple[int, ...]]] = {}
        for task, location in self.readers[name].items():
            if supplied(task) or writers.keys() == {task}:
                continue
            if (key := (model.waits[task], model.guards[task])) not in known:
                before = index.before(task)
                missed = tuple(islice(before, 1))  # The nearest most often settles it.
                failures = possible(model, meter, (task,), skip=missed)
                if failures is not None and (rest := tuple(before)):
                    missed += rest
                    failures = possible(model, meter, (task,), skip=missed)
                known[key] = failures, missed
            failures, missed = known[key]
            if failures is not None:
                yield Hazard("read-before-write", task, name, location, failures, None, missed)


class _Witness(NamedTuple):
    failures: frozenset[int]
    spoiler: int | None
    """The task that sets the wrong value; None if that is the first value."""


class Preconditions:
    """Decides `requires` notes.

    A setter outside a task's cone can always fail and leave the task running. So only the setters
    in the cone can shield it from an earlier value, and the rest matter only when a run is shown.

    Each note has its own budget. Once one spends it, others with that condition get no more.
    """

    def __init__(self, model: Model, budget: Budget) -> None:
        self._model, self._budget = model, budget
        self._setters: dict[str, Setters] = {}

    def setters(self, variable: str) -> Setters:
        if variable not in self._setters:
            values = self._model.variables.setters.get(variable, {})
            self._setters[variable] = Setters(self._model, values)
        return self._setters[variable]

    def hazards(self, condition: Condition, tasks: Mapping[int, Location]) -> Iterator[Hazard]:
        model, meter = self._model, Meter(self._budget)
        stale: dict[object, _Witness | None] = {}
        for task, location in tasks.items():
            try:
                self._check_known(task, condition)
                if not (found := self._race(task, condition, meter)):
                    # The tasks of a wide phase share one answer.
                    if (key := (model.waits[task], model.guards[task])) not in stale:
                        stale[key] = self._stale(task, condition, meter)
                    found = stale[key]
            except GaveUpError as error:
                yield Hazard("precondition", task, condition, location, doubt=error.outcome)
                continue
            if meter.seconds_left > 0:
                meter = Meter(self._budget)
            if found:
                yield Hazard("precondition", task, condition, location, *found, missed=None)

    def spell_out(self, hazard: Hazard, variable: str) -> Hazard:
        """List the setters that must not succeed after the wrong value, and fail those that run."""
        model, spoiler = self._model, hazard.other
        earlier = self.setters(variable).before(hazard.task)
        missed = tuple(each for each in earlier if spoiler is None or model.precedes(spoiler, each))
        ends = model.outcomes(missed, hazard.failures.union(missed))
        failures = hazard.failures.union(each for each in missed if ends[each] == "failed")
        return replace(hazard, failures=failures, missed=missed)

    def _check_known(self, task: int, condition: Condition) -> None:
        name, variables = condition.variable, self._model.variables
        if variables.findings:
            raise GaveUpError("the state variables could not all be read", "undecidable")
        if name not in variables.kinds:
            raise GaveUpError(
                f"no task sets `{name}`, and it is not under `state:` in veriplan.yaml",
                "undecidable",
            )
        if variables.kinds[name] is not type(condition.value):
            raise GaveUpError(f"`{name}` holds another kind of value", "undecidable")
        if task in self._model.doubtful or self.setters(name).doubtful:
            raise GaveUpError(_BROKEN, "undecidable")

    def _race(self, task: int, condition: Condition, meter: Meter) -> _Witness | None:
        """A spoiler with no order to the task can succeed just before it starts."""
        for spoiler in self.setters(condition.variable).spoilers_beside(task, condition):
            failures = possible(self._model, meter, (task,), succeed=(spoiler,))
            if failures is not None:
                return _Witness(failures, spoiler)
        return None

    def _stale(self, task: int, condition: Condition, meter: Meter) -> _Witness | None:
        """An earlier value lasts if no setter between it and the task succeeds."""
        model, setters = self._model, self.setters(condition.variable)
        cone = Cone(model, task)
        shields: list[int] = []
        certain: list[int] = []  # The latest shield, if it has succeeded whenever the task runs.
        for setter in setters.that_matter(task, condition, cone, floor=certain):
            if setters.spoils(setter, condition):
                between = [each for each in shields if model.precedes(setter, each)]
                failures = possible(model, meter, (task,), succeed=(setter,), miss=between)
                if failures is not None:
                    return _Witness(failures, setter)
            if setter in cone:
                if not shields and possible(model, meter, (task,), miss=(setter,)) is None:
                    certain.append(setter)
                shields.append(setter)
        if certain or condition.met_by(model.variables.first.get(condition.variable)):
            return None
        failures = possible(model, meter, (task,), miss=shields)
        return None if failures is None else _Witness(failures, None)
