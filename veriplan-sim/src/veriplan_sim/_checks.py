"""The findings of this plugin."""

from __future__ import annotations

from collections.abc import Iterator

from veriplan import Budget, Finding, Trial
from veriplan.model import Model
from veriplan_sim._heuristics import repeated_steps, shared_files


def findings(model: Model, budget: Budget, trial: Trial) -> Iterator[Finding]:
    yield from repeated_steps(model)
    yield from shared_files(model, budget)
    plan = model.plan
    has_notes = any(not note.targets for task in plan.tasks for note in task.notes)
    has_settings = any(
        each.path.endswith(("veriplan.yaml", "veriplan.yml")) for each in plan.change.others
    )
    if has_notes or has_settings or plan.unread:
        from veriplan_sim._flow.findings import data_flow  # noqa: PLC0415

        yield from data_flow(model, budget, trial)
