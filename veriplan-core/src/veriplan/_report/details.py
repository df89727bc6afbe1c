"""What `-v` adds to the text report."""

from __future__ import annotations

from veriplan._data.names import label
from veriplan._data.report import ChangeReport, RequirementResult
from veriplan._report.claims import MARKS, place, write_reading
from veriplan._report.scope import assumptions, unverified
from veriplan._report.terminal import Page


def write_details(page: Page, change: ChangeReport) -> None:
    _write_tasks(page, change)
    if change.requirements:
        page.gap()
        page.line("Requirements")
    for item in change.requirements:
        _write_requirement(page, item, change.plan.change.folder)
    for title, lines in (("Assumed", assumptions(change)), ("Not verified", unverified(change))):
        if lines:
            page.gap()
            page.line(title)
        for line in lines:
            page.line("  - ", line)


def _write_tasks(page: Page, change: ChangeReport) -> None:
    plan, phase = change.plan, None
    if plan.tasks:
        page.gap()
        page.line("Tasks")
    for position, task in enumerate(plan.tasks):
        if plan.directory.phase(position) is not phase:
            phase = plan.directory.phase(position)
            heading = phase.heading or phase.name
            page.line("  ", f"{heading} [concurrent]" if phase.concurrent else heading)
        indent = "  " * (1 + len(plan.directory.lineage(position)))
        words = [label(task.id)] if task.id else []
        waits = ", ".join(change.model.waits_for[position])
        text = " ".join([*words, task.text, *map(str, task.notes)])
        page.line(
            f"{indent}[{'x' if task.checked else ' '}] ", text, waits and f"waits for {waits}"
        )


def _write_requirement(page: Page, item: RequirementResult, folder: str) -> None:
    summary = f"{item.id}: {item.verdict or 'promises nothing'}, {item.grounding}"
    page.line(f"  {MARKS[item.verdict]} ", summary, place(item.requirement.location, folder))
    for result in item.claims:
        claim = result.claim
        notes: list[str] = [claim.category, result.verdict]
        if result.verdict in ("holds", "violated"):
            notes.append(result.evidence + (f" by {result.checker}" if result.checker else ""))
        page.line("      ", claim.text, ", ".join(notes))
        if claim.category != "behavioural":
            write_reading(page, result, indent="        ")
