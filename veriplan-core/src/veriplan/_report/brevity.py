"""Leaving out, and merging, the findings that would only crowd a report."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from veriplan._data.finding import SEVERITIES, Finding
from veriplan._data.report import ChangeReport
from veriplan_plans.checks.profiles import USUAL_IN_PLAIN_PLANS

_FEW = 3


def unusual_findings(change: ChangeReport) -> list[Finding]:
    """Leave out what is usual in a plain plan or a standing spec, unless it is rated worse."""
    covers = [each.severity for each in change.findings if each.code == "plain-plan"]
    if change.plan.change.standing:
        covers.append("info")
    no_worse = SEVERITIES[min(map(SEVERITIES.index, covers)) :] if covers else ()
    return [
        each
        for each in change.findings
        if not (each.code in USUAL_IN_PLAIN_PLANS and each.severity in no_worse)
    ]


def merged_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Let one finding stand for a file of tasks without ids, since one edit numbers them all."""
    bare: dict[str, list[Finding]] = {}
    others = []
    for each in findings:
        if each.code == "missing-task-id" and each.location:
            bare.setdefault(each.location.file, []).append(each)
        else:
            others.append(each)
    merged: list[Finding] = []
    for group in bare.values():
        message = f"{len(group):,} tasks have no id; this is the first"
        merged += [replace(group[0], message=message)] if len(group) > _FEW else group
    return merged + others
