"""What a report comes to, what it assumed, and what it could not verify."""

from __future__ import annotations

from veriplan._data.names import project_names
from veriplan._data.report import ChangeReport, Report


def by_project(report: Report) -> dict[str, list[ChangeReport]]:
    """Group changes under their projects' names. With one project, that name is empty."""
    names = project_names(each.plan.change.root for each in report.changes)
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
    if change.valid:
        return "✓", "VALID"
    return "○", "no new fault" if change.constraints else "nothing to model-check"


def assumptions(change: ChangeReport) -> list[str]:
    if not change.constraints:
        return []
    return [
        "The work follows the plan: no task starts before those that it waits for have settled.",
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
