"""Hazards as findings: the few steps that matter, a run that shows them, and a checked fix."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from heapq import nsmallest

from veriplan import Budget, Finding, Step, Trial
from veriplan.model import Model, Run
from veriplan.state import Condition, Value
from veriplan_sim._flow.hazards import Flow, Hazard
from veriplan_sim._flow.remedies import Remedies

_TRACE_STEPS = 100_000
_MOST_NAMED = 3


def data_flow(model: Model, budget: Budget, trial: Trial) -> Iterator[Finding]:
    flow = Flow(model, budget)
    yield from flow.notes.findings
    if not (hazards := list(flow.hazards())):
        return
    remedies, steps_left = Remedies(flow, hazards, trial), _TRACE_STEPS
    for hazard in hazards:
        claim = isinstance(hazard.subject, Condition)
        if hazard.doubt:
            what = f"`{hazard.subject}`" if claim else f"the use of `{hazard.subject}`"
            fix = "Mend that first. If (requires: ...) is only a remark, drop its colon."
            yield Finding(
                hazard.code,
                "warning",
                f"cannot check {what} for {_named(model, [hazard.task])}: {hazard.doubt}",
                hazard.location,
                fix if claim else "Mend that first.",
                verdict="unchecked" if claim else None,
            )
            continue
        trace = _trace(flow, hazard) if steps_left > 0 else ()
        steps_left -= len(trace) + len(hazard.failures)
        yield Finding(
            hazard.code,
            "warning",
            _message(flow, hazard),
            hazard.location,
            remedies.fix(hazard),
            verdict="violated" if claim else None,
            trace=trace,
        )


def _trace(flow: Flow, hazard: Hazard) -> tuple[Step, ...]:
    """Play the whole plan up to the start of the task."""
    model, other = flow.model, hazard.other
    run = Run(model, hazard.failures)
    if other is not None and isinstance(hazard.subject, Condition):
        # Every setter that can end before the one with the wrong value does so.
        setters = flow.setters(hazard.subject.variable).before(hazard.task)
        early = [each for each in setters if each != other and not model.precedes(other, each)]
        outcomes = model.outcomes(early, hazard.failures)
        for each in reversed(early):
            run.take(Step(each, outcomes[each]))
        run.take(Step(other, "succeeded"))
    elif other is not None:
        run.take(Step(other, "active"))
    run.take(Step(hazard.task, "active"))
    return tuple(run.steps)


def _message(flow: Flow, hazard: Hazard) -> str:
    model, subject, other = flow.model, hazard.subject, hazard.other
    task = _named(model, [hazard.task])
    steps = [_clause(model, hazard.failures, "fails", "fail")]
    if isinstance(subject, Condition):
        name = subject.variable
        value = flow.variables.first.get(name)
        if other is not None:
            value = flow.variables.setters[name][other]
            steps.insert(0, f"{_named(model, [other])} sets {name}={_shown(value)}")
        skipped = [each for each in hazard.missed if each not in hazard.failures]
        steps.append(_clause(model, skipped, "is skipped", "are skipped"))
        steps.append(f"{task} starts while `{name}` is {_shown(value)}")
        head = f"{task} requires `{subject}`, which can be false"
    elif other is not None:
        verbs = [
            "writes" if at in flow.writers[subject] else "reads" for at in (hazard.task, other)
        ]
        rival = _named(model, [other])
        steps.append(f"{rival} starts, then {task} starts")
        head = f"{task} {verbs[0]} `{subject}` while {rival} {verbs[1]} it"
    else:
        steps.append(_clause(model, hazard.missed, "is skipped", "are skipped"))
        writers = (at for at in flow.writers[subject] if at != hazard.task)
        ahead = "" if hazard.missed else f" before {_named(model, [next(writers)])} writes it"
        steps.append(f"{task} starts{ahead}")
        head = f"{task} can read `{subject}` when no task has written it"
    return f"{head}: {', then '.join(filter(None, steps))}"


def _shown(value: Value | None) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "unset" if value is None else str(value)


def _clause(model: Model, tasks: Collection[int], one: str, many: str) -> str:
    return f"{_named(model, tasks)} {one if len(tasks) == 1 else many}" if tasks else ""


def _named(model: Model, tasks: Collection[int]) -> str:
    names = [model.plan.tasks[each].label for each in nsmallest(_MOST_NAMED, tasks)]
    if len(tasks) > _MOST_NAMED:
        names.append(f"{len(tasks) - _MOST_NAMED:,} more")
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
