"""Setting known findings aside, so that only new ones block."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from veriplan._data.finding import Finding, input_finding
from veriplan._data.report import ChangeReport, Report
from veriplan._data.source import UnplannedError
from veriplan._files.baseline import Entry
from veriplan.layout import default_layout

_LINE = re.compile(r"(\bline |\.(?:md|ya?ml):)\d+", re.IGNORECASE)


def known_findings(report: Report) -> Counter[Entry]:
    """Count the findings that a baseline may hold."""
    return Counter(
        _entry(change, finding) for change in report.changes for finding in _may_wait(change)
    )


def set_aside(report: Report, known: Counter[Entry]) -> Report:
    """Leave out each known finding, as many times as it is known. Verdicts stay as they are."""
    left = known.copy()
    return Report(tuple(_without(change, left) for change in report.changes))


def _without(change: ChangeReport, left: Counter[Entry]) -> ChangeReport:
    aside = set()
    for finding in _may_wait(change):
        if left[entry := _entry(change, finding)] > 0:
            left[entry] -= 1
            aside.add(finding)

    def new(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
        return tuple(each for each in findings if each not in aside)

    results = tuple(replace(each, findings=new(each.findings)) for each in change.requirements)
    findings = new(change.findings)
    return replace(change, findings=findings, requirements=results, baselined=len(aside))


def _may_wait(change: ChangeReport) -> Iterator[Finding]:
    """Allow only what is known to be harmless: any other finding may mean that text went unread."""
    errors = change.plan.change.errors
    unplanned = {input_finding(each) for each in errors if isinstance(each, UnplannedError)}
    for finding in change.findings:
        allowed = (finding.rule and finding.rule.baseline) or finding.evidence == "heuristic"
        if not finding.verdict and (allowed or finding in unplanned):
            yield finding


def _entry(change: ChangeReport, finding: Finding) -> Entry:
    folder = change.plan.change.folder
    file = finding.location.file.removeprefix(f"{folder}/") if finding.location else ""
    return Entry(
        change=default_layout(change.plan.change.layout).before_archiving(folder),
        file=file,
        requirement=finding.requirement or "",
        code=finding.code,
        severity="warning" if finding.unread else finding.severity,
        message=_LINE.sub(r"\1_", finding.message),
    )
