"""Why `run` may not, or had better not, try a task now."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from veriplan import InputError, Plan, Task
from veriplan.wording import listing
from veriplan_audit._progress import MAX_FAILURES, Progress


def _named(tasks: Sequence[Task]) -> str:
    return listing([task.label for task in tasks])


def objections(plan: Plan, progress: Progress, position: int) -> Iterator[InputError]:
    """Yield the refusals that `--force` overrides."""
    task = plan.tasks[position]
    if not progress.has_turn(position):
        fix = "`veriplan next` lists what may start."
        if awaited := progress.awaited(position):
            message = f"it is not {task.label}'s turn: it waits for "
            message += _named([plan.tasks[at] for at in awaited])
            unproven = (at for at in awaited if progress.statuses[at] == "pending")
            if ticked := [plan.tasks[at] for at in unproven if plan.tasks[at].checked]:
                fix = f"A tick is not evidence: run {_named(ticked)} first."
        else:
            message = f"{task.label} is skipped: `needs` or `on-failure` does not let it run"
        yield InputError(message, fix, task.location)
    if (failures := progress.history.failures[position]) >= MAX_FAILURES:
        yield InputError(
            f"{task.label} has failed {failures} times",
            "Find the cause before another try. --force allows one, and is recorded.",
            task.location,
        )


def cautions(plan: Plan, progress: Progress, position: int) -> Iterator[str]:
    """A retry keeps a task active, so one that follows a later task's start breaks the order."""
    label = plan.tasks[position].label
    if later := [plan.tasks[at] for at in progress.overtakers(position)]:
        yield f"{_named(later)} started already, so this try of {label} is out of order."
    if not progress.history.has_passed(position):
        if failed := [plan.tasks[at] for at in progress.failed_before(position)]:
            yield f"{_named(failed)} failed. With {label} started, a retry is out of order."
