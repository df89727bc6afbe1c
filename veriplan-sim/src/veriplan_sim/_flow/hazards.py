"""Deciding what can go wrong with a plan's data, with no search of interleavings.

Outcomes do not depend on timing, nor the order on outcomes. So each question splits in two: does
the order allow it, and can these outcomes happen together?
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from veriplan import Budget, Location
from veriplan.logic import MEANING
from veriplan.model import GaveUpError, Meter, Model, Test, endings
from veriplan.state import Condition, Variables
from veriplan_sim._flow.crowd import Crowd
from veriplan_sim._notes import Notes

Failures = frozenset[int]


@dataclass(frozen=True, slots=True)
class Hazard:
    """Something that goes wrong for `task` on a run in which just `failures` fail."""

    code: str
    task: int
    subject: str | Condition
    location: Location
    failures: Failures = frozenset()
    other: int | None = None
    """The task that it clashes with, or that sets the wrong value."""
    missed: tuple[int, ...] = ()
    """Writers before it that do not write on that run."""
    doubt: str = ""
    """Why it could not be decided, if so."""


def possible(
    model: Model,
    meter: Meter,
    run: Sequence[int],
    *,
    succeed: Sequence[int] = (),
    miss: Sequence[int] = (),
    skip: Sequence[int] = (),
) -> Failures | None:
    """Find failures under which tasks run, succeed, do not succeed and are skipped, as asked."""
    meter.check()
    if not any(model.guards[task] for tasks in (run, succeed, miss, skip) for task in tasks):
        return None if skip else frozenset(miss)
    if not (miss or skip) and model.chained.issuperset((*run, *succeed)):
        return frozenset()
    if any(model.needs.precedes(other, task) for task in run for other in (*miss, *skip)):
        return None
    tests = [
        Test(tuple(run), MEANING["skipped"], False),
        Test(tuple(succeed), MEANING["skipped"] | MEANING["failed"], False),
        Test(tuple(miss), MEANING["succeeded"], False),
        Test(tuple(skip), MEANING["done"], False),
    ]
    return endings(model, (), [test for test in tests if test.tasks], meter).get(())


class Flow:
    """Who reads, writes and requires what. Each name and each condition has its own budget."""

    def __init__(self, model: Model, budget: Budget) -> None:
        self.model, self.budget = model, budget
        self.notes, self.variables = Notes(model.plan), Variables(model.plan)
        self.readers: defaultdict[str, dict[int, Location]] = defaultdict(dict)
        self.writers: defaultdict[str, dict[int, Location]] = defaultdict(dict)
        self._requirers: defaultdict[Condition, dict[int, Location]] = defaultdict(dict)
        for task in model.leaves:
            declared = self.notes.tasks[task]
            for name, location in declared.reads.items():
                self.readers[name][task] = location
            for name, location in declared.writes.items():
                self.writers[name][task] = location
            for condition, location in declared.requires.items():
                self._requirers[condition][task] = location
        for name, setters in self.variables.setters.items():
            for task in setters:
                self.writers[name].setdefault(task, model.plan.tasks[task].location)
        self.setters = cache(lambda name: Crowd(model, self.variables.setters.get(name, ())))

    def hazards(self) -> Iterator[Hazard]:
        for condition, tasks in self._requirers.items():
            yield from self._preconditions(condition, tasks)
        for name, writers in self.writers.items():
            meter, first = Meter(self.budget), next(iter(writers))
            try:
                if not self.model.doubtful.isdisjoint((*writers, *self.readers[name])):
                    raise GaveUpError(_BROKEN)  # noqa: TRY301
                yield from self._early_reads(name, meter)
                yield from self._conflicts(name, meter)
            except GaveUpError as error:
                yield Hazard("data-flow-unchecked", first, name, writers[first], doubt=str(error))

    def rivals(self, name: str, task: int) -> Crowd:
        """Gather the tasks whose use of a name would clash with this one's."""
        writers = self.writers[name]
        return Crowd(self.model, writers | self.readers[name] if task in writers else writers)

    def _conflicts(self, name: str, meter: Meter) -> Iterator[Hazard]:
        """Give each task one clash at most, with a task listed before it."""
        writers = self.writers[name]
        places = self.readers[name] | writers
        users, writing = Crowd(self.model, places), Crowd(self.model, writers)
        for task in users.tasks[1:]:
            for other in (users if task in writers else writing).beside(task, earlier=True):
                if (failures := possible(self.model, meter, (task, other))) is not None:
                    yield Hazard("write-conflict", task, name, places[task], failures, other)
                    break

    def _early_reads(self, name: str, meter: Meter) -> Iterator[Hazard]:
        """Any writer that the reader does not wait for can be late; the rest must be skipped."""
        model, writers = self.model, self.writers[name]
        if name in self.variables.first or not self.readers[name]:
            return
        crowd = Crowd(model, writers)
        supplied = model.order.after_any(each for each in writers if not model.guards[each])
        known: dict[object, tuple[Failures | None, tuple[int, ...]]] = {}
        for task, location in self.readers[name].items():
            if supplied(task) or writers.keys() == {task}:
                continue
            if (key := (model.waits[task], model.guards[task])) not in known:
                before = crowd.before(task)
                missed = tuple(islice(before, 1))  # The nearest most often settles it.
                failures = possible(model, meter, (task,), skip=missed)
                if failures is not None and (rest := tuple(before)):
                    missed += rest
                    failures = possible(model, meter, (task,), skip=missed)
                known[key] = failures, missed
            failures, missed = known[key]
            if failures is not None:
                yield Hazard("read-before-write", task, name, location, failures, None, missed)

    def _preconditions(self, condition: Condition, tasks: dict[int, Location]) -> Iterator[Hazard]:
        model, meter, doubt = self.model, Meter(self.budget), self._doubt(condition)
        values = self.variables.setters.get(condition.variable, {})
        spoilers = cache(
            lambda: Crowd(model, (at for at in values if not condition.met_by(values[at])))
        )
        known: dict[object, _Witness | None] = {}
        for task, location in tasks.items():
            found, why = None, doubt or (_BROKEN if task in model.doubtful else "")
            try:
                if not why and next(self.setters(condition.variable).beside(task), -1) >= 0:
                    found = self._race(task, spoilers(), meter)
                if not why and not found:
                    if (key := (model.waits[task], model.guards[task])) not in known:
                        known[key] = self._stale(task, condition, meter)
                    found = known[key]
            except GaveUpError as error:
                why = str(error)
            if why:
                yield Hazard("precondition", task, condition, location, doubt=why)
            elif found:
                yield Hazard("precondition", task, condition, location, *found)

    def _doubt(self, condition: Condition) -> str:
        name, variables = condition.variable, self.variables
        if variables.findings:
            return "the state variables could not all be read"
        if name not in variables.kinds:
            return f"no task sets `{name}`, and it is not under `state:` in veriplan.yaml"
        if variables.kinds[name] is not type(condition.value):
            return f"`{name}` holds another kind of value"
        doubtful = self.model.doubtful
        return "" if not doubtful or doubtful.isdisjoint(self.setters(name).tasks) else _BROKEN

    def _race(self, task: int, spoilers: Crowd, meter: Meter) -> _Witness | None:
        """A setter with no order to the task can succeed just before it starts."""
        for other in spoilers.beside(task):
            if (failures := possible(self.model, meter, (task,), succeed=(other,))) is not None:
                return failures, other, ()
        return None

    def _stale(self, task: int, condition: Condition, meter: Meter) -> _Witness | None:
        """An earlier value lasts if no setter between it and the task succeeds."""
        model, name = self.model, condition.variable
        seen: list[int] = []
        certain: list[int] = []  # A setter that has succeeded whenever the task runs.
        for other in self.setters(name).before(task, certain):
            if not condition.met_by(self.variables.setters[name][other]):
                between = tuple(each for each in seen if model.precedes(other, each))
                failures = possible(model, meter, (task,), succeed=(other,), miss=between)
                if failures is not None:
                    return failures, other, between
            if not seen and possible(model, meter, (task,), miss=(other,)) is None:
                certain.append(other)
            seen.append(other)
        if certain or condition.met_by(self.variables.first.get(name)):
            return None
        failures = possible(model, meter, (task,), miss=seen)
        return None if failures is None else (failures, None, tuple(seen))


_Witness = tuple[Failures, int | None, tuple[int, ...]]
_BROKEN = "a task involved is at or behind a cycle, or a note that names no task"
