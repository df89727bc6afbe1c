"""How far the work has come, and whose turn it is."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from veriplan.logic import SETTLED, Status
from veriplan.model import Model
from veriplan_audit._contract import Contract
from veriplan_audit._history import History
from veriplan_audit._log import Record
from veriplan_plans.fix.editor import Editor

MAX_FAILURES = 3


class Progress:
    """The status of every task, from a log's records or, given None, from the ticks."""

    def __init__(self, model: Model, contract: Contract, records: Sequence[Record] | None) -> None:
        self._model = model
        self._duties = contract.duties
        self._tasks = tasks = model.plan.tasks
        self._from_ticks = records is None
        self.history = History(model, records or ())
        self.statuses: list[Status] = [
            "succeeded" if task.checked and self._from_ticks else "pending" for task in tasks
        ]
        """A group's entry is that of its own checks."""
        for at, status in self.history.statuses.items():
            self.statuses[at] = status
        self._due: set[int] = set()
        """The tasks whose waits are over."""
        moves = model.step_rule(self.statuses.__getitem__)
        for task in model.turns(self.statuses.__getitem__):
            self._due.add(task)
            if "skipped" in moves(task):
                self.statuses[task] = "skipped"
            elif self._from_ticks and self._in_ticked_group(task):
                self.statuses[task] = "succeeded"

    def _in_ticked_group(self, task: int) -> bool:
        return any(self._tasks[at].checked for at in self._model.plan.directory.lineage(task))

    def _below(self, group: int) -> range:
        return range(group + 1, group + sum(1 for _ in self._tasks[group].walk()))

    def _unfinished(self, group: int) -> list[int]:
        """List what keeps a group from success: members, and the checks of groups within it."""
        return [
            at
            for at in self._below(group)
            if not self._duties[at].rests_on_members
            and self.statuses[at] != "succeeded"
            and not self.is_skipped(at)
        ]

    @cached_property
    def _editor(self) -> Editor:
        return Editor(self._model.plan)

    def has_box(self, task: int) -> bool:
        return self._editor.has_box(self._tasks[task])

    def is_skipped(self, task: int) -> bool:
        return all(self.statuses[at] == "skipped" for at in self.members(task))

    def members(self, task: int) -> list[int]:
        """List the tasks that run for a task or a group."""
        return [at for at in (task, *self._below(task)) if self._model.is_leaf(at)]

    def is_finished(self, task: int) -> bool:
        """Whether nothing is left to do for it."""
        if self.is_skipped(task):
            return True
        if not self._duties[task].rests_on_members:
            return self.statuses[task] == "succeeded"
        if self.has_box(task):
            return self._tasks[task].checked
        return not self._unfinished(task)

    def has_turn(self, task: int) -> bool:
        if self._model.is_leaf(task):
            # A task that has run may be tried again, so ask as if it were still pending.
            moves = self._model.step_rule(lambda at: "pending" if at == task else self.statuses[at])
            return task in self._due and "active" in moves(task)
        return not self._unfinished(task) and not self.is_skipped(task)

    def awaited(self, task: int) -> list[int]:
        """List the nearest tasks that keep its turn from coming."""
        if not self._model.is_leaf(task):
            return self._unfinished(task)
        is_leaf = self._model.is_leaf
        nearest = filter(is_leaf, self._model.upstream(self._model.waits[task], stop=is_leaf))
        return sorted(at for at in nearest if self.statuses[at] not in SETTLED)

    def overtakers(self, task: int) -> list[int]:
        """List the tasks that wait for this one, and have started though it has not passed."""
        if self.history.has_passed(task):
            return []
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
