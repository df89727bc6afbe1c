"""What the log says happened, and whether the plan and its claims allow that."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from veriplan import Verifier
from veriplan.logic import SETTLED, Status
from veriplan_audit._audit.results import Problem
from veriplan_audit._history import events
from veriplan_audit._log import Record
from veriplan_audit._monitor.engine import Monitor


class Replay:
    def __init__(self, verifier: Verifier, records: Sequence[Record]) -> None:
        self._verifier = verifier
        self._model = model = verifier.model
        self._records = records
        self._events = events(records)
        self._positions = {
            name: position
            for position, task in enumerate(model.plan.tasks)
            for name in (task.label, task.id or f"line {task.location.line}")
        }
        self._statuses: dict[int, Status] = {
            self._positions[event.task]: event.status
            for event in self._events
            if event.task in self._positions
        }
        self._infer_skips()

    def _infer_skips(self) -> None:
        """A task is skipped only once all that decides it is settled, and if it never started."""
        model, statuses = self._model, self._statuses
        failures = frozenset(at for at, status in statuses.items() if status == "failed")
        outcomes = model.outcomes(model.leaves, failures)
        for at in model.in_order(model.leaves):
            decided = all(self.status(each) in SETTLED for each in model.inputs(at))
            if decided and outcomes[at] == "skipped":
                statuses.setdefault(at, "skipped")

    def status(self, position: int) -> Status:
        return self._statuses.get(position, "pending")

    def members(self, position: int) -> list[int]:
        """List the tasks that run for a task or a group."""
        below = enumerate(self._model.plan.tasks[position].walk(), position)
        return [at for at, task in below if not task.subtasks]

    def skipped(self, position: int) -> bool:
        return all(self.status(at) == "skipped" for at in self.members(position))

    def forced(self) -> Iterator[str]:
        names = dict.fromkeys(record["task"] for record in self._records if record.get("forced"))
        return (f"task {name} was run with --force" for name in names)

    def problems(self) -> Iterator[Problem]:
        """Events of tasks that an amendment removed are left out."""
        monitor = Monitor(self._verifier, infer_skips=True)
        for event in self._events:
            if (position := self._positions.get(event.task)) is not None:
                for notice in monitor.feed(position, event.status, event.time):
                    if notice.kind == "illegal":
                        yield Problem("out-of-order", notice.message, position)
        monitor.finish()
        for each in monitor.verdicts:
            if each.verdict == "violated" and each.claim.binding:
                name = each.requirement.id
                message = f'{name}: the logged work breaks "{" ".join(each.claim.text.split())}"'
                yield Problem("violated-claim", message, None, name)
