"""What a report comes to, what it assumed, what it could not verify, and what it leaves out."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from veriplan._data.finding import SEVERITIES, Finding
from veriplan._data.names import project_names
from veriplan._data.report import ChangeReport, Report

_FEW = 3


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


def unusual_findings(change: ChangeReport) -> list[Finding]:
    """Leave out what is usual in a plain plan or a standing spec, unless it is rated worse."""
    covers = [each.severity for each in change.findings if each.sums_up]
    if change.plan.change.standing:
        covers.append("info")
    no_worse = SEVERITIES[min(map(SEVERITIES.index, covers)) :] if covers else ()
    return [each for each in change.findings if not (each.usual and each.severity in no_worse)]


def merged_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Let one finding stand for many in a file, where its rule allows that."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    others = []
    for each in findings:
        if each.rule and each.rule.merged and each.location:
            groups.setdefault((each.rule.merged, each.location.file), []).append(each)
        else:
            others.append(each)
    merged: list[Finding] = []
    for (template, _), group in groups.items():
        message = template.format(count=len(group))
        merged += [replace(group[0], message=message)] if len(group) > _FEW else group
    return merged + others
