"""Deciding deadlines, such as `A SHALL complete WITHIN 2 days [OF B]`, and delays.

A form's `state` is how its origin ends, and its marks vary it:

    to-start    up to the start of the task, not its end
    from-start  from the start of the origin, not its end
    if-it-runs  a run that skips the task misses nothing
    strict      the limit itself is too long
    whole       the tasks count as one
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import groupby

from veriplan import Budget, Form, Outcome, Step
from veriplan.model import GaveUpError, Meter, Model
from veriplan_reductions.calls import skipping_failures
from veriplan_sim._delays import decide_delay
from veriplan_sim._interval import Interval, Moment, Route
from veriplan_sim._timing import ran, undecidable, untimed
from veriplan_sim._wording import duration, named

_WORST_FIRST = ("violated", "unchecked", "holds")
_LONGEST_PATH = 8


def decide_time(model: Model, form: Form[str], budget: Budget) -> Outcome:
    if form.state != "done" and model.plan.directory.all_members(form.right)[1:]:
        return undecidable("only a single task succeeds or fails at one moment; name one")
    meter, outcomes = Meter(budget), list[Outcome]()
    for names in [form.left] if "whole" in form.marks else [(name,) for name in form.left]:
        try:
            meter.check()
            if form.kind == "delay":
                outcomes.append(decide_delay(model, form, names[0], meter))
            else:
                outcomes += _findings(model, form, model.plan.directory.all_members(names), meter)
        except GaveUpError as error:
            outcomes.append(error.outcome)
    return min(outcomes, key=lambda it: (_WORST_FIRST.index(it.verdict), it.doubt == "over-budget"))


def _findings(
    model: Model, form: Form[str], tasks: tuple[int, ...], meter: Meter
) -> Iterator[Outcome]:
    """A task can be too late, be skipped, or be over too long before its origin."""
    origin = model.plan.directory.all_members(form.right)
    timed = [ran(origin, form.state)] if origin else []
    start = _moment(model, origin, at_start="from-start" in form.marks)
    end = _moment(model, tasks, at_start="to-start" in form.marks)
    if start is None or end is None:
        yield undecidable("its tasks have no one moment of starting; name the first of them")
        return
    given = [ran(tasks), *timed]
    yield _judge(model, Interval(model, start, end, given, meter), form)
    if "if-it-runs" not in form.marks:
        failures = skipping_failures(model, tasks, timed, meter, called=form.state != "done")
        if failures is not None:
            yield _skipped(model, tasks, origin, failures)
    follows = model.order.after_all(origin if start.opening is None else [start.opening])
    ends = tasks if end.opening is None else [end.opening]
    if origin and origin != tasks and not any(map(follows, ends)):
        early = _judge(model, Interval(model, end, start, given, meter), form)
        if early.verdict == "violated":
            reason = (
                f"it is too early for {named(model.plan, origin)}: to get there, {early.reason}"
            )
            early = Outcome("violated", reason, early.steps, early.failures)
        yield early


def _moment(model: Model, tasks: tuple[int, ...], *, at_start: bool) -> Moment | None:
    """A phase starts with the task of it that waits for no more than any other does."""
    if not at_start:
        return Moment(tasks)
    first = model.in_order(tasks)[0]
    waits = model.waits[first]
    if all(map(model.order.after_all(waits), tasks)):
        return Moment(waits, first)
    return None


def _steps(model: Model, tasks: Sequence[int], failures: frozenset[int]) -> tuple[Step, ...]:
    tasks = [task for task in tasks if model.is_leaf(task)]
    ends = model.outcomes(tasks, failures)
    return tuple(Step(task, ends[task]) for task in model.in_order(tasks))


def _skipped(
    model: Model, tasks: Sequence[int], origin: Sequence[int], failures: frozenset[int]
) -> Outcome:
    cause = f"on the failure of {named(model.plan, failures)}" if failures else "if nothing fails"
    reason = f"{named(model.plan, tasks)} is skipped {cause}, and so misses it"
    reason += "; if that is meant, add `if it runs`"
    return Outcome("violated", reason, _steps(model, [*{*tasks, *origin}], failures), failures)


def _judge(model: Model, interval: Interval, form: Form[str]) -> Outcome:
    limit = form.seconds or 0

    def in_time(seconds: float) -> bool:
        return round(seconds, 6) < limit if "strict" in form.marks else round(seconds, 6) <= limit

    if missing := interval.untimed():
        return untimed(model, missing)
    route = interval.longest()
    if route is None:
        return undecidable("no run has all of its tasks in it, so there is nothing to time")
    bound = duration(max(route.bound, 0))
    if in_time(route.bound):
        return Outcome("holds", f"it takes at most {bound}: {_path(model, interval, route)}")
    if not route.from_origin and (missing := interval.untimed_before_origin()):
        return untimed(model, missing)
    seconds = interval.measure(route)
    if in_time(seconds):
        span = f"between {duration(max(seconds, 0))} and {bound}"
        return undecidable(f"the worst case lies {span}, as two paths race")
    excess = f"{duration(seconds - limit)} too long" if seconds > limit else "the whole limit"
    reason = f"it can take {duration(seconds)}, {excess}, along {_path(model, interval, route)}"
    if route.failures:
        reason += f", on the failure of {named(model.plan, route.failures)}"
    steps = _steps(model, interval.finish, route.failures)
    return Outcome("violated", reason, steps, route.failures)


def _path(model: Model, interval: Interval, route: Route) -> str:
    """Show a path. Of a long one, show the longest steps, and count those between them."""
    longest = set(nlargest(_LONGEST_PATH, route.tasks, key=interval.most))
    steps: list[str] = []
    for shown, run in groupby(route.tasks, longest.__contains__):
        tasks = list(run)
        if shown or not tasks[1:]:
            steps += (
                f"{model.plan.tasks[at].label} ({duration(interval.most(at))})" for at in tasks
            )
        else:
            steps.append(f"{len(tasks):,} more ({duration(sum(map(interval.most, tasks)))})")
    return " → ".join(steps) or "no task lies between"
