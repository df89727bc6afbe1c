"""The log as the steps of a run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from veriplan.logic import Status
from veriplan.model import Model
from veriplan_audit._identity import placed
from veriplan_audit._log import Record


class Event(NamedTuple):
    task: int
    status: Status
    time: float


class History:
    """What the log says of each task, by position. Tasks that the plan has lost are left out.

    Retries are one active period, which a pass ends. A try after that is a recheck, and no step
    of the work. One that fails makes the task active again, unless later work rests on the pass:
    then it is a relapse, which must be mended before any more of that work is tried.
    """

    def __init__(self, model: Model, records: Sequence[Record]) -> None:
        self.statuses: dict[int, Status] = {}
        """As each task's last record leaves it."""
        self.failures: Counter[int] = Counter()
        """The failed tries since the last that passed."""
        self.forced: set[int] = set()
        self.mended: set[int] = set()
        """The tasks that passed again after a relapse."""
        self._model = model
        self._starts: dict[int, Record] = {}
        self._ends: dict[int, Record] = {}
        self._relapses: dict[int, Record] = {}
        self._sealed_at = next((each["seq"] for each in records if each["kind"] == "seal"), 0)
        for task, record in placed(model.plan, records):
            self._take(task, record)

    def has_passed(self, task: int) -> bool:
        """Whether a pass has settled a task, so that another try would be a recheck."""
        return task in self._ends and bool(self._ends[task]["passed"])

    def passed_unsealed(self, task: int) -> bool:
        """Whether that pass is older than the seal, so that nothing pinned its checks."""
        return self.has_passed(task) and self._ends[task]["seq"] < self._sealed_at

    def events(self, *, relapses: bool = False) -> list[Event]:
        """List the steps, and perhaps the relapses that are not mended. The log has no skips."""
        ends = (*self._ends.items(), *(self._relapses.items() if relapses else ()))
        numbered = [
            (record["seq"], Event(task, "active", record.get("started") or record["time"]))
            for task, record in self._starts.items()
        ]
        numbered += (
            (record["seq"], Event(task, _outcome(record), record["time"])) for task, record in ends
        )
        events = [event for _, event in sorted(numbered, key=lambda pair: pair[0])]
        # The chain gives the order, even where a clock was set back or another machine's was slow.
        times = accumulate((event.time for event in events), max)
        return [event._replace(time=time) for event, time in zip(events, times, strict=True)]

    def _take(self, task: int, record: Record) -> None:
        self._starts.setdefault(task, record)
        if self._is_work(task, record):
            for earlier in [at for at in self._relapses if self._model.precedes(at, task)]:
                self._ends[earlier] = self._relapses.pop(earlier)
        if record.get("forced"):
            self.forced.add(task)
        if record["kind"] == "try":
            self._end_try(task, record)
            return
        self.statuses[task] = "active"
        if not self.has_passed(task):
            self._ends.pop(task, None)

    def _is_work(self, task: int, record: Record) -> bool:
        """Whether a record is of a first try, a retry or a mending, as against a recheck."""
        return not self.has_passed(task) or (task in self._relapses and bool(record.get("passed")))

    def _end_try(self, task: int, record: Record) -> None:
        self.statuses[task] = _outcome(record)
        self.failures[task] = 0 if record["passed"] else self.failures[task] + 1
        if not self.has_passed(task):
            self._ends[task] = record
        elif record["passed"]:
            if self._relapses.pop(task, None):
                self.mended.add(task)
        elif self._is_relapse(task, record):
            self._relapses[task] = record
        else:
            self._relapses.pop(task, None)
            self._ends[task] = record

    def _is_relapse(self, task: int, failure: Record) -> bool:
        """To fail the sealed checks after passing unsealed ones shows that it was never done."""
        if self.passed_unsealed(task) and failure["seq"] > self._sealed_at:
            return False
        return any(self._model.precedes(task, other) for other in self._starts)


def _outcome(record: Record) -> Status:
    return "succeeded" if record["passed"] else "failed"
