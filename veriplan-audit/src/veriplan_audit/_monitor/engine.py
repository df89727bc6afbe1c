"""The monitor of one change: where the work stands, and what that settles about each claim."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from veriplan import Claim, InputError, Requirement, Step, Verifier
from veriplan.logic import SETTLED, And, Every, Formula, Some, Status, all_of, contains
from veriplan.model import GaveUpError, Meter, Model, expand
from veriplan.wording import read_id
from veriplan_audit._monitor.events import seconds_of, status_of
from veriplan_audit._monitor.linear import MOVES, Linear
from veriplan_audit._monitor.timers import Timer, UntimedError, timers
from veriplan_reductions.negation import normal

_LONGEST_RUN_YEARS = 10
_YEAR = 365 * 24 * 3600
_ONE_CLOCK = "Give every event the time at which it happened, in one unit and with its zone."
_CLOCK_SKEW = 1.0
"""Seconds by which two tasks' clocks may differ, as when one of them is rounded."""


@dataclass(frozen=True, slots=True)
class Standing:
    """Where one claim stands."""

    requirement: Requirement
    claim: Claim
    verdict: Literal["holds", "violated", "open", "not-monitored"] = "open"
    event: int | None = None
    """The event that settled it, counted from 1; 0 if it needed none."""
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class Notice:
    """A claim is settled, or an event is one that the plan does not allow."""

    kind: Literal["holds", "violated", "illegal"]
    message: str
    standing: Standing | None = None

    @property
    def fails(self) -> bool:
        """Whether it fails the work. A violated SHOULD does not."""
        return self.kind != "holds" and (self.standing is None or self.standing.claim.binding)


class Monitor:
    """Judges the claims of a change on events, one at a time. It runs no command.

    It raises `InputError` for a change with any text that was not read.

    With `infer_skips`, a task that the plan skips is skipped as soon as its turn comes. If it
    starts after all, the events are judged again without that skip, and verdicts may change.
    """

    def __init__(self, verifier: Verifier, *, infer_skips: bool = False) -> None:
        self._model = model = verifier.model
        if errors := model.plan.change.errors:
            raise errors[0]
        verifier.require()
        self._budget = verifier.settings.budget
        self._infer_skips = infer_skips
        self._claims = [
            Standing(requirement, claim)
            for requirement in model.plan.requirements
            for claim in verifier.claims(requirement)
            if claim.category not in ("behavioural", "history")
        ]
        self._positions: dict[str, list[int]] = defaultdict(list)
        for position, task in enumerate(model.plan.tasks):
            for name in {task.label, task.id or f"line {task.location.line}"}:
                self._positions[name.lower()].append(position)
        self._history: list[tuple[Step | str | None, float | None]] = []
        self._first_time: float | None = None
        self._reported: set[int] = set()
        self._failed_tries: Counter[int] = Counter()
        self._between_tries: dict[int, float | None] = {}
        """When each task that may yet be retried last failed."""
        self._told = [each.verdict for each in self._claims]
        self._restart()

    @property
    def verdicts(self) -> tuple[Standing, ...]:
        """Every claim about tasks, in the order of the specs."""
        return tuple(self._standings)

    def feed(
        self, task: str | int, status: str, time: float | str | datetime | None = None
    ) -> list[Notice]:
        """Take an event on a task, given by its id or its position in `plan.tasks`.

        An unknown status, or a time that cannot be right, raises `InputError` and changes nothing.
        """
        seconds, new = seconds_of(time), status_of(status)
        found = self._find(task)
        event = Step(found, new) if isinstance(found, int) else found
        if seconds is not None:
            self._check_time(event, seconds)
        if isinstance(event, Step) and not self._infer_skips:  # A log joins the tries itself.
            event = self._unless_a_retry(event, seconds)
        if isinstance(event, Step) and new != "pending":
            self._reported.add(event.task)
            if event.task in self._inferred:
                self._restart()
        self._history.append((event, seconds))
        objection = self._play(event, seconds)
        return [*([Notice("illegal", objection)] if objection else []), *self._news()]

    def finish(self) -> list[Notice]:
        """Give any notice that is still owed. What unfinished work could change stays open."""
        self._give_up(list(self._between_tries))
        return self._news()

    def _unless_a_retry(self, step: Step, seconds: float | None) -> Step | None:
        """A task's tries are one active period. A failure ends it once no try is left or taken."""
        model, task = self._model, step.task
        self._give_up([at for at in self._between_tries if model.precedes(at, task)])
        if task in self._between_tries:
            if step.status == "active":
                del self._between_tries[task]
                return None
            self._give_up([task])
        elif step.status == "failed" and self._work.can(step):
            self._failed_tries[task] += 1
            if self._failed_tries[task] < (model.plan.directory.tries(task) or 1):
                self._between_tries[task] = seconds
                return None
        return step

    def _give_up(self, tasks: Sequence[int]) -> None:
        for task in tasks:
            self._take(Step(task, "failed"), seconds := self._between_tries.pop(task))
            for index in list(self._deadlines):
                self._time(index, seconds)

    def _check_time(self, event: Step | str | None, seconds: float) -> None:
        first = seconds if self._first_time is None else self._first_time
        if (years := abs(seconds - first) / _YEAR) > _LONGEST_RUN_YEARS:
            raise InputError(f"this time is {years:.0f} years from the first one", _ONE_CLOCK)
        if isinstance(event, Step):
            self._work.check_time(event, seconds)
        self._first_time = first

    def _find(self, task: str | int) -> int | str | None:
        """Find a task's position, or say why it takes no steps."""
        tasks = self._model.plan.tasks
        if isinstance(task, int):
            found = [task] if 0 <= task < len(tasks) else []
        else:
            name = task.strip().lower()
            found = self._positions.get(name) or self._positions.get(read_id(task), [])
        if len(found) != 1:
            return f"{task!r:.60} is {'more than one' if found else 'not a'} task of this plan"
        if self._model.is_leaf(found[0]):
            return found[0]
        # A log records the checks of a group, which are no step of the work.
        return None if self._infer_skips else f"{task} is a group: only its subtasks take steps"

    def _restart(self) -> None:
        self._work = _Work(self._model)
        self._standings = list(self._claims)
        self._changed: set[int] = set()
        self._inferred: set[int] = set()
        self._events = 0
        self._began: float | None = None
        self._linear: dict[int, Linear] = {}
        self._deadlines: dict[int, list[Timer]] = {}
        self._watchers: dict[int | None, list[int]] = defaultdict(list)
        for index, standing in enumerate(self._claims):
            if reason := self._watch(index, standing.claim):
                self._standings[index] = replace(standing, verdict="not-monitored", reason=reason)
        for event, seconds in self._history:
            self._play(event, seconds)

    def _watch(self, index: int, claim: Claim) -> str | None:
        """Start to follow a claim, or say why that cannot be done."""
        model, form = self._model, claim.form
        if claim.problem:
            return claim.problem
        if form and form.doubt:
            return "only the stricter of the sentence's two meanings asks for this"
        if form and form.seconds is not None:
            try:
                self._deadlines[index] = timers(model, form, Meter(self._budget))
            except GaveUpError as error:
                return str(error)
            return None
        if claim.formula is None:
            return "it has no formula"
        if contains(path := _path(claim.formula), Every, Some):
            return "it is about what can happen on other runs, which one run cannot show"
        try:
            formula = normal(expand(model, path), Meter(self._budget))
        except GaveUpError as error:
            return str(error)
        linear = self._linear[index] = Linear(formula, len(model.leaves), self._budget)
        for task in [None] if linear.nexts else linear.tasks:
            self._watchers[task].append(index)
        self._settle(index, linear.truth(), linear.doubt)
        return None

    def _play(self, event: Step | str | None, seconds: float | None) -> str | None:
        self._events += 1
        if self._events == 1:
            self._began = seconds
        elif self._began is not None and seconds is not None:
            self._began = min(self._began, seconds)  # Parallel work may report out of order.
        objection = event if isinstance(event, str) else None
        if isinstance(event, Step):
            objection = self._work.objection(event)
            if self._work.can(event):
                self._take(event, seconds)
        for task in self._work.due_skips() if self._infer_skips else ():
            if task not in self._reported:
                self._inferred.add(task)
                self._take(Step(task, "skipped"), seconds)
        for index in list(self._deadlines):
            self._time(index, seconds)
        return objection

    def _take(self, step: Step, seconds: float | None) -> None:
        self._work.take(step, seconds)
        for index in (*self._watchers[step.task], *self._watchers[None]):
            if linear := self._linear.get(index):
                linear.take(step)
                self._settle(index, linear.truth(), linear.doubt)

    def _time(self, index: int, now: float | None) -> None:
        truths, untimed = set(), None
        for deadline in self._deadlines[index]:
            try:
                truths.add(deadline.truth(self._work, self._began, now))
            except UntimedError as error:
                untimed = str(error)
        if False in truths:
            self._settle(index, False, None)
        else:
            self._settle(index, None if untimed or None in truths else True, untimed)

    def _settle(self, index: int, truth: bool | None, reason: str | None) -> None:
        standing = self._standings[index] = replace(self._standings[index], reason=reason)
        if truth is not None:
            self._standings[index] = replace(
                standing, verdict="holds" if truth else "violated", event=self._events
            )
            self._changed.add(index)
            self._linear.pop(index, None)
            self._deadlines.pop(index, None)

    def _news(self) -> list[Notice]:
        notices = list(self._untold())
        self._changed.clear()
        return notices

    def _untold(self) -> Iterator[Notice]:
        for index in sorted(self._changed):
            standing = self._standings[index]
            if standing.verdict != self._told[index]:
                self._told[index] = standing.verdict
                message = f"{standing.requirement.id}: {' '.join(standing.claim.text.split())}"
                holds = standing.verdict == "holds"
                yield Notice("holds" if holds else "violated", message, standing)


def _path(formula: Formula) -> Formula:
    """`AG p` and `AF p` say of every run just what `[]p` and `<>p` do."""
    if isinstance(formula, And):
        return all_of(map(_path, formula.parts))
    return formula.inner if isinstance(formula, Every) else formula


class _Work:
    """Where the work stands, and what the plan allows next. It takes illegal steps too."""

    def __init__(self, model: Model) -> None:
        self.statuses: list[Status] = list(model.first_state())
        self.times: dict[int, float | None] = {}
        """When each task last moved."""
        self.starts: dict[int, float | None] = {}
        self._model = model
        self._failed_stops: list[int] = []
        self._moves = model.step_rule(self.statuses.__getitem__, self._failed_stops)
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
            raise InputError(f"{name} ends {start - time:g} s before it starts", _ONE_CLOCK)
        end, other = self._last_ends.get(step.task, (time, step.task))
        if step.status != "skipped" and time < end - _CLOCK_SKEW:
            message = f"{name} follows the end of {self._label(other)}, but is timed"
            raise InputError(f"{message} {end - time:g} s before it", _ONE_CLOCK)

    def take(self, step: Step, time: float | None) -> None:
        self.statuses[step.task], self.times[step.task] = step.status, time
        if step.status == "active":
            self.starts[step.task] = time
        if step.status == "failed" and step.task in self._model.stops:
            self._failed_stops.append(step.task)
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
