"""How far the work has come, and whose turn it is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from veriplan.logic import SETTLED, Status
from veriplan.model import Model
from veriplan_audit._contract import Contract, Duty
from veriplan_audit._history import events
from veriplan_audit._log import Record

MAX_FAILURES = 3


def has_own_proof(duty: Duty) -> bool:
    """Whether a group asks for anything beyond its members."""
    return bool(duty.checks or duty.manual or duty.exists)


class Progress:
    """The status of every task, from a log's records or, given None, from the ticks."""

    def __init__(self, model: Model, contract: Contract, records: Sequence[Record] | None) -> None:
        self._model = model
        self._duties = contract.duties
        self._tasks = tasks = model.plan.tasks
        self._from_ticks = records is None
        self.statuses: list[Status] = ["pending"] * len(tasks)
        """A group's entry is that of its own checks."""
        self.failures: Counter[int] = Counter()
        """The failed tries since the last that passed."""
        self._settled: set[int] = set()
        if records is None:
            self.statuses = ["succeeded" if task.checked else "pending" for task in tasks]
        else:
            self._replay(records)
        for node in model.in_order(range(len(model.waits))):
            self._settle(node)

    def _replay(self, records: Sequence[Record]) -> None:
        positions = {task.id: at for at, task in enumerate(self._tasks) if task.id}
        for event in events(records):
            if event.task in positions:
                self.statuses[positions[event.task]] = event.status
        for record in records:
            if record["kind"] == "try" and (at := positions.get(record["task"])) is not None:
                self.failures[at] = 0 if record["passed"] else self.failures[at] + 1

    def _settle(self, node: int) -> None:
        if not self._model.is_leaf(node):
            settled = self._waits_are_over(node)
        else:
            if self.statuses[node] == "pending" and self._waits_are_over(node):
                if not self._guard_passes(node):
                    self.statuses[node] = "skipped"
                elif self._from_ticks and self._in_ticked_group(node):
                    self.statuses[node] = "succeeded"
            settled = self.statuses[node] in SETTLED
        if settled:
            self._settled.add(node)

    def _in_ticked_group(self, task: int) -> bool:
        return any(self._tasks[at].checked for at in self._model.plan.directory.lineage(task))

    def _waits_are_over(self, node: int) -> bool:
        return self._settled.issuperset(self._model.waits[node])

    def _guard_passes(self, task: int) -> bool:
        return all(
            any(self.statuses[each] in test.statuses for each in test.tasks) == test.wanted
            for test in self._model.guards[task]
        )

    def _below(self, group: int) -> range:
        return range(group + 1, group + sum(1 for _ in self._tasks[group].walk()))

    def _unfinished(self, group: int) -> list[int]:
        """List what keeps a group from success: members, and the checks of groups within it."""
        return [
            at
            for at in self._below(group)
            if (self._model.is_leaf(at) or has_own_proof(self._duties[at]))
            and self.statuses[at] != "succeeded"
            and not self.is_skipped(at)
        ]

    def is_skipped(self, task: int) -> bool:
        members = filter(self._model.is_leaf, (task, *self._below(task)))
        return all(self.statuses[at] == "skipped" for at in members)

    def is_finished(self, task: int) -> bool:
        """Whether nothing is left to do for it."""
        if self._model.is_leaf(task) or has_own_proof(self._duties[task]):
            return self.statuses[task] == "succeeded" or self.is_skipped(task)
        return self._tasks[task].checked or self.is_skipped(task)

    def has_turn(self, task: int) -> bool:
        if self._model.is_leaf(task):
            return self._waits_are_over(task) and self._guard_passes(task)
        return not self._unfinished(task) and not self.is_skipped(task)

    def awaited(self, task: int) -> list[int]:
        """List the nearest tasks that keep its turn from coming."""
        if not self._model.is_leaf(task):
            return self._unfinished(task)
        found, seen, stack = [], set(self._settled), list(self._model.waits[task])
        while stack:
            if (node := stack.pop()) not in seen:
                seen.add(node)
                if self._model.is_leaf(node):
                    found.append(node)
                else:
                    stack += self._model.waits[node]
        return sorted(found)

    def overtakers(self, task: int) -> list[int]:
        """List the tasks that wait for this one and have started all the same."""
        return [
            at
            for at in self._model.leaves
            if self.statuses[at] not in ("pending", "skipped") and self._model.precedes(task, at)
        ]

    def failed_before(self, task: int) -> list[int]:
        """List the failed tasks that this one waits for."""
        return [
            at
            for at in self._model.leaves
            if self.statuses[at] == "failed" and self._model.precedes(at, task)
        ]
