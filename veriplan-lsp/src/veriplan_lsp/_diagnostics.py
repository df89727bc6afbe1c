"""Findings and verdicts as diagnostics."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from lsprotocol import types
from lsprotocol.types import DiagnosticSeverity as Level

from veriplan import (
    ClaimResult,
    Finding,
    Location,
    Passage,
    RequirementResult,
    merged_findings,
    unusual_findings,
)
from veriplan_lsp._snapshot import Snapshot, end_of, sentences_of

_LEVELS = {"blocker": Level.Error, "warning": Level.Warning, "info": Level.Information}


def diagnostics(snapshot: Snapshot, home: Location) -> dict[str, list[types.Diagnostic]]:
    """List the diagnostics of a change by URI. Those that have no file go to `home`."""
    report = snapshot.report
    requirements = {each.id: each for each in report.plan.requirements}
    found: dict[str, list[types.Diagnostic]] = {}
    known = {each.path for each in report.plan.change.documents}

    @cache
    def sentences(name: str | None) -> dict[Location, Passage]:
        return sentences_of(requirements[name]) if name in requirements else {}

    def add(
        place: Location | None, owner: str | None, code: str, level: Level, text: str
    ) -> types.Diagnostic:
        if place and place.file not in known and not (snapshot.target.root / place.file).is_file():
            text = f"{place.file}: {text}"
            place = None
        place = place or home
        link = snapshot.link(place, end_of(sentences(owner).get(place)))
        diagnostic = types.Diagnostic(link.range, text, level, code, source="veriplan")
        found.setdefault(link.uri, []).append(diagnostic)
        return diagnostic

    for finding in merged_findings(unusual_findings(report)):
        message = "\n".join(filter(None, (finding.message, finding.fix)))
        add(finding.location, finding.requirement, finding.code, _level_of(finding), message)
    for item in report.requirements:
        for result in item.claims:
            if level := _level(item, result, tests_owed=report.lacks_tests):
                message = "\n".join(f"{name}: {text}" for name, text in account(result))
                added = add(result.claim.location, item.id, result.verdict, level, message)
                added.related_information = [
                    types.DiagnosticRelatedInformation(snapshot.link(each.location), each.text)
                    for each in (result.cause, result.fix)
                    if each
                ]
    return found


def account(result: ClaimResult) -> Iterator[tuple[str, str]]:
    """Tell a verdict, in labelled lines."""
    if result.claim.reading:
        yield "Read as", result.claim.reading
    if result.reason:
        yield "But" if result.verdict == "violated" else "Why", result.reason
    if result.cause:
        yield "Because", result.cause.text
    if result.fix:
        yield "Fix", result.fix.text


def _level(item: RequirementResult, result: ClaimResult, *, tests_owed: bool) -> Level | None:
    """Rate a verdict, unless it is sound or a finding tells it, as one does a violated SHOULD."""
    claim = result.claim
    if claim.category == "history":
        return None
    if result.verdict == "unchecked":
        told = claim.problem and any(claim.problem in each.message for each in item.findings)
        return None if told else Level.Warning
    failed = result.verdict == "violated" or (tests_owed and result.verdict == "needs-test")
    return Level.Error if failed and claim.binding else None


def _level_of(finding: Finding) -> Level:
    return Level.Error if finding.fails else _LEVELS[finding.severity]
