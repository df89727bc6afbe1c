"""A simulation as data, for JSON."""

from __future__ import annotations

from veriplan_sim._simulate.caveats import assumed, unverified
from veriplan_sim._simulate.inputs import Inputs
from veriplan_sim._simulate.sample import Sample
from veriplan_sim._simulate.single import Single

SCHEMA_VERSION = 1


def as_data(inputs: Inputs, result: Single | Sample, goal: str) -> dict[str, object]:
    return {
        "schema_version": SCHEMA_VERSION,
        "plan_name": inputs.model.plan.name,
        "evidence": "decided" if isinstance(result, Single) else "sampled",
        "goal": goal,
        **(_single(inputs, result) if isinstance(result, Single) else _sample(inputs, result)),
        "assumptions": list(assumed(inputs, result)),
        "unverified": list(unverified(result)),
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
