"""Sentence forms over many tasks: long lists, groups and phases.

Such a claim has too many pairs to search one by one, or does not split into pairs at all. Each
form is instead narrowed to subgoals about one or two tasks, with conditions on the outcomes of the
rest. This rests on two facts. Outcomes do not depend on timing. And any task can be held back for
as long as nothing that it precedes has to move.

A goal is what a run must do to break a claim, or to show that it can be met. Below, A and B each
stand for a list, a group or a phase.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, product

from veriplan import Step
from veriplan.logic import (
    MEANING,
    SETTLED,
    Always,
    And,
    Atom,
    Eventually,
    Formula,
    Implies,
    Is,
    Not,
    Or,
    State,
    Status,
)
from veriplan.model import Guard, Meter, Model, success_guards
from veriplan_reductions._timeless import cases, is_timeless
from veriplan_reductions.outcomes import endings

_Tasks = tuple[int, ...]
_Fact = tuple[State, _Tasks]
"""A task, group or phase is `done`, `succeeded` or `failed`: once true, always true."""

_DONE, _FAILED, _SKIPPED = MEANING["done"], MEANING["failed"], MEANING["skipped"]
_UNSETTLED: frozenset[Status] = frozenset({"pending", "active"})


@dataclass(frozen=True, slots=True)
class Subgoal:
    """One way in which a goal could be met."""

    goal: Formula
    given: tuple[Guard, ...] = ()
    """What must be true of the outcomes of other tasks."""
    settle: tuple[int, ...] = ()
    """Other tasks that must settle first."""
    start: tuple[int, ...] = ()
    """Other tasks that must start first."""

    def opening(self, model: Model, failures: frozenset[int]) -> Iterator[Step]:
        """Yield the steps that come before those which meet the goal."""
        ends = model.outcomes(self.settle, failures) if self.settle else {}
        yield from (Step(task, ends[task]) for task in model.in_order(self.settle))
        yield from (Step(task, "active") for task in self.start)


def wide_subgoals(model: Model, goal: Formula, meter: Meter) -> Generator[Subgoal, None, bool]:
    """Yield subgoals that each meet the goal, and return whether they cover all ways to."""
    match goal:
        case Not(Always(Implies(left, Always(Not(right))))):
            return (yield from _too_late(model, left, _active(model, right), meter))
        case Not(Always(Implies(left, right))):
            return (yield from _too_early(model, _active(model, left), right, meter))
        # "IF A fails THEN B SHALL NOT run", "B SHALL run unless A fails" and their like.
        case Not(Implies() | Or() as claim) if is_timeless(claim):
            for given in cases(model, goal, meter):
                yield Subgoal(Eventually(Is(given[0].tasks[0], SETTLED)), given)
            return True
        # "B SHALL NOT wait for A". A can be held back for any member of B that it does not precede.
        case Eventually(And((Atom("active", name), Atom("pending", other)))):
            waits = model.order.after_any(model.members(other))
            free = tuple(task for task in model.members(name) if not waits(task))
            yield from (Subgoal(_reaches(it, "active")) for it in _one_runs(model, free, (), meter))
            return True
        # "IF A fails THEN B SHALL run". Some step makes A fail. Members of B that do not wait for
        # that step can be over before it, so the claim breaks if and only if all the others can be
        # skipped, and trying each such step is exact. The exception is a failing group, where a
        # run may need several failures: then the result is False, and the full search follows.
        case Not(Implies(Eventually(left), Eventually(And((*again, right))))):
            repeated = tuple(again) == (left.parts if isinstance(left, And) else (left,))
            if repeated and (facts := _facts(model, left)) and (tasks := _active(model, right)):
                return (yield from _never_runs_after(model, facts, tasks, meter))
        # "A SHALL ALWAYS run". A is done unless all of it is skipped, which timing cannot change.
        case Not(Eventually(Atom("done", name))):
            members = model.members(name)
            yield Subgoal(_reaches(members[0], "skipped"), (Guard(members, _DONE, False),))
            return True
        # `EF done(A)` and the like. The facts rest on outcomes alone, and once true stay true,
        # so they come true if and only if they hold when the last of their tasks settles.
        case Eventually(inner) if facts := _facts(model, inner):
            *first, last = model.in_order(_tasks(facts))
            yield Subgoal(Eventually(Is(last, SETTLED)), _guards(facts), settle=tuple(first))
            return True
        # Claims that A and B can, or cannot, be active together; with one side, that A can run.
        # Tasks can be active at once if and only if none precedes another and they all run.
        case Not(Always(Not(inner))) | Eventually(inner):
            parts = inner.parts if isinstance(inner, And) else (inner,)
            if (sides := [_active(model, part) for part in parts]) and all(sides):
                for chosen in _unordered(model, sides, meter):
                    last, *others = dict.fromkeys(reversed(chosen))
                    all_run = (Guard(chosen, _SKIPPED, False),)
                    yield Subgoal(_reaches(last, "active"), all_run, start=tuple(reversed(others)))
                return True
    return False


def _active(model: Model, formula: Formula) -> _Tasks:
    """Read "one of these tasks is active"; empty if the formula says something else."""
    parts = formula.parts if isinstance(formula, Or) else (formula,)
    names = [part.name for part in parts if isinstance(part, Atom) and part.state == "active"]
    return model.plan.directory.all_members(names) if len(names) == len(parts) else ()


def _facts(model: Model, formula: Formula) -> list[_Fact]:
    """Read a conjunction of lasting facts; empty if the formula says something else."""
    parts = formula.parts if isinstance(formula, And) else (formula,)
    facts: list[_Fact] = [
        (part.state, model.members(part.name))
        for part in parts
        if isinstance(part, Atom) and part.state in ("done", "succeeded", "failed")
    ]
    return facts if len(facts) == len(parts) else []


def _any_failure(facts: Sequence[_Fact]) -> bool:
    return any(state == "failed" for state, _ in facts)


def _reaches(task: int, state: State) -> Formula:
    return Eventually(Is(task, MEANING[state]))


def _tasks(facts: Sequence[_Fact]) -> _Tasks:
    return tuple(dict.fromkeys(task for _, members in facts for task in members))


def _guards(facts: Sequence[_Fact]) -> tuple[Guard, ...]:
    """List the guards on outcomes that pass if and only if the facts come true."""
    singles: dict[State, list[int]] = {}
    guards: list[Guard] = []
    for state, members in facts:
        if len(members) == 1:
            singles.setdefault(state, []).extend(members)
        elif state == "succeeded":
            guards += success_guards(members)
        else:
            guards.append(Guard(members, MEANING[state], True))
    for state, tasks in singles.items():
        guards.append(Guard(tuple(tasks), SETTLED - MEANING[state], False))
    return tuple(guards)


def _one_runs(model: Model, tasks: _Tasks, given: tuple[Guard, ...], meter: Meter) -> list[int]:
    """Pick one of `tasks` that can run under the given guards, if any can."""
    if tasks:
        for failures in endings(model, (), (*given, Guard(tasks, _DONE, True)), meter).values():
            ends = model.outcomes(tasks, failures)
            return [next(task for task in tasks if ends[task] != "skipped")]
    return []


def _starts_early(
    model: Model, facts: Sequence[_Fact], tasks: _Tasks, meter: Meter
) -> Iterator[Subgoal]:
    """A task starts before the facts are true: it does not wait, or they never come true."""
    awaited = _tasks(facts)
    waits = model.order.after_all(awaited)
    for task in _one_runs(model, tuple(task for task in tasks if not waits(task)), (), meter):
        late = next(each for each in awaited if not model.precedes(each, task))
        yield Subgoal(Eventually(And((Is(task, MEANING["active"]), Is(late, _UNSETTLED)))))
    for guard in _guards(facts):
        given = (Guard(guard.tasks, guard.statuses, not guard.wanted),)
        for task in _one_runs(model, tasks, given, meter):
            yield Subgoal(_reaches(task, "active"), given)


def _too_late(
    model: Model, event: Formula, tasks: _Tasks | None, meter: Meter
) -> Generator[Subgoal, None, bool]:
    """One of `tasks` is active after an event."""
    # "B SHALL run last". A member of A that does not precede a member of B, and runs with it,
    # can be held back until that one is active.
    if tasks and (firsts := _active(model, event)):
        yield from _runs_once_started(model, firsts, tasks, meter)
        return True
    # "AFTER A fails, B SHALL NOT run". One member of B that is active once A has failed
    # breaks it. A member can be held back until then unless A's tasks wait for it, so trying
    # the others is exact.
    if tasks and (facts := _facts(model, event)):
        return (yield from _runs_after(model, facts, tasks, meter))
    return False


def _too_early(
    model: Model, tasks: _Tasks | None, event: Formula, meter: Meter
) -> Generator[Subgoal, None, bool]:
    """One of `tasks` is active before an event."""
    facts = _facts(model, event)
    # "A SHALL complete BEFORE B". One early member of B breaks it. Either that member does
    # not wait for all of A, or it does and A's outcome is wrong: there is no third way.
    if tasks and facts and not _any_failure(facts):
        yield from _starts_early(model, facts, tasks, meter)
        return True
    # "B SHALL run only if A fails", or "only AFTER A or C". Each of the first must be waited
    # for, and one of the second.
    ways = [_facts(model, part) for part in event.parts] if isinstance(event, Or) else []
    choices = [[fact] for fact in facts] or [[way[0] for way in ways if len(way) == 1]]
    if tasks and (facts or 0 < len(ways) == len(choices[0])):
        for choice in choices:
            yield from _starts_without(model, choice, tasks, meter)
        return True
    return False


def _starts_without(
    model: Model, facts: Sequence[_Fact], tasks: _Tasks, meter: Meter
) -> Iterator[Subgoal]:
    """A task starts while none of the facts is true. Those that it does not wait for can wait."""
    singles = [
        (state, part)
        for state, members in facts
        for part in ([(task,) for task in members] if state == "failed" else [members])
    ]
    tests = [model.order.after_all(members) for _, members in singles]
    alike: dict[tuple[bool, ...], list[int]] = {}
    for task in tasks:
        meter.check()
        alike.setdefault(tuple(waits(task) for waits in tests), []).append(task)
    for awaited, group in alike.items():
        chosen = list(compress(singles, awaited))
        ended: dict[State, list[int]] = {}
        for state, members in chosen:
            if state != "succeeded" or len(members) == 1:
                ended.setdefault(state, []).extend(members)
        none = [Guard(tuple(members), MEANING[state], False) for state, members in ended.items()]
        groups = [success_guards(it) for state, it in chosen if state == "succeeded" and it[1:]]
        for broken in product(*groups):
            meter.check()
            given = (*none, *(Guard(it.tasks, it.statuses, not it.wanted) for it in broken))
            for task in _one_runs(model, tuple(group), given, meter):
                yield Subgoal(_reaches(task, "active"), given)


def _runs_once_started(
    model: Model, firsts: _Tasks, tasks: _Tasks, meter: Meter
) -> Iterator[Subgoal]:
    """One of `tasks` is active after one of `firsts` has started."""
    for first in firsts:
        meter.check()
        late = tuple(task for task in tasks if not model.precedes(task, first))
        given = (Guard((first,), _SKIPPED, False),)
        for task in _one_runs(model, late, given, meter):
            yield Subgoal(_reaches(task, "active"), given, start=(first,))


def _runs_after(
    model: Model, facts: Sequence[_Fact], tasks: _Tasks, meter: Meter
) -> Generator[Subgoal, None, bool]:
    """A task is active once the facts are true: it can be held back until then."""
    choices = [
        [(state, (task,)) for task in members] if state == "failed" else [(state, members)]
        for state, members in facts
    ]
    for chosen in product(*choices):
        meter.check()
        first, given = _tasks(chosen), _guards(chosen)
        needed, comes_first = set(first), model.order.before_any(first)
        late = tuple(task for task in tasks if task not in needed and not comes_first(task))
        for task in _one_runs(model, late, given, meter):
            yield Subgoal(_reaches(task, "active"), given, settle=first)
    return True


def _never_runs_after(
    model: Model, facts: Sequence[_Fact], tasks: _Tasks, meter: Meter
) -> Generator[Subgoal, None, bool]:
    """The facts come true and no task is active from then on.

    Some step makes them true. The tasks that wait for that step must be skipped, and all others
    can be over before it.
    """
    failing_group = any(state == "failed" and len(members) > 1 for state, members in facts)
    if failing_group and len(facts) > 1:
        return False
    involved, complete = _tasks(facts), True
    comes_first = model.order.before_any(involved)
    passed = _guards(facts)
    for last in involved:
        meter.check()
        if not failing_group and comes_first(last):
            continue
        if any(not model.guards[task] and model.precedes(last, task) for task in tasks):
            continue
        later = tuple(task for task in tasks if model.precedes(last, task))
        early = [task for task in tasks if task != last and not model.precedes(last, task)]
        skipped = Guard(later, _DONE, False)
        if not failing_group:
            first = tuple(dict.fromkeys(task for task in (*early, *involved) if task != last))
            yield Subgoal(Eventually(Is(last, SETTLED)), (*passed, skipped), settle=first)
            continue
        # The first failure in a group is the step. It is enough that it is the only one; a run
        # that needs several is left to the full search.
        fails = Guard((last,), _FAILED, True)
        if endings(model, (), (skipped, fails), meter):
            alone = Guard(tuple(task for task in involved if task != last), _FAILED, False)
            yield Subgoal(_reaches(last, "failed"), (skipped, fails, alone), settle=tuple(early))
            complete = False
    return complete


def _unordered(model: Model, sides: Sequence[_Tasks], meter: Meter) -> Iterator[_Tasks]:
    """Yield each way to pick a task from every side, none of which precedes another."""
    fixed = tuple(side[0] for side in sides if len(side) == 1)
    if any(map(model.order.before_any(fixed), fixed)):
        return
    open_sides = [side for side in sides if len(side) > 1]
    for index, side in enumerate(open_sides):
        waits = model.order.after_all(side)
        for other in range(len(open_sides)):
            if other != index:
                open_sides[other] = tuple(task for task in open_sides[other] if not waits(task))
    yield from _extend(model, fixed, sorted(open_sides, key=len), meter)


def _extend(model: Model, chosen: _Tasks, sides: list[_Tasks], meter: Meter) -> Iterator[_Tasks]:
    if not sides:
        yield chosen
        return
    meter.check()
    for task in sides[0]:
        if not any(model.precedes(task, each) or model.precedes(each, task) for each in chosen):
            yield from _extend(model, (*chosen, task), sides[1:], meter)
