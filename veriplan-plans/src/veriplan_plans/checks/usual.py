"""Folding the findings that nearly every plain plan gets, for reports with little room."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import get_args

from veriplan import ChangeReport, Finding, Severity

_FEW = 3
_SEVERITIES = get_args(Severity)


def unusual_findings(change: ChangeReport) -> list[Finding]:
    """Leave out what is usual in a plain plan or a standing spec, unless it is rated worse."""
    covers = [each.severity for each in change.findings if each.sums_up]
    if change.plan.change.standing:
        covers.append("info")
    no_worse = _SEVERITIES[min(map(_SEVERITIES.index, covers)) :] if covers else ()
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
