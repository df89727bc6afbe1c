"""Deciding `B SHALL start at least 2 hours AFTER A`, by the shortest wait over all runs."""

from __future__ import annotations

from collections.abc import Sequence

from veriplan import Form, Outcome, Step
from veriplan.logic import MEANING
from veriplan.model import Guard, Meter, Model
from veriplan_reductions.outcomes import endings
from veriplan_sim._notes import notes_of
from veriplan_sim._timing import ran, undecidable, untimed
from veriplan_sim._wording import duration, named


def decide_delay(model: Model, form: Form[str], name: str, meter: Meter) -> Outcome:
    """Judge one name of the form's `left`."""
    tasks, limit = model.members(name), form.seconds or 0
    if "from-start" in form.marks:
        return _lasts(model, tasks, limit)
    origin = model.plan.directory.all_members(form.right)
    wait = _Wait(model, tasks, origin, (ran(tasks), ran(origin, form.state)), meter)
    if not wait.runs:
        return undecidable("no run has all of its tasks in it, so there is nothing to time")
    bound = wait.shortest()
    if bound is not None and round(bound, 6) >= limit:
        return Outcome("holds", f"the wait is at least {duration(bound)}")
    if bound is not None and (missing := wait.untimed()):
        return untimed(model, missing)
    seconds, task, failures = min((wait.measure(each) for each in wait.runs), key=lambda it: it[0])
    if bound is not None and round(seconds, 6) >= limit:
        return undecidable(
            f"the shortest wait lies between {duration(bound)} and {duration(seconds)}"
        )
    reason = f"{named(model.plan, [task])} can start {duration(max(seconds, 0))} after"
    reason += f" {named(model.plan, origin)}, {duration(limit - max(seconds, 0))} too soon"
    if bound is None:
        reason = f"{named(model.plan, tasks)} does not wait for {named(model.plan, origin)}"
    elif failures:
        reason += f", on the failure of {named(model.plan, failures)}"
    return Outcome("violated", reason, (Step(task, "active"),), failures)


def _lasts(model: Model, tasks: Sequence[int], limit: float) -> Outcome:
    if tasks[1:]:
        return undecidable("only a single task has a least duration; name one")
    if (takes := notes_of(model).tasks[tasks[0]].takes) is None:
        return untimed(model, tasks)
    verdict = "holds" if round(min(takes), 6) >= limit else "violated"
    return Outcome(verdict, f"it can take as little as {duration(min(takes))}")  # type: ignore[arg-type]


class _Wait:
    """From the end of the `origin` tasks to the start of the first of `tasks`."""

    def __init__(
        self,
        model: Model,
        tasks: tuple[int, ...],
        origin: tuple[int, ...],
        given: tuple[Guard, ...],
        meter: Meter,
    ) -> None:
        self._model, self._tasks, self._origin = model, tasks, origin
        self._given, self._meter = given, meter
        self._notes = notes_of(model).tasks
        self._nodes = model.in_order(model.upstream((*tasks, *origin)))
        self._behind = set(model.upstream(origin))
        self._follows = model.order.after_all(origin)
        self.runs = list(endings(model, (), given, meter).values())
        """The failures of some runs with both ends. `shortest` adds those that skip a step."""

    def _span(self, node: int) -> tuple[float, float]:
        return (self._model.is_leaf(node) and self._notes[node].takes) or (0, 0)

    def _is_sure(self, node: int) -> bool:
        if not self._model.guards[node]:
            return True
        self._meter.check()
        guards = (*self._given, Guard((node,), MEANING["done"], False))
        skipping = endings(self._model, (), guards, self._meter)
        self.runs += skipping.values()
        return not skipping

    def shortest(self) -> float | None:
        """Add up the steps between that always run. None if a task does not wait at all."""
        if not all(map(self._follows, self._tasks)):
            return None
        starts: dict[int, float] = {}
        ends: dict[int, float] = {}
        for node in filter(self._follows, self._nodes):
            starts[node] = max(ends.get(each, 0) for each in self._model.waits[node])
            least = min(self._span(node))
            ends[node] = starts[node] + (least if least and self._is_sure(node) else 0)
        return min(starts[task] for task in self._tasks)

    def untimed(self) -> list[int]:
        """Tasks before the origin matter only if another path races it."""
        leaves = [at for at in self._nodes if self._model.is_leaf(at) and at not in self._tasks]
        races = any(at not in self._behind and not self._follows(at) for at in leaves)
        missing = (at for at in leaves if self._notes[at].takes is None)
        return [at for at in missing if races or at not in self._behind]

    def measure(self, failures: frozenset[int]) -> tuple[float, int, frozenset[int]]:
        """Time one real run: slow on the way to the origin, and quick elsewhere."""
        model = self._model
        statuses = model.outcomes(filter(model.is_leaf, self._nodes), failures)
        starts: dict[int, float] = {}
        ends: dict[int, float] = {}
        for node in self._nodes:
            starts[node] = max((ends[each] for each in model.waits[node]), default=0)
            seconds = (max if node in self._behind else min)(self._span(node))
            ends[node] = starts[node] + (0 if statuses.get(node) == "skipped" else seconds)
        first = min((at for at in self._tasks if statuses[at] != "skipped"), key=starts.__getitem__)
        return starts[first] - max(ends[task] for task in self._origin), first, failures
