"""How the three profiles rate the findings of the seven checks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from veriplan._data.finding import Finding, Severity
from veriplan._data.plan import Plan
from veriplan._data.settings import Settings
from veriplan_plans.openspec.drafts import is_draft


class Rating(NamedTuple):
    check: int | None
    moderate: Severity
    lax: Severity


RATINGS = {
    "no-tasks": Rating(1, "blocker", "warning"),
    "missing-task-id": Rating(1, "blocker", "warning"),
    "duplicate-task-id": Rating(1, "blocker", "warning"),
    "no-shall": Rating(2, "blocker", "warning"),
    "ungrounded-requirement": Rating(3, "warning", "info"),
    "plain-plan": Rating(3, "warning", "info"),
    "no-temporal-keyword": Rating(4, "warning", "info"),
    "incomplete-scenario": Rating(5, "warning", "info"),
    "one-category": Rating(6, "warning", "info"),
    "unnamed-task": Rating(7, "warning", "info"),
    "NonFormalizable": Rating(None, "info", "info"),
}


USUAL_IN_PLAIN_PLANS = frozenset(
    code
    for code, rating in RATINGS.items()
    if rating.check in (3, 4, 5, 7) and code != "plain-plan"
)
"""The findings that every plain OpenSpec plan gets, and that `plain-plan` stands for."""

LIFTED_BY_A_LINK = {
    "NonFormalizable",
    *(code for code, rating in RATINGS.items() if rating.check in (3, 4, 5)),
}


def rate(findings: Iterable[Finding], settings: Settings) -> Iterator[Finding]:
    """Give findings the severity that the project chose for their code, or else the profile's."""
    for finding in findings:
        severity = None if finding.hides_a_claim else settings.severity.get(finding.code)
        if not severity and settings.profile != "strict" and (rating := RATINGS.get(finding.code)):
            severity = rating.lax if settings.profile == "lax" else rating.moderate
        if severity != "off" or finding.verdict:
            yield replace(finding, severity=severity) if severity and severity != "off" else finding


def checks_passed(plan: Plan, findings: Iterable[Finding], settings: Settings) -> tuple[bool, ...]:
    """Say which of the checks that apply to a plan, and are not turned off, found nothing."""
    if plan.change.errors:
        return ()
    applicable = {
        rating.check
        for code, rating in RATINGS.items()
        if rating.check and settings.severity.get(code) != "off"
    }
    if plan.change.standing:
        applicable &= {RATINGS["incomplete-scenario"].check}
    elif plan.change.skip_specs or is_draft(plan.change, settings):
        applicable &= {RATINGS["missing-task-id"].check}
    failed = {RATINGS[each.code].check for each in findings if each.code in RATINGS}
    return tuple(check not in failed for check in sorted(applicable))
