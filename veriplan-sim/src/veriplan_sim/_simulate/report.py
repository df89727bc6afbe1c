"""A simulation as text, as JSON, or as a Mermaid Gantt chart.

Every format says what the simulation assumed, and what it did not verify.
"""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta, timezone
from itertools import islice

from veriplan import InputError, printable
from veriplan.reporting import aligned
from veriplan.state import Value
from veriplan.wording import listing
from veriplan_sim._simulate.each_failure import EachFailure
from veriplan_sim._simulate.inputs import Inputs
from veriplan_sim._simulate.runs import Single, Slot
from veriplan_sim._simulate.sample import Sample
from veriplan_sim._wording import DAY, rough_duration

_BAR = 24
_MOST_THREATS = 10
_MOST_RANGES = 6
_MOST_IDS = 5_000_000
_SCHEMA_VERSION = 1
_YEAR = 365 * DAY
_ORIGIN = datetime(2001, 1, 1, tzinfo=timezone.utc)
"""Mermaid draws only dates. From this one, the axis reads as day 1 of year 1."""
Result = Single | Sample | EachFailure


def as_text(inputs: Inputs, result: Result, goal: str) -> str:
    if isinstance(result, Single):
        lines = list(_timeline(inputs, result, goal))
    elif isinstance(result, EachFailure):
        lines = list(_failures(inputs, result, goal))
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
        yield f"  State:         {_values(run.state)}"
    yield ""
    rows, scale = [("Start", "Finish", "", "Outcome", "Task")], _BAR / (run.duration or 1)
    for task in sorted(inputs.tasks, key=lambda at: run.slots[at].start):
        slot = run.slots[task]
        left = min(round(slot.start * scale), _BAR - 1)
        bar = "█" * max(1, round(slot.finish * scale) - left) if slot.finish > slot.start else "·"
        times = rough_duration(slot.start), rough_duration(slot.finish)
        rows.append((*times, " " * left + bar, slot.status, _title(inputs, task)))
    yield from _table(rows)


def _values(state: Mapping[str, Value | None]) -> str:
    return ", ".join(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in state.items())


def _failures(inputs: Inputs, result: EachFailure, goal: str) -> Iterator[str]:
    usual, base = result.usual, "With no other" if inputs.failing else "With no"
    left = f", and leaves {_values(result.usual_changes)}" if result.usual_changes else ""
    yield f"Plan: {inputs.model.plan.name} — each task fails in turn (decided)"
    yield f"  Goal: {goal}"
    yield f"  {base} failure it takes {rough_duration(usual.duration)}{left}."
    yield ""
    rows: list[tuple[str, ...]] = [
        ("Fails", "Still runs", "Skipped", "Left changed", "Takes", "Goal")
    ]
    rows += (
        (
            textwrap.shorten(_title(inputs, row.task), 40, placeholder="…"),
            _spans(inputs, row.still_runs),
            _spans(inputs, row.skipped),
            _values(row.changed) or "-",
            rough_duration(row.duration),
            "met" if row.goal_met else "missed",
        )
        for row in result.rows
        if row.fails
    )
    if not usual.state:
        rows = [(*row[:3], *row[4:]) for row in rows]
    yield from _table(rows)
    if idle := [inputs.label(row.task) for row in result.rows if not row.fails]:
        yield ""
        yield f"These do not run here, so have no row; --fail changes what runs: {listing(idle)}."


def _spans(inputs: Inputs, ranges: Sequence[range]) -> str:
    """Write neighbours in the file as `T1.1-T1.4`."""
    leaves, parts = inputs.model.leaves, []
    for span in ranges[:_MOST_RANGES]:
        ends = dict.fromkeys(inputs.label(leaves[at]) for at in (span[0], span[-1]))
        parts.append(("-" if len(span) > 2 else ", ").join(ends))
    if more := sum(map(len, ranges[_MOST_RANGES:])):
        parts.append(f"{more:,} more")
    return ", ".join(parts) or "-"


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


def as_data(inputs: Inputs, result: Result, goal: str) -> dict[str, object]:
    return {
        "schema_version": _SCHEMA_VERSION,
        "plan_name": inputs.model.plan.name,
        "evidence": "sampled" if isinstance(result, Sample) else "decided",
        "goal": goal,
        **_result_data(inputs, result),
        "assumptions": list(_assumed(inputs, result)),
        "unverified": list(_unverified(result)),
    }


def _result_data(inputs: Inputs, result: Result) -> dict[str, object]:
    if isinstance(result, Single):
        return _single_data(inputs, result)
    if isinstance(result, Sample):
        return _sample_data(inputs, result)
    return _single_data(inputs, result.usual) | {"failures": _failure_data(inputs, result)}


def _failure_data(inputs: Inputs, result: EachFailure) -> list[dict[str, object]]:
    size = sum(len(span) for row in result.rows for span in (*row.still_runs, *row.skipped))
    if size > _MOST_IDS:
        message = f"the rows would list {size:,} ids, past the limit of {_MOST_IDS:,}"
        raise InputError(message, "Use --format text, which writes ranges.")
    ids = list(inputs.ids.values())
    return [
        {
            "id": inputs.ids[row.task],
            "fails": row.fails,
            "still_runs": [ids[at] for span in row.still_runs for at in span],
            "skipped": [ids[at] for span in row.skipped for at in span],
            "changed": row.changed,
            "duration_s": round(row.duration, 6),
            "goal_met": row.goal_met,
        }
        for row in result.rows
    ]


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


def _assumed(inputs: Inputs, result: Result) -> Iterator[str]:
    def named(tasks: Iterable[int]) -> str:
        return listing([inputs.label(task) for task in sorted(tasks)])

    tasks = set(inputs.model.leaves)
    yield "Each task starts as soon as it can. A failed task takes its full time."
    if isinstance(result, Single):
        yield "A task that runs succeeds, and takes the upper end of its `takes`."
    elif isinstance(result, EachFailure):
        yield "Every other task that runs succeeds. Each takes the upper end of its `takes`."
    else:
        yield "Tasks fail independently, and each duration is uniform over its `takes`."
        if bare := tasks.difference(inputs.odds, inputs.failing):
            odds = f"{inputs.default_odds * 100:g}%"
            yield f"With no odds given, these succeed at {odds}: {named(bare)}."
    if inputs.tries and isinstance(result, Sample):
        yield f"Each try of these has the task's odds and duration: {named(inputs.tries)}."
    elif inputs.tries:
        yield f"These pass at the first try, or else fail every try: {named(inputs.tries)}."
    if inputs.recorded:
        yield f"These go as their recorded tries did, however few: {named(inputs.recorded)}."
    if inputs.failing:
        yield f"These fail if they run: {named(inputs.failing)}."
    if untimed := tasks.difference(inputs.takes):
        yield f"With no duration given, these take no time: {named(untimed)}."
    if any(len(setters) > 1 for setters in inputs.model.variables.setters.values()):
        yield "Of two tasks that finish together, the later in the plan sets a value last."


def _unverified(result: Result) -> Iterator[str]:
    runs = "Runs that the sample missed" if isinstance(result, Sample) else "Any other run"
    yield f"{runs}, the requirements and `requires` notes: `veriplan check` decides those."
    yield "Whether the odds and durations in the plan are true of the work."
