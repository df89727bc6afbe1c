"""Where the work stands, and what the plan allows next."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from veriplan import InputError, Step
from veriplan.logic import SETTLED, Status
from veriplan.model import Model
from veriplan_audit._monitor.progression import MOVES

ONE_CLOCK = "Give every event the time at which it happened, in one unit and with its zone."
_CLOCK_SKEW = 1.0
"""Seconds by which two tasks' clocks may differ, as when one of them is rounded."""


class Work:
    def __init__(self, model: Model) -> None:
        self.statuses: list[Status] = list(model.first_state())
        self.times: dict[int, float | None] = {}
        """When each task last moved."""
        self._model = model
        self._moves = model.step_rule(self.statuses.__getitem__)
        self._last_ends: dict[int, tuple[float, int]] = {}
        """For a node, the latest end among the tasks that it waits for, and whose that is."""
        self._waiting = [set(waits) for waits in model.waits]
        self._waiters: list[list[int]] = [[] for _ in model.waits]
        self._ready: deque[int] = deque()
        for node, waits in enumerate(self._waiting):
            for each in waits:
                self._waiters[each].append(node)
        self._release([node for node, waits in enumerate(self._waiting) if not waits])

    def can(self, step: Step) -> bool:
        """Whether the life cycle of a task has this step."""
        return step.status in MOVES.get(self.statuses[step.task], ())

    def objection(self, step: Step) -> str | None:
        """Say why the plan does not allow a step."""
        task, status = step
        name = self._label(task)
        if status == self.statuses[task] == "pending":
            return None
        if not self.can(step):
            return f"{name} is {self.statuses[task]}, so it cannot become {status}"
        if self.statuses[task] == "active":
            return None
        moves = f"{name} {'starts' if status == 'active' else 'is skipped'}"
        if self._waiting[task]:
            return f"{moves} before {self._label(self._awaited(task))} is settled"
        if status not in self._moves(task):
            return f"{moves}, but the plan {'skips' if status == 'active' else 'runs'} it"
        return None

    def check_time(self, step: Step, time: float) -> None:
        """Raise `InputError` if a step is timed before one that it follows."""
        if not self.can(step):
            return
        name = self._label(step.task)
        if (start := self.times.get(step.task)) is not None and time < start:
            raise InputError(f"{name} ends {start - time:g} s before it starts", ONE_CLOCK)
        end, other = self._last_ends.get(step.task, (time, step.task))
        if step.status != "skipped" and time < end - _CLOCK_SKEW:
            message = f"{name} follows the end of {self._label(other)}, but is timed"
            raise InputError(f"{message} {end - time:g} s before it", ONE_CLOCK)

    def take(self, step: Step, time: float | None) -> None:
        self.statuses[step.task], self.times[step.task] = step.status, time
        if step.status in SETTLED and not self._waiting[step.task]:
            self._release(self._freed(step.task))

    def due_skips(self) -> Iterator[int]:
        """Yield, once each, the tasks whose turn has come and which the plan skips."""
        while self._ready:
            task = self._ready.popleft()
            if "skipped" in self._moves(task):
                yield task

    def _release(self, nodes: list[int]) -> None:
        while nodes:
            if self._unsettled(node := nodes.pop()):
                self._ready.append(node)
            else:
                nodes += self._freed(node)

    def _unsettled(self, node: int) -> bool:
        """A task that settled out of turn is like a join: it passes on the waits that it broke."""
        return self._model.is_leaf(node) and self.statuses[node] not in SETTLED

    def _freed(self, settled: int) -> list[int]:
        ends = [self._last_ends[settled]] if settled in self._last_ends else []
        if (time := self.times.get(settled)) is not None and self.statuses[settled] != "skipped":
            ends.append((time, settled))
        for node in self._waiters[settled]:
            self._waiting[node].remove(settled)
            if ends:
                self._last_ends[node] = max(*ends, self._last_ends.get(node, ends[0]))
        return [node for node in self._waiters[settled] if not self._waiting[node]]

    def _awaited(self, task: int) -> int:
        node = min(self._waiting[task])
        while not self._unsettled(node):
            node = min(self._waiting[node])
        return node

    def _label(self, task: int) -> str:
        return self._model.plan.tasks[task].label
