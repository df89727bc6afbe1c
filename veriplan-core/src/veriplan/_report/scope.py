"""What a report comes to, what it assumed, and what it could not verify."""

from __future__ import annotations

import os
from pathlib import Path

from veriplan._data.report import ChangeReport, Report


def by_project(report: Report) -> dict[str, list[ChangeReport]]:
    """Group changes under each project's path from the folder that holds them all.

    With one project, that name is empty.
    """
    roots = {root for each in report.changes if (root := each.plan.change.root)}
    names: dict[Path | None, str] = {}
    if len(roots) > 1:
        one_drive = len({root.anchor for root in roots}) == 1
        top = os.path.commonpath(list(roots)) if one_drive else None
        names = {root: (root.relative_to(top) if top else root).as_posix() for root in roots}
    groups: dict[str, list[ChangeReport]] = {}
    for change in report.changes:
        groups.setdefault(names.get(change.plan.change.root, ""), []).append(change)
    return groups


def headline(change: ChangeReport) -> tuple[str, str]:
    """Sum a change up as a mark and a few words. Only a decided claim earns VALID."""
    if change.violated:
        return "✗", "INVALID"
    if change.blocked:
        return "✗", "BLOCKED"
    if change.settings.stage != "model-check":
        return "○", f"no blockers; stopped after {change.settings.stage}"
    if change.undecided:
        return "~", "UNDECIDED"
    if change.lacks_tests:
        return "✗", "TESTS REQUIRED"
    return ("✓", "VALID") if change.valid else ("○", "nothing to model-check")


def assumptions(change: ChangeReport) -> list[str]:
    if not change.constraints:
        return []
    return [
        "The work follows tasks.md: no task starts before those that it waits for have settled.",
        "Any task can fail, and every task that starts ends. A failure stops only what needs it.",
        "Ticks record progress, and change no verdict.",
    ]


def unverified(change: ChangeReport) -> list[str]:
    lines = []
    for item in change.requirements:
        undecided = (each for each in item.claims if each.verdict in ("unchecked", "needs-test"))
        reasons = dict.fromkeys(each.reason or each.verdict for each in undecided)
        if reasons or item.verdict == "needs-test":
            lines.append(f"{item.id}: {'; '.join(reasons) or 'it has no SHALL or MUST sentence'}")
    return lines
