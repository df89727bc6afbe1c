"""An audit for programs."""

from __future__ import annotations

import json
from dataclasses import asdict

from veriplan_audit._audit.results import Audit, TaskResult

SCHEMA_VERSION = 1


def as_json(audit: Audit) -> str:
    def task_id(position: int | None) -> str | None:
        return None if position is None else audit.tasks[position].task.id

    data = {
        "schema_version": SCHEMA_VERSION,
        "change": audit.change,
        "project": audit.project,
        "verdict": audit.verdict,
        "exit_code": audit.exit_code,
        "seal": {
            "digest": audit.digest,
            "keyed": audit.signed,
            "protected": audit.protected,
            "amendments": [{"time": time, "reason": reason} for time, reason in audit.amendments],
        },
        "problems": [{**asdict(each), "task": task_id(each.task)} for each in audit.problems],
        "notes": audit.notes,
        "requirements": [
            {"id": row.requirement.id, "result": row.standing, "tasks": [*map(task_id, row.tasks)]}
            for row in audit.requirements
        ],
        "tasks": [_task(result) for result in audit.tasks.values()],
    }
    return json.dumps(data) + "\n"


def _task(result: TaskResult) -> dict[str, object]:
    task = result.task
    return {
        "id": task.id,
        "text": task.text,
        "file": task.location.file,
        "line": task.location.line,
        "checked": task.checked,
        "result": result.standing,
        "manual": result.manual,
        "checks": [{**check.shareable, "passed": check.passed} for check in result.checks],
    }
