"""The coverage matrix. `coverage.schema.json` describes its JSON."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from veriplan._data.claim import VERDICTS
from veriplan._data.finding import Finding
from veriplan._data.likeness import folded
from veriplan._data.links import Link, weigh
from veriplan._data.report import Report, RequirementResult
from veriplan._data.requirements import Scenario
from veriplan._data.source import Location

SCHEMA_VERSION = 1

_Object = dict[str, Any]


@dataclass(frozen=True)
class Coverage:
    """How many of the requirements that promise something hold."""

    report: Report
    fail_under: Fraction | None = None

    @cached_property
    def counts(self) -> dict[str, int]:
        verdicts = [result.verdict for result in self.report.requirements]
        return {verdict: verdicts.count(verdict) for verdict in VERDICTS}

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def percent(self) -> float | None:
        """Rounded down, so that 100 means all."""
        return self.counts["holds"] * 1000 // self.total / 10 if self.total else None

    @property
    def short(self) -> bool:
        return Fraction(100 * self.counts["holds"], self.total or 1) < (self.fail_under or 0)

    @cached_property
    def findings(self) -> list[Finding]:
        """What makes the matrix doubtful. Advice on the plan is left to `check`."""
        found = dict.fromkeys(self.report.findings)
        return [it for it in found if it.severity == "blocker" or it.unread or "-link" in it.code]

    @cached_property
    def skipped(self) -> list[_Object]:
        """Every claim that neither a checker nor a test has decided, with the reason."""
        return [
            {"change": None if change.plan.change.standing else change.name, **claim}
            for change in self.report.changes
            for result in change.requirements
            for claim in _skipped(result)
        ]

    @property
    def exit_code(self) -> int:
        claims = (each for result in self.report.requirements for each in result.claims)
        withheld = any(each.rests_on and each.claim.binding for each in claims)
        blocked = any(each.severity == "blocker" for each in self.findings)
        return 2 if blocked or withheld else int(self.short)

    def as_data(self) -> _Object:
        return {
            "schema_version": SCHEMA_VERSION,
            "percent": self.percent,
            "covered": self.counts["holds"],
            "total": self.total,
            "verdicts": self.counts,
            "fail_under": None if self.fail_under is None else float(self.fail_under),
            "exit_code": self.exit_code,
            "requirements": [
                {"change": None if change.plan.change.standing else change.name, **row_of(result)}
                for change in self.report.changes
                for result in change.requirements
            ],
            "skipped": self.skipped,
            "findings": list(map(_finding, self.findings)),
        }


def _finding(finding: Finding) -> _Object:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "file": finding.location and finding.location.file,
        "line": finding.location and finding.location.line,
        "message": finding.message,
        "fix": finding.fix,
    }


def _tests(links: Iterable[Link]) -> list[_Object]:
    found = sorted({(link.test, link.scenario or "", link.outcome) for link in links})
    return [{"name": name, "scenario": part or None, "outcome": fate} for name, part, fate in found]


def row_of(result: RequirementResult) -> _Object:
    """Give one requirement's row of the matrix."""
    requirement, verdict = result.requirement, result.verdict
    deciding = [each for each in result.claims if each.claim.binding and each.verdict == verdict]
    reason = next((each.reason for each in deciding if each.reason), None)
    if verdict is None:
        history = any(each.claim.category == "history" for each in result.claims)
        reason = "history: its tasks belong to a finished plan" if history else "it has no SHALL"
    elif verdict == "needs-test" and not result.tests:
        reason = weigh(()).reason
    proven = verdict in ("holds", "violated")
    return {
        "id": result.id,
        "file": requirement.location.file,
        "line": requirement.location.line,
        "tasks": list(dict.fromkeys(task for each in result.claims for task in each.claim.tasks)),
        "verdict": verdict,
        "evidence": sorted({each.evidence for each in deciding if proven}),
        "reason": reason,
        "tests": _tests(result.tests),
        "scenarios": [_scenario(each, result.tests) for each in requirement.scenarios],
    }


def _skipped(result: RequirementResult) -> Iterator[_Object]:
    def row(text: str, place: Location, verdict: str, reason: str | None) -> _Object:
        untested = verdict == "needs-test" and not result.tests
        return {
            "requirement": result.id,
            "text": text,
            "file": place.file,
            "line": place.line,
            "verdict": verdict,
            "reason": weigh(()).reason if untested else reason or "no checker decided it",
        }

    for each in result.claims:
        if each.verdict in ("unchecked", "needs-test"):
            yield row(each.claim.text, each.claim.location, each.verdict, each.reason)
    if not result.claims and result.verdict:
        yield row(result.title, result.requirement.location, result.verdict, None)


def _scenario(scenario: Scenario, links: Sequence[Link]) -> _Object:
    own = [
        link for link in links if link.scenario and folded(link.scenario) == folded(scenario.title)
    ]
    return {
        "title": scenario.title,
        "line": scenario.location.line,
        "verdict": weigh(own).verdict,
        "tests": _tests(own),
    }
