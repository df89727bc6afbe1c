"""Playing one run of a plan, step by step."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from veriplan._data.claim import Step
from veriplan.logic import SETTLED, Status
from veriplan.model._graph import guard_tester
from veriplan.model._model import Model
from veriplan.model._order import postorder


class IllegalStepError(Exception):
    """The plan does not allow a step."""


class Run:
    """A run that takes only the steps that the plan allows.

    Asked for a step whose turn has not come, it first settles all that stands in the way: those
    tasks fail if they are among `failures`, and else succeed. With `only`, it plays just those
    tasks, under the order and the outcomes that the whole plan forces on them.
    """

    def __init__(
        self,
        model: Model,
        failures: frozenset[int] = frozenset(),
        only: Collection[int] | None = None,
    ) -> None:
        self.steps: list[Step] = []
        self._model = model
        self._failures = failures
        self._only = only
        self._outcomes = model.outcomes(only, failures) if only is not None else None
        self._statuses: dict[int, Status] = {}
        self._settled: set[int] = set()
        self._passes = guard_tester(self._statuses.__getitem__)

    def status(self, task: int) -> Status:
        return self._statuses.get(task, "pending")

    def take(self, step: Step) -> None:
        """Take a step, after any that must come first. An outcome implies its start."""
        task, status = step
        if not (isinstance(task, int) and task >= 0 and self._model.is_leaf(task)):
            raise IllegalStepError(f"{task!r} is not the position of a task that takes steps")
        before = self.status(task)
        if before == "pending":
            self._settle(self._waits(task))
            before = self._begin(task)
            if before == status:
                return
        if before != "active" or status not in ("succeeded", "failed"):
            label = self._model.plan.tasks[task].label
            raise IllegalStepError(f"{label} is {before}, so it cannot become {status}")
        self._record(task, status)

    def finish(self) -> None:
        """Settle every task that is left."""
        self._settle(self._model.leaves if self._only is None else self._only)

    def _waits(self, node: int) -> Iterable[int]:
        if self._only is None:
            return self._model.waits[node]
        return [each for each in self._only if self._model.precedes(each, node)]

    def _settle(self, nodes: Iterable[int]) -> None:
        for node in postorder(nodes, self._waits, self._settled):
            if self._model.is_leaf(node):
                status = self.status(node)
                if (self._begin(node) if status == "pending" else status) == "active":
                    self._record(node, "failed" if node in self._failures else "succeeded")

    def _begin(self, task: int) -> Status:
        if self._outcomes is None:
            runs = self._passes(self._model.guards[task])
        else:
            runs = self._outcomes[task] != "skipped"
        return self._record(task, "active" if runs else "skipped")

    def _record(self, task: int, status: Status) -> Status:
        if self._outcomes is not None and status not in ("active", self._outcomes[task]):
            raise IllegalStepError(f"the failures given do not make task {task} end as {status}")
        self._statuses[task] = status
        self.steps.append(Step(task, status))
        if status in SETTLED:
            self._settled.add(task)
        return status
