"""Deciding `A SHALL complete WITHIN 2 days [OF B]`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from veriplan import Budget, Form, Outcome, Step
from veriplan.model import GaveUpError, Meter, Model
from veriplan_sim._deadlines.longest import Race, Route
from veriplan_sim._notes import Notes

_UNITS = (("d", 86400), ("h", 3600), ("m", 60))
_MOST_NAMED = 8


@lru_cache(maxsize=2)
def _spans(model: Model) -> list[tuple[float, float] | None]:
    return [declared.takes for declared in Notes(model.plan).tasks]


def decide_deadline(model: Model, form: Form[str], budget: Budget) -> Outcome:
    meter = Meter(budget)
    origin = model.plan.directory.all_members(form.right)
    outcomes = []
    for name in form.left:
        try:
            race = Race(model, _spans(model), model.members(name), origin, meter)
            outcomes.append(_judge(model, race, form.seconds or 0))
        except GaveUpError as error:
            outcomes.append(Outcome("unchecked", str(error)))
    return min(outcomes, key=lambda each: ("violated", "unchecked", "holds").index(each.verdict))


def _judge(model: Model, race: Race, limit: float) -> Outcome:
    if untimed := race.untimed():
        return _untimed(model, untimed)
    route = race.longest()
    if route is None:
        return Outcome(
            "unchecked", "no run has all of its tasks in it, so there is nothing to time"
        )
    if round(route.bound, 6) <= limit:
        return Outcome(
            "holds", f"it takes at most {_time(max(route.bound, 0))}: {_path(model, race, route)}"
        )
    if not route.from_origin and (untimed := race.untimed_before_origin()):
        return _untimed(model, untimed)
    seconds = race.measure(route)
    if round(seconds, 6) <= limit:
        span = f"between {_time(max(seconds, 0))} and {_time(route.bound)}"
        return Outcome("unchecked", f"the worst case lies {span}, as two paths race")
    failing = _listing([model.plan.tasks[task].label for task in sorted(route.failures)], ", ")
    text = f"it can take {_time(seconds)}, {_time(seconds - limit)} too long"
    text += f", along {_path(model, race, route)}"
    ends = model.outcomes(race.finish, route.failures)
    steps = tuple(Step(task, ends[task]) for task in model.in_order(race.finish))
    return Outcome(
        "violated", text + f", on the failure of {failing}" * bool(failing), steps, route.failures
    )


def _untimed(model: Model, tasks: Sequence[int]) -> Outcome:
    names = _listing([model.plan.tasks[task].label for task in tasks], ", ")
    return Outcome("unchecked", f"no duration is given for {names}; add a note such as (takes: 2h)")


def _path(model: Model, race: Race, route: Route) -> str:
    steps = [f"{model.plan.tasks[task].label} ({_time(race.most(task))})" for task in route.tasks]
    return _listing(steps, " → ") or "it is over first"


def _listing(items: list[str], joint: str) -> str:
    if len(items) > _MOST_NAMED:
        items[_MOST_NAMED - 2 : -1] = [f"{len(items) - _MOST_NAMED + 1:,} more"]
    return joint.join(items)


def _time(seconds: float) -> str:
    parts = []
    for unit, size in _UNITS:
        count, seconds = divmod(round(seconds, 6), size)
        parts += [f"{count:.0f}{unit}"] if count else []
    return " ".join(parts + [f"{seconds:g}s"] * bool(seconds or not parts))
