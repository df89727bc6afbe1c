"""A simulation for people: a timeline, or odds and threats."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from itertools import islice

from veriplan import printable
from veriplan.reporting import aligned
from veriplan_sim._simulate.caveats import assumed, unverified
from veriplan_sim._simulate.inputs import Inputs
from veriplan_sim._simulate.sample import Sample
from veriplan_sim._simulate.single import Single
from veriplan_sim._wording import rough_duration

_BAR = 24
_MOST_THREATS = 10


def as_text(inputs: Inputs, result: Single | Sample, goal: str) -> str:
    if isinstance(result, Single):
        lines = list(_single(inputs, result, goal))
    else:
        lines = list(_odds(inputs, result, goal))
    lines += "", "Assumed:", *(f"  {line}" for line in assumed(inputs, result))
    lines += "Not verified:", *(f"  {line}" for line in unverified(result))
    return "".join(f"{printable(line)}\n" for line in lines)


def _percent(odds: float) -> str:
    """Never round to a certainty."""
    shown = f"{odds:.1%}"
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(shown, shown) if 0 < odds < 1 else shown


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    return (f"  {line}" for line in aligned(rows))


def _title(inputs: Inputs, task: int) -> str:
    return " ".join((inputs.label(task), *inputs.model.plan.tasks[task].text.split()))


def _single(inputs: Inputs, run: Single, goal: str) -> Iterator[str]:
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
