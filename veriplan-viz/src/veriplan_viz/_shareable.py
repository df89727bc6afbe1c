"""A report with nothing of this machine in it. Every format for others is written from one."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from veriplan import ChangeReport, ClaimResult, Finding, Location, Report
from veriplan_trace.redaction import Redactor
from veriplan_viz._ci.repository import repository_top


def shareable(report: Report) -> Report:
    return Report(tuple(map(_change, report.changes)))


def _change(change: ChangeReport) -> ChangeReport:
    redact, root = cache(Redactor(change.plan.change)), change.plan.change.root

    def finding(each: Finding) -> Finding:
        message, fix = redact(each.message), each.fix and redact(each.fix)
        location = each.location and _relative(each.location, root)
        return replace(each, message=message, fix=fix, location=location)

    def result(each: ClaimResult) -> ClaimResult:
        claim = each.claim
        claim = replace(claim, problem=redact(claim.problem)) if claim.problem else claim
        return replace(each, claim=claim, reason=each.reason and redact(each.reason))

    requirements = tuple(
        replace(it, claims=tuple(map(result, it.claims)), findings=tuple(map(finding, it.findings)))
        for it in change.requirements
    )
    return replace(change, requirements=requirements, findings=tuple(map(finding, change.findings)))


def _relative(location: Location, root: Path | None) -> Location:
    """Name a file from the project if it is in the repository, and else by its name alone."""
    if not os.path.isabs(location.file):
        return location
    path = Path(os.path.realpath(location.file))
    if root and path.is_relative_to(repository_top(root.resolve())):
        return replace(location, file=Path(os.path.relpath(path, root.resolve())).as_posix())
    return replace(location, file=Path(location.file).name)
