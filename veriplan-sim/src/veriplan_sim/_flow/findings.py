"""Hazards as findings: the few steps that matter, a run that shows them, and a checked fix."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import partial

from veriplan import Budget, Finding, Outcome, Step, Trial
from veriplan.model import Model, Run
from veriplan.state import Condition, Value
from veriplan_sim._flow.fixes import HazardFixer
from veriplan_sim._flow.flow import Flow
from veriplan_sim._flow.hazard import Hazard
from veriplan_sim._notes import notes_of
from veriplan_sim._requires import Vocabulary
from veriplan_sim._wording import named

_TRACE_STEPS = 100_000
"""Each trace is as long as the plan, so thousands of them would take quadratic time."""


def data_flow(model: Model, budget: Budget, trial: Trial) -> Iterator[Finding]:
    yield from notes_of(model).findings
    yield from _unread_preconditions(model)
    flow = Flow(model, budget)
    if not (hazards := list(flow.hazards())):
        return
    fixer, steps_left = HazardFixer(flow, hazards, trial), _TRACE_STEPS
    for hazard in hazards:
        if hazard.doubt:
            yield _undecided(model, hazard, hazard.doubt)
            continue
        shown, trace = _play(flow, hazard) if steps_left > 0 else (hazard, ())
        steps_left -= len(trace)
        yield Finding(
            hazard.code,
            "warning",
            _message(flow, shown),
            hazard.location,
            partial(fixer.fix, hazard),
            verdict="violated" if isinstance(hazard.subject, Condition) else None,
            trace=trace,
        )


def _unread_preconditions(model: Model) -> Iterator[Finding]:
    """A `requires` is a claim, so it does not pass if it, or a setter that it sees, went unread."""
    vocabulary, notes = Vocabulary(model.variables.kinds), notes_of(model).tasks
    required = any(each.requires for each in notes)
    for finding in model.plan.unread:
        for note in finding.unread.meant("requires", "sets") if finding.unread else ():
            if required if note.key == "sets" else vocabulary.kind_of(note.value) == "claim":
                message = f"cannot check the preconditions, as {note} was not read"
                code, fix = "data-flow-unchecked", finding.fix
                yield Finding(code, "warning", message, note.location, fix, verdict="unchecked")


def _undecided(model: Model, hazard: Hazard, why: Outcome) -> Finding:
    rest = f"`{hazard.subject}` for {model.plan.tasks[hazard.task].label}: {why.reason}"
    if not isinstance(hazard.subject, Condition):
        message = f"cannot check the use of {rest}"
        return Finding(hazard.code, "warning", message, hazard.location, "Fix that first.")
    message = f"cannot check {rest}"
    fix = "Fix that first. If (requires: ...) is only a remark, drop its colon."
    return Finding(
        hazard.code, "warning", message, hazard.location, fix, verdict="unchecked", doubt=why.doubt
    )


def _play(flow: Flow, hazard: Hazard) -> tuple[Hazard, tuple[Step, ...]]:
    """Spell a hazard out, and play the whole plan up to the start of its task."""
    model, subject, other = flow.model, hazard.subject, hazard.other
    if isinstance(subject, Condition):
        hazard = flow.preconditions.spell_out(hazard, subject.variable)
    run = Run(model, hazard.failures)
    if other is not None and isinstance(subject, Condition):
        # Every setter that can end before the one with the wrong value does so.
        setters = flow.preconditions.setters(subject.variable).before(hazard.task)
        early = [each for each in setters if each != other and not model.precedes(other, each)]
        outcomes = model.outcomes(early, hazard.failures)
        for each in reversed(early):
            run.take(Step(each, outcomes[each]))
        run.take(Step(other, "succeeded"))
    elif other is not None:
        run.take(Step(other, "active"))
    run.take(Step(hazard.task, "active"))
    return hazard, tuple(run.steps)


def _message(flow: Flow, hazard: Hazard) -> str:
    if isinstance(hazard.subject, Condition):
        head, steps = _false_condition(flow.model, hazard, hazard.subject)
    elif hazard.other is not None:
        head, steps = _clash(flow, hazard, hazard.subject, hazard.other)
    else:
        head, steps = _early_read(flow, hazard, hazard.subject)
    return f"{head}: {', then '.join(steps)}"


def _false_condition(model: Model, hazard: Hazard, condition: Condition) -> tuple[str, list[str]]:
    tasks, name = model.plan.tasks, condition.variable
    task, value = tasks[hazard.task].label, model.variables.first.get(name)
    steps = list(_mishaps(model, hazard))
    if hazard.other is not None:
        value = model.variables.setters[name][hazard.other]
        steps.insert(0, f"{tasks[hazard.other].label} sets {name}={_shown(value)}")
    if hazard.missed is None:
        steps.append(f"no other task that sets `{name}` succeeds")
    steps.append(f"{task} starts while `{name}` is {_shown(value)}")
    return f"{task} requires `{condition}`, which can be false", steps


def _clash(flow: Flow, hazard: Hazard, name: str, other: int) -> tuple[str, list[str]]:
    def verb(at: int) -> str:
        return "writes" if at in flow.writers[name] else "reads"

    task, rival = (flow.model.plan.tasks[at].label for at in (hazard.task, other))
    head = f"{task} {verb(hazard.task)} `{name}` while {rival} {verb(other)} it"
    return head, [*_mishaps(flow.model, hazard), f"{rival} starts", f"{task} starts"]


def _early_read(flow: Flow, hazard: Hazard, name: str) -> tuple[str, list[str]]:
    tasks = flow.model.plan.tasks
    task = tasks[hazard.task].label
    start = f"{task} starts"
    if not hazard.missed:
        late = next(at for at in flow.writers[name] if at != hazard.task)
        start += f" before {tasks[late].label} writes it"
    head = f"{task} can read `{name}` when no task has written it"
    return head, [*_mishaps(flow.model, hazard), start]


def _mishaps(model: Model, hazard: Hazard) -> Iterator[str]:
    """Say which tasks fail, and which writers are skipped."""

    def clause(tasks: Collection[int], one: str, many: str) -> str:
        return f"{named(model.plan, tasks)} {one if len(tasks) == 1 else many}"

    if hazard.failures:
        yield clause(hazard.failures, "fails", "fail")
    if skipped := set(hazard.missed or ()) - hazard.failures:
        yield clause(skipped, "is skipped", "are skipped")


def _shown(value: Value | None) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "unset" if value is None else str(value)
