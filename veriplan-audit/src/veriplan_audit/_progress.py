"""From the log's records to how far the work has come, and whose turn it is.

Records are first matched to tasks, since an edit of the plan may pass an id to another task.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from veriplan import Plan, Task
from veriplan.logic import SETTLED, Status
from veriplan.model import Model
from veriplan_audit._contract import Check, Contract, Duty
from veriplan_audit._log import Record
from veriplan_plans.fix.editor import Editor

MAX_FAILURES = 3


def _text(task: Task) -> str:
    return " ".join(task.text.split())


def record_fields(plan: Plan, task: Task) -> dict[str, str | None]:
    """Name a task for the log: by its id, and by its text if no other task has that."""
    is_unique = sum(_text(each) == _text(task) for each in plan.tasks) == 1
    return {"task": task.id, "text": _text(task) if is_unique else None}


def _placed(plan: Plan, records: Sequence[Record]) -> Iterator[tuple[int, Record]]:
    """Pair each record of work with the position of its task, if the plan still has that.

    A record follows its text to a new id. If the text is gone, the task with its id is taken to
    be reworded, unless the log knew that task under another id at the time.
    """
    texts = [_text(task) for task in plan.tasks]
    counts = Counter(texts)
    by_text = {text: at for at, text in enumerate(texts) if counts[text] == 1}
    by_id = {task.id: at for at, task in enumerate(plan.tasks) if task.id}
    work = [record for record in records if record["kind"] in ("start", "try")]
    first_ids = {record.get("text"): record["task"] for record in reversed(work)}
    for record in work:
        name, text = record["task"], record.get("text")
        if text in by_text:
            yield by_text[text], record
        elif (at := by_id.get(name)) is not None:
            if text in (None, texts[at]) or first_ids.get(texts[at], name) == name:
                yield at, record


def same_task(old: Contract, position: int, new: Contract) -> Task | None:
    """Find a task in a later contract. None if it is gone, or has other checks now."""
    duty = old.duties[position]
    before, after = _alike(old, duty), _alike(new, duty)
    twins, successors = (
        [task for task in tasks if _text(task) == _text(duty.task)] for tasks in (before, after)
    )
    if len(twins) == len(successors):
        return successors[twins.index(duty.task)]
    if successors or len(before) != len(after):
        return None
    known = {_text(each.task) for each in old.duties.values()}
    reworded = (task for task in after if task.id == duty.task.id and _text(task) not in known)
    return next(reworded, None)


def _alike(contract: Contract, duty: Duty) -> list[Task]:
    """List the tasks that ask for just the same proof."""

    def proof(each: Duty) -> object:
        return each.checks, each.exists, each.manual, bool(each.task.subtasks)

    return [each.task for each in contract.duties.values() if proof(each) == proof(duty)]


class Event(NamedTuple):
    task: int
    status: Status
    time: float


class History:
    """What the log says of each task, by position. Tasks that the plan has lost are left out.

    Retries are one active period, which a pass ends. A try after that is a recheck, and no step
    of the work. One that fails makes the task active again, unless later work rests on the pass:
    then it is a regression, which must be fixed before any more of that work is tried.
    """

    def __init__(self, model: Model, records: Sequence[Record]) -> None:
        self.statuses: dict[int, Status] = {}
        """As each task's last record leaves it."""
        self.failures: Counter[int] = Counter()
        """The failed tries since the last that passed."""
        self.forced: set[int] = set()
        self.fixed: set[int] = set()
        """The tasks that passed again after a regression."""
        self._model = model
        self._starts: dict[int, Record] = {}
        self._ends: dict[int, Record] = {}
        self._regressions: dict[int, Record] = {}
        self._passes: dict[int, Record] = {}
        self._sealed_at = next((each["seq"] for each in records if each["kind"] == "seal"), 0)
        for task, record in _placed(model.plan, records):
            self._take(task, record)

    def has_passed(self, task: int) -> bool:
        """Whether a pass has settled a task, so that another try would be a recheck."""
        return task in self._ends and bool(self._ends[task]["passed"])

    def passed_unsealed(self, task: int) -> bool:
        """Whether that pass is older than the seal, so that nothing pinned its checks."""
        return self.has_passed(task) and self._ends[task]["seq"] < self._sealed_at

    def stands(self, task: int, check: Check) -> bool:
        """Whether the task's last pass, which no failure has followed, had this check."""
        checks = self._passes[task]["checks"] if task in self._passes else ()
        return any(each["command"] == check.command for each in checks)

    def sign_off(self, task: int, duty: Duty) -> Record | None:
        """Find the try in which somebody vouched for a manual task, as it is worded now."""
        record = self._passes.get(task, {})
        return record if record.get("by") and record["manual"] == duty.manual else None

    def events(self, *, regressions: bool = False) -> list[Event]:
        """List the steps, and perhaps the regressions that are not fixed. The log has no skips."""
        ends = (*self._ends.items(), *(self._regressions.items() if regressions else ()))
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
            for earlier in [at for at in self._regressions if self._model.precedes(at, task)]:
                self._ends[earlier] = self._regressions.pop(earlier)
        if record.get("forced"):
            self.forced.add(task)
        if record["kind"] == "try":
            self._end_try(task, record)
            return
        self.statuses[task] = "active"
        if not self.has_passed(task):
            self._ends.pop(task, None)

    def _is_work(self, task: int, record: Record) -> bool:
        """Whether a record is of a first try, a retry or a fix, as against a recheck."""
        return not self.has_passed(task) or (
            task in self._regressions and bool(record.get("passed"))
        )

    def _end_try(self, task: int, record: Record) -> None:
        self.statuses[task] = _outcome(record)
        earlier = self._passes.pop(task, {})
        if record["passed"]:  # A recheck does not take back a person's word.
            signed = earlier.get("by") and not record.get("by")
            self._passes[task] = {**earlier, "checks": record["checks"]} if signed else record
        self.failures[task] = 0 if record["passed"] else self.failures[task] + 1
        if not self.has_passed(task):
            self._ends[task] = record
        elif record["passed"]:
            if self._regressions.pop(task, None):
                self.fixed.add(task)
        elif self._is_regression(task, record):
            self._regressions[task] = record
        else:
            self._regressions.pop(task, None)
            self._ends[task] = record

    def _is_regression(self, task: int, failure: Record) -> bool:
        """To fail the sealed checks after passing unsealed ones shows that it was never done."""
        if self.passed_unsealed(task) and failure["seq"] > self._sealed_at:
            return False
        return any(self._model.precedes(task, other) for other in self._starts)


def _outcome(record: Record) -> Status:
    return "succeeded" if record["passed"] else "failed"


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
        self._failed = [at for at in self.history.statuses if self._standing(at) == "failed"]
        moves = model.step_rule(self._standing, self._failed)
        for task in model.turns(self._standing):
            self._due.add(task)
            if "skipped" in moves(task):
                self.statuses[task] = "skipped"
            elif self._from_ticks and self._in_ticked_group(task):
                self.statuses[task] = "succeeded"

    def _standing(self, task: int) -> Status:
        """Give the status that others go by. A task has not failed while it has retries left."""
        status = self.statuses[task]
        return "active" if status == "failed" and self.tries_left(task) else status

    def tries_left(self, task: int) -> int:
        """Count those that its `retries` note still allows."""
        return max(0, (self._model.plan.directory.tries(task) or 0) - self.history.failures[task])

    def needs_force(self, task: int, more_failures: int = 0) -> bool:
        most = self._model.plan.directory.tries(task) or MAX_FAILURES
        return self.history.failures[task] + more_failures >= most

    def stopped_by(self, task: int) -> list[int]:
        """List the failed tasks whose `stop-on-failure` skips this one."""
        return self._model.stopped_by(task, self._failed)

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
            moves = self._model.step_rule(
                lambda at: "pending" if at == task else self._standing(at), self._failed
            )
            return task in self._due and "active" in moves(task)
        return not self._unfinished(task) and not self.is_skipped(task)

    def awaited(self, task: int) -> list[int]:
        """List the nearest tasks that keep its turn from coming."""
        if not self._model.is_leaf(task):
            return self._unfinished(task)
        is_leaf = self._model.is_leaf
        nearest = filter(is_leaf, self._model.upstream(self._model.waits[task], stop=is_leaf))
        return sorted(at for at in nearest if self._standing(at) not in SETTLED)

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
