"""Deciding what can go wrong with a plan's data, with no search of interleavings.

Outcomes do not depend on timing, nor the order on outcomes. So each question splits in two: does
the order allow it, and can these outcomes happen together?
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from veriplan import Budget, Location
from veriplan.model import GaveUpError, Meter, Model
from veriplan.state import Condition
from veriplan_sim._flow.crowd import Crowd
from veriplan_sim._flow.hazard import BROKEN, Hazard
from veriplan_sim._flow.outcomes import possible
from veriplan_sim._flow.preconditions import Preconditions
from veriplan_sim._notes import notes_of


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
            raise GaveUpError(BROKEN, "undecidable")
        meter = Meter(self.budget)
        yield from self._early_reads(name, meter)
        yield from self._conflicts(name, meter)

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
        if name in model.variables.first or not self.readers[name]:
            return
        crowd = Crowd(model, writers)
        supplied = model.order.after_any(each for each in writers if not model.guards[each])
        known: dict[object, tuple[frozenset[int] | None, tuple[int, ...]]] = {}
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
