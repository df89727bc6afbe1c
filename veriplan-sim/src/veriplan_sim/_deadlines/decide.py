"""Deciding `A SHALL complete WITHIN 2 days [OF B]`."""

from __future__ import annotations

from collections.abc import Sequence

from veriplan import Budget, Form, Outcome, Step
from veriplan.model import GaveUpError, Meter, Model
from veriplan_sim._deadlines.longest import Race, Route
from veriplan_sim._wording import duration, named

_WORST_FIRST = ("violated", "unchecked", "holds")
_LONGEST_PATH = 8


def decide_deadline(model: Model, form: Form[str], budget: Budget) -> Outcome:
    meter = Meter(budget)
    origin = model.plan.directory.all_members(form.right)
    outcomes = []
    for name in form.left:
        try:
            meter.check()
            race = Race(model, model.members(name), origin, meter)
            outcomes.append(_judge(model, race, form.seconds or 0))
        except GaveUpError as error:
            outcomes.append(error.outcome)
    return min(outcomes, key=lambda it: (_WORST_FIRST.index(it.verdict), it.doubt == "over-budget"))


def _undecidable(reason: str) -> Outcome:
    return Outcome("unchecked", reason, doubt="undecidable")


def _judge(model: Model, race: Race, limit: float) -> Outcome:
    if untimed := race.untimed():
        return _untimed(model, untimed)
    route = race.longest()
    if route is None:
        reason = "no run has all of its tasks in it, so there is nothing to time"
        return _undecidable(reason)
    bound = duration(max(route.bound, 0))
    if round(route.bound, 6) <= limit:
        return Outcome("holds", f"it takes at most {bound}: {_path(model, race, route)}")
    if not route.from_origin and (untimed := race.untimed_before_origin()):
        return _untimed(model, untimed)
    seconds = race.measure(route)
    if round(seconds, 6) <= limit:
        span = f"between {duration(max(seconds, 0))} and {bound}"
        return _undecidable(f"the worst case lies {span}, as two paths race")
    reason = f"it can take {duration(seconds)}, {duration(seconds - limit)} too long"
    reason += f", along {_path(model, race, route)}"
    if route.failures:
        reason += f", on the failure of {named(model.plan, route.failures)}"
    ends = model.outcomes(race.finish, route.failures)
    steps = tuple(Step(task, ends[task]) for task in model.in_order(race.finish))
    return Outcome("violated", reason, steps, route.failures)


def _untimed(model: Model, tasks: Sequence[int]) -> Outcome:
    names = named(model.plan, tasks)
    return _undecidable(f"no duration is given for {names}; add a note such as (takes: 2h)")


def _path(model: Model, race: Race, route: Route) -> str:
    steps = [f"{model.plan.tasks[at].label} ({duration(race.most(at))})" for at in route.tasks]
    if len(steps) > _LONGEST_PATH:
        middle = slice(_LONGEST_PATH - 2, -1)
        steps[middle] = [f"{len(steps[middle]):,} more"]
    return " → ".join(steps) or "it is over first"
