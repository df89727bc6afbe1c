"""One run as a Mermaid Gantt chart."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone

from veriplan import InputError, printable
from veriplan_sim._simulate.caveats import assumed, unverified
from veriplan_sim._simulate.inputs import Inputs
from veriplan_sim._simulate.single import Single, Slot
from veriplan_sim._wording import DAY

_YEAR = 365 * DAY
_ORIGIN = datetime(2001, 1, 1, tzinfo=timezone.utc)
"""Mermaid draws only dates. From this one, the axis reads as day 1 of year 1."""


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
        *(f"%% Assumed: {printable(line)}" for line in assumed(inputs, run)),
        *(f"%% Not verified: {line}" for line in unverified(run)),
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
