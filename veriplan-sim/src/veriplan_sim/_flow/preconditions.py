"""Deciding `requires` notes.

A setter outside a task's cone can always fail and leave the task running. So only the setters in
the cone can shield it from an earlier value, and the rest are not looked at until a run is shown.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from veriplan import Budget, Location
from veriplan.model import GaveUpError, Meter, Model
from veriplan.state import Condition
from veriplan_sim._flow.hazard import BROKEN, Hazard
from veriplan_sim._flow.outcomes import possible
from veriplan_sim._flow.setters import Cone, Setters


class _Witness(NamedTuple):
    failures: frozenset[int]
    spoiler: int | None
    """The task that sets the wrong value; None if that is the first value."""


class Preconditions:
    """Each note has its own budget. Once one spends it, others with that condition get no more."""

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
            raise GaveUpError(BROKEN, "undecidable")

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
