"""Whether an edit stops a task that the claim does not forbid, on any run.

The failures fix every outcome. So the two plans are swept side by side, inputs first, under each
choice of failures. Of the past, a state keeps only the guards that were met and are still needed.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Literal

from veriplan import Claim
from veriplan.logic import MEANING, Status
from veriplan.model import Guard, Model
from veriplan.wording import listing
from veriplan_plans.fix.explain import describe

_MOST_STATES = 4_000
_MOST_STEPS = 400_000

_Watch = tuple[Literal["before", "after", "forbidden"], Guard]
"""A guard on the outcomes in one plan, or on the tasks that the edit rightly stops."""
_State = frozenset[int]
_Failures = tuple[int, ...]


def harm(before: Model, after: Model, claim: Claim) -> str | None:
    """Say which task the edit wrongly stops, and when. It may only add waits and change guards.

    A task is rightly stopped if the claim forbids it on that run, or it needs one so stopped.
    """
    differs = cache(lambda old, new: set(old) != set(new))
    changed = [at for at in after.leaves if differs(before.guards[at], after.guards[at])]
    if not changed:
        return None
    behind = after.order.after_any(changed)
    # A task that has nothing but its old `needs` is stopped only along with one that it needs.
    exposed = (at for at in after.leaves if behind(at) and not _only_needs(after, at))
    return _Sweep(before, after, claim, [*changed, *exposed]).run()


def _is_need(guard: Guard) -> bool:
    """Whether the guard asks for success, so that a skip of one of its tasks can break it."""
    return ("succeeded" if guard.wanted else "skipped") in guard.statuses


def _only_needs(model: Model, task: int) -> bool:
    """The guards that a stop adds look like `needs`, but nobody wrote them."""
    guards = model.guards[task]
    return set(guards) == set(model.own_guards[task]) and all(map(_is_need, guards))


def _prohibition(model: Model, claim: Claim) -> tuple[frozenset[int], list[Guard], bool]:
    """Give the tasks that a claim can forbid, its condition, and whether that forbids or allows."""
    form = claim.form
    if form is None or form.kind not in ("order", "if-not", "not-after") or form.state == "active":
        return frozenset(), [], True
    reached = []
    for members in map(model.members, form.left):
        ended = MEANING[form.state if form.state in ("succeeded", "failed") else "done"]
        reached.append(Guard(members, ended, form.state != "skipped"))
        if form.state == "succeeded":
            reached.append(Guard(members, MEANING["failed"], False))
    tasks = frozenset(model.plan.directory.all_members(form.right))
    return tasks, reached, form.kind != "order"


class _Sweep:
    def __init__(self, before: Model, after: Model, claim: Claim, tasks: Sequence[int]) -> None:
        self._before, self._after = before, after
        self._named, self._reached, self._forbids_if = _prohibition(after, claim)
        self._numbers: dict[_Watch, int] = {}
        self._watchers: defaultdict[int, list[tuple[int, _Watch]]] = defaultdict(list)
        self._uses: Counter[int] = Counter()
        cone, pending = set(tasks), list(set(tasks))
        while pending:
            for watch in self._watches(pending.pop()):
                if watch not in self._numbers:
                    self._numbers[watch] = number = len(self._numbers)
                    for task in watch[1].tasks:
                        self._watchers[task].append((number, watch))
                    pending += {*watch[1].tasks} - cone
                    cone.update(watch[1].tasks)
                self._uses[self._numbers[watch]] += 1
        self._tasks = after.in_order(cone)

    def _watches(self, task: int) -> Iterator[_Watch]:
        yield from (("before", guard) for guard in self._before.guards[task])
        yield from (("after", guard) for guard in self._after.guards[task])
        yield from (("forbidden", guard) for guard in self._needs(task))
        yield from (("after", guard) for guard in self._reached if task in self._named)

    def _needs(self, task: int) -> list[Guard]:
        return list(filter(_is_need, self._after.own_guards[task]))

    def run(self) -> str | None:
        states: dict[_State, _Failures] = {frozenset(): ()}
        steps, done = 0, set[int]()
        for task in self._tasks:
            steps += len(states)
            if len(states) > _MOST_STATES or steps > _MOST_STEPS:
                return "the plan has too many failure paths to show that it stops no other task"
            spent = self._release(task)
            # What a claim forbids is known only once the tasks that it looks at are settled.
            named = task in self._named and all(done.issuperset(it.tasks) for it in self._reached)
            following: dict[_State, _Failures] = {}
            for state, failures in sorted(states.items(), key=lambda item: len(item[1])):
                ran = self._pass(state, "before", self._before.guards[task])
                runs = self._pass(state, "after", self._after.guards[task])
                stopped = ran and not runs
                if stopped and not self._is_forbidden(state, task, named=named):
                    return self._told(task, failures)
                ends: Sequence[Status] = ("succeeded", "failed") if ran or runs else ("skipped",)
                for end in ends:
                    marks = self._marks(task, end if ran else "skipped", end if runs else "skipped")
                    new = state.union(marks) - spent
                    trail = (*failures, task) if end == "failed" else failures
                    following[new] = min(following.get(new, trail), trail, key=len)
            states = following
            done.add(task)
        return None

    def _release(self, task: int) -> set[int]:
        """Find the guards that no later task asks about."""
        numbers = [self._numbers[watch] for watch in self._watches(task)]
        self._uses.subtract(numbers)
        return {number for number in numbers if not self._uses[number]}

    def _pass(
        self, state: _State, side: Literal["before", "after"], guards: Iterable[Guard]
    ) -> bool:
        return all((self._numbers[side, guard] in state) == guard.wanted for guard in guards)

    def _is_forbidden(self, state: _State, task: int, *, named: bool) -> bool:
        if named and self._pass(state, "after", self._reached) == self._forbids_if:
            return True
        unmet = (it for it in self._needs(task) if not self._pass(state, "after", [it]))
        return any(self._numbers["forbidden", guard] in state for guard in unmet)

    def _marks(self, task: int, old: Status, new: Status) -> Iterator[int]:
        for number, (side, guard) in self._watchers[task]:
            if side == "forbidden":
                met = old == "succeeded" and new == "skipped"
            else:
                met = (old if side == "before" else new) in guard.statuses
            if met and self._uses[number]:
                yield number

    def _told(self, task: int, failures: _Failures) -> str:
        failed = listing([self._after.plan.tasks[at].label for at in failures]) or "nothing"
        verb = "fail" if failures[1:] else "fails"
        return f"{describe(self._after, task)} would no longer run when {failed} {verb}"
