"""The JSON fields of a simulation, and the limits that every report of one states."""

from __future__ import annotations

from collections.abc import Sequence

from veriplan_sim._simulate.inputs import Inputs
from veriplan_sim._simulate.sample import Sample
from veriplan_sim._simulate.single import Single

SCHEMA_VERSION = 1
_MOST_NAMED = 10


def _named(inputs: Inputs, tasks: Sequence[int]) -> str:
    names = ", ".join(map(inputs.label, tasks[:_MOST_NAMED]))
    return f"{names} and {len(tasks) - _MOST_NAMED:,} more" if tasks[_MOST_NAMED:] else names


def assumed(inputs: Inputs, result: Single | Sample) -> list[str]:
    tasks = inputs.model.leaves
    lines = ["Each task starts as soon as it can. A failed task takes its full time."]
    if isinstance(result, Single):
        lines.append("A task that runs succeeds, and takes the upper end of its `takes`.")
    else:
        lines.append("Tasks fail independently, and each duration is uniform over its `takes`.")
        if bare := [at for at in tasks if at not in inputs.odds and at not in inputs.failing]:
            odds = f"{inputs.default_odds * 100:g}%"
            lines.append(f"With no odds given, these succeed at {odds}: {_named(inputs, bare)}.")
    if inputs.recorded:
        named = _named(inputs, list(inputs.recorded))
        lines.append(f"These go as their recorded tries did, however few: {named}.")
    if inputs.failing:
        lines.append(f"These fail if they run: {_named(inputs, sorted(inputs.failing))}.")
    if untimed := [at for at in tasks if at not in inputs.takes]:
        lines.append(f"With no duration given, these take no time: {_named(inputs, untimed)}.")
    if any(len(setters) > 1 for setters in inputs.variables.setters.values()):
        lines.append("Of two tasks that finish together, the later in the plan sets a value last.")
    return lines


def unverified(result: Single | Sample) -> list[str]:
    runs = "Any other run" if isinstance(result, Single) else "Runs that the sample missed"
    return [
        f"{runs}, the requirements and `requires` notes: `veriplan check` decides those.",
        "Whether the odds and durations in the plan are true of the work.",
    ]


def fields(inputs: Inputs, result: Single | Sample, goal: str) -> dict[str, object]:
    return {
        "schema_version": SCHEMA_VERSION,
        "plan_name": inputs.model.plan.name,
        "evidence": "decided" if isinstance(result, Single) else "sampled",
        "goal": goal,
        **(_single(inputs, result) if isinstance(result, Single) else _sample(inputs, result)),
        "assumptions": assumed(inputs, result),
        "unverified": unverified(result),
    }


def _single(inputs: Inputs, run: Single) -> dict[str, object]:
    return {
        "goal_met": run.goal_met,
        "outcomes": {inputs.ids[task]: slot.status for task, slot in run.slots.items()},
        "state": run.state,
        "duration_s": round(run.duration, 6),
        "critical_path": [inputs.ids[task] for task in run.critical_path],
    }


def _sample(inputs: Inputs, sample: Sample) -> dict[str, object]:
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
