"""Whether the plan and its claims allow what the log says happened."""

from __future__ import annotations

from collections.abc import Iterator

from veriplan import Plan, Verifier
from veriplan.wording import listing
from veriplan_audit._audit.results import Problem
from veriplan_audit._history import History
from veriplan_audit._monitor.engine import Monitor


def replay(verifier: Verifier, history: History) -> Iterator[Problem]:
    monitor = Monitor(verifier, infer_skips=True)
    for event in history.events():
        for notice in monitor.feed(*event):
            if notice.kind == "illegal":
                yield Problem("out-of-order", notice.message, event.task)
    for each in monitor.verdicts:
        if each.verdict == "violated" and each.claim.binding:
            name = each.requirement.id
            message = f'{name}: the logged work breaks "{" ".join(each.claim.text.split())}"'
            yield Problem("violated-claim", message, None, name)


def remarks(plan: Plan, history: History) -> Iterator[str]:
    """Say what in the log a reader should know of, though it fails nothing."""
    for at in sorted(history.forced):
        yield f"task {plan.tasks[at].id} was run with --force"
    for at in sorted(history.mended):
        yield f"{plan.tasks[at].label} broke after later work had started, and was mended"
    if early := [task.label for at, task in enumerate(plan.tasks) if history.passed_unsealed(at)]:
        yield f"{listing(early)} passed before the seal, on checks that were not pinned"
