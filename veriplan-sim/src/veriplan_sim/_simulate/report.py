"""A simulation as text, as JSON, or as a Mermaid Gantt chart.

Every format says what the simulation assumed, and what it did not verify.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta, timezone
from itertools import islice

from veriplan import InputError, printable
from veriplan.reporting import aligned
from veriplan.wording import listing
from veriplan_sim._simulate.inputs import Inputs
from veriplan_sim._simulate.runs import Single, Slot
from veriplan_sim._simulate.sample import Sample
from veriplan_sim._wording import DAY, rough_duration

_BAR = 24
_MOST_THREATS = 10
_SCHEMA_VERSION = 1
_YEAR = 365 * DAY
_ORIGIN = datetime(2001, 1, 1, tzinfo=timezone.utc)
"""Mermaid draws only dates. From this one, the axis reads as day 1 of year 1."""


def as_text(inputs: Inputs, result: Single | Sample, goal: str) -> str:
    if isinstance(result, Single):
        lines = list(_timeline(inputs, result, goal))
    else:
        lines = list(_odds(inputs, result, goal))
    lines += "", "Assumed:", *(f"  {line}" for line in _assumed(inputs, result))
    lines += "Not verified:", *(f"  {line}" for line in _unverified(result))
    return "".join(f"{printable(line)}\n" for line in lines)


def _percent(odds: float) -> str:
    """Never round to a certainty."""
    shown = f"{odds:.1%}"
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(shown, shown) if 0 < odds < 1 else shown


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    return (f"  {line}" for line in aligned(rows))


def _title(inputs: Inputs, task: int) -> str:
    return " ".join((inputs.label(task), *inputs.model.plan.tasks[task].text.split()))


def _timeline(inputs: Inputs, run: Single, goal: str) -> Iterator[str]:
    yield f"Plan: {inputs.model.plan.name} — one run (decided)"
    yield f"  Goal:          {'met' if run.goal_met else 'missed'}: {goal}"
    yield f"  Duration:      {rough_duration(run.duration)}"
    yield f"  Critical path: {' → '.join(map(inputs.label, run.critical_path))}"
    if run.state:
        pairs = (f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in run.state.items())
        yield f"  State:         {', '.join(pairs)}"
    yield ""
    rows, scale = [("Start", "Finish", "", "Outcome", "Task")], _BAR / (run.duration or 1)
    for task in sorted(inputs.tasks, key=lambda at: run.slots[at].start):
        slot = run.slots[task]
        left = min(round(slot.start * scale), _BAR - 1)
        bar = "█" * max(1, round(slot.finish * scale) - left) if slot.finish > slot.start else "·"
        times = rough_duration(slot.start), rough_duration(slot.finish)
        rows.append((*times, " " * left + bar, slot.status, _title(inputs, task)))
    yield from _table(rows)


def _odds(inputs: Inputs, sample: Sample, goal: str) -> Iterator[str]:
    runs, (low, high) = sample.runs, map(_percent, sample.interval)
    yield f"Plan: {inputs.model.plan.name} — runs: {runs:,}, seed: {sample.seed} (sampled)"
    yield f"  Goal:      {goal}"
    yield f"  Met in:    {_percent(sample.met / runs)} of runs (95% interval: {low} to {high})"
    usual, long = map(rough_duration, sample.duration)
    yield f"  Duration:  p50 {usual}, p95 {long}"
    yield f"  Tasks run: p50 {sample.tasks_run[0]:,}, p95 {sample.tasks_run[1]:,}"
    yield ""
    if not sample.threats:
        yield "In this sample, no one task's failure lowered the odds of the goal."
        return
    yield "Threats to the goal, worst first:"
    rows = [("Fails", "Goal if it cannot", "Blast radius", "Task")]
    for task, gain in islice(sample.threats.items(), _MOST_THREATS):
        fails = _percent((sample.ran[task] - sample.succeeded[task]) / runs)
        safe = "unknown" if gain is None else _percent(min(1, sample.met / runs + gain))
        rows.append((fails, safe, str(sample.blast_radius[task]), _title(inputs, task)))
    yield from _table(rows)
    if len(sample.threats) > _MOST_THREATS:
        yield f"  and {len(sample.threats) - _MOST_THREATS:,} more"


def as_data(inputs: Inputs, result: Single | Sample, goal: str) -> dict[str, object]:
    return {
        "schema_version": _SCHEMA_VERSION,
        "plan_name": inputs.model.plan.name,
        "evidence": "decided" if isinstance(result, Single) else "sampled",
        "goal": goal,
        **(
            _single_data(inputs, result)
            if isinstance(result, Single)
            else _sample_data(inputs, result)
        ),
        "assumptions": list(_assumed(inputs, result)),
        "unverified": list(_unverified(result)),
    }


def _single_data(inputs: Inputs, run: Single) -> dict[str, object]:
    return {
        "goal_met": run.goal_met,
        "outcomes": {inputs.ids[task]: slot.status for task, slot in run.slots.items()},
        "state": run.state,
        "duration_s": round(run.duration, 6),
        "critical_path": [inputs.ids[task] for task in run.critical_path],
    }


def _sample_data(inputs: Inputs, sample: Sample) -> dict[str, object]:
    runs = sample.runs
    return {
        "runs": runs,
        "seed": sample.seed,
        "p_goal": sample.met / runs,
        "p_goal_interval": sample.interval,
        "duration_s": {"p50": round(sample.duration[0], 6), "p95": round(sample.duration[1], 6)},
        "tasks_run": {"p50": sample.tasks_run[0], "p95": sample.tasks_run[1]},
        "tasks": [
            {
                "id": key,
                "p_succeeded": sample.succeeded[task] / runs,
                "p_failed": (sample.ran[task] - sample.succeeded[task]) / runs,
                "p_skipped": (runs - sample.ran[task]) / runs,
                "blast_radius": sample.blast_radius[task],
            }
            for task, key in inputs.ids.items()
        ],
    }


def _escaped(text: str) -> str:
    plain = printable(" ".join(text.split()))
    return re.sub(r"[^A-Za-z0-9 .,()]", lambda found: f"#{ord(found[0])};", plain)


def gantt(inputs: Inputs, run: Single) -> str:
    if run.duration > 99 * _YEAR:
        raise InputError("a chart cannot show more than 99 years", "Use --format text or json.")
    plan, critical, phase = inputs.model.plan, set(run.critical_path), None
    axes = ((DAY, "%H:%M:%S"), (_YEAR, "day %-j %H:%M"), (100 * _YEAR, "year %-y day %-j"))
    lines = [
        f"title Plan {_escaped(plan.name)}",
        "dateFormat YYYY-MM-DD HH:mm:ss.SSS",
        f"axisFormat {next(axis for limit, axis in axes if run.duration < limit)}",
        "todayMarker off",
        *(f"%% Assumed: {printable(line)}" for line in _assumed(inputs, run)),
        *(f"%% Not verified: {line}" for line in _unverified(run)),
    ]
    for task, slot in run.slots.items():
        if plan.directory.phase(task) is not phase:
            phase = plan.directory.phase(task)
            lines.append(f"section {_escaped(f'Phase {phase.id} {phase.title}')}")
        lines.append(_bar(inputs, task, slot, critical=task in critical))
    return "gantt\n" + "".join(f"    {line}\n" for line in lines)


def _bar(inputs: Inputs, task: int, slot: Slot, *, critical: bool) -> str:
    title = f"{inputs.label(task)} {inputs.model.plan.tasks[task].text}"
    tags = ["crit"] if critical else []
    if slot.status != "succeeded":
        title += f" ({slot.status})"
        tags.append("done")  # Mermaid draws these in grey.
    if slot.start == slot.finish:
        tags.append("milestone")
    start = f"{_ORIGIN + timedelta(seconds=slot.start):%Y-%m-%d %H:%M:%S.%f}"[:-3]
    length = f"{round((slot.finish - slot.start) * 1000)}ms"
    return f"{_escaped(title)} :{', '.join((*tags, f'n{task}', start, length))}"


def _assumed(inputs: Inputs, result: Single | Sample) -> Iterator[str]:
    def named(tasks: Iterable[int]) -> str:
        return listing([inputs.label(task) for task in sorted(tasks)])

    tasks = set(inputs.model.leaves)
    yield "Each task starts as soon as it can. A failed task takes its full time."
    if isinstance(result, Single):
        yield "A task that runs succeeds, and takes the upper end of its `takes`."
    else:
        yield "Tasks fail independently, and each duration is uniform over its `takes`."
        if bare := tasks.difference(inputs.odds, inputs.failing):
            odds = f"{inputs.default_odds * 100:g}%"
            yield f"With no odds given, these succeed at {odds}: {named(bare)}."
    if inputs.recorded:
        yield f"These go as their recorded tries did, however few: {named(inputs.recorded)}."
    if inputs.failing:
        yield f"These fail if they run: {named(inputs.failing)}."
    if untimed := tasks.difference(inputs.takes):
        yield f"With no duration given, these take no time: {named(untimed)}."
    if any(len(setters) > 1 for setters in inputs.model.variables.setters.values()):
        yield "Of two tasks that finish together, the later in the plan sets a value last."


def _unverified(result: Single | Sample) -> Iterator[str]:
    runs = "Any other run" if isinstance(result, Single) else "Runs that the sample missed"
    yield f"{runs}, the requirements and `requires` notes: `veriplan check` decides those."
    yield "Whether the odds and durations in the plan are true of the work."
