"""Deadlines and delays, on the times of one real run. They mean what they do in `check`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from veriplan import Form
from veriplan.logic import MEANING, SETTLED, State, Status
from veriplan.model import Meter, Model
from veriplan_reductions.calls import Call, calls_for


class UntimedError(Exception):
    """An event that a deadline counts from, or to, has no time."""


class Work(Protocol):
    statuses: list[Status]
    times: dict[int, float | None]
    starts: dict[int, float | None]


def timers(model: Model, form: Form[str], meter: Meter) -> list[Timer]:
    members = model.plan.directory.all_members
    sides = [members(form.left)] if "whole" in form.marks else map(model.members, form.left)

    def calls(tasks: tuple[int, ...]) -> list[Call]:
        if form.kind == "delay" or "if-it-runs" in form.marks:
            return []
        return calls_for(model, tasks, meter) if form.state == "done" else [Call()]

    return [Timer(form, tasks, members(form.right), calls(tasks)) for tasks in sides]


@dataclass(frozen=True, slots=True)
class Timer:
    form: Form[str]
    tasks: Sequence[int]
    origin: Sequence[int]
    """The tasks from which it counts; with none, it counts from the first event."""
    calls: Sequence[Call]
    """The runs on which to skip the tasks is to miss it."""

    def truth(self, work: Work, began: float | None, now: float | None) -> bool | None:
        form, limit = self.form, self.form.seconds or 0
        from_start = "from-start" in form.marks
        to_start = "to-start" in form.marks or (form.kind == "delay" and not from_start)
        ends = _moment(work, self.tasks, "done", start=to_start)
        if ends == [] and not self._is_called_for(work):
            return True
        starts = (
            _moment(work, self.origin, form.state, start=from_start) if self.origin else [began]
        )
        if starts is None:
            return False if form.kind == "delay" and ends else None
        if not starts or ends == []:
            return not starts
        start = _pick(min if from_start else max, starts)
        if ends is None:
            late = now is not None and now - start > limit
            if form.kind == "delay":
                return True if late else None
            return False if late and self._may_miss(work) else None
        span = _pick(min if to_start else max, ends) - start
        if form.kind == "delay":
            return span >= limit
        return abs(span) < limit if "strict" in form.marks else abs(span) <= limit

    def _is_called_for(self, work: Work) -> bool:
        return any(
            all(
                guard.wanted == any(work.statuses[task] in guard.statuses for task in guard.tasks)
                and (guard.wanted or _settled(work, guard.tasks))
                for guard in call
            )
            for call in self.calls
        )

    def _may_miss(self, work: Work) -> bool:
        """A task that may yet be skipped without blame is not late until it starts."""
        started = any(work.statuses[task] == "active" for task in self.tasks)
        return started or self._is_called_for(work)


def _moment(
    work: Work, tasks: Sequence[int], state: State, *, start: bool
) -> list[float | None] | None:
    """List when tasks started, or ended. Empty if they never will so; None if that is not known."""
    if start and (starts := [work.starts[task] for task in tasks if task in work.starts]):
        return starts
    if not _settled(work, tasks):
        return None
    ended = [task for task in tasks if work.statuses[task] in MEANING[state]]
    return [None if start else work.times[task] for task in ended]


def _settled(work: Work, tasks: Sequence[int]) -> bool:
    return all(work.statuses[task] in SETTLED for task in reversed(tasks))


def _pick(choose: Callable[[Iterable[float]], float], times: Sequence[float | None]) -> float:
    if None in times:
        raise UntimedError("an event that it counts from, or to, has no time")
    return choose(time for time in times if time is not None)
