"""Each requirement with its evidence, and the gates on that. `coverage.schema.json` has it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from veriplan import (
    VERDICTS,
    ChangeReport,
    Finding,
    Link,
    Location,
    Report,
    RequirementResult,
    Scenario,
    link_data,
)
from veriplan.wording import counted, folded
from veriplan_trace.coverage.ratchet import Movement, Ratchet
from veriplan_trace.proof import weigh
from veriplan_trace.strength import rests_on_tests
from veriplan_trace.tally import StrengthOf, Tally, strength_reader, tally_of

SCHEMA_VERSION = 1

_Object = dict[str, Any]


@dataclass(frozen=True)
class Coverage:
    """How many of the requirements that promise something hold."""

    report: Report
    fail_under: float | None = None
    require_challenged: bool = False
    ratchet: Ratchet | None = None

    @cached_property
    def _strength(self) -> StrengthOf:
        return strength_reader()

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        return tally_of(self.report.changes, self._strength)

    @cached_property
    def movement(self) -> Movement | None:
        return self.ratchet.movement(self.report) if self.ratchet else None

    def row(self, change: ChangeReport, result: RequirementResult) -> _Object:
        strength = self._strength(change, result)
        name = None if change.plan.change.standing else change.name
        return {"change": name, **row_of(result), "strength": strength and strength.grade}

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
        least = Fraction(str(self.fail_under or 0))  # As typed, without a float's rounding.
        return Fraction(100 * self.counts["holds"], self.total or 1) < least

    @cached_property
    def findings(self) -> list[Finding]:
        """What makes the matrix doubtful. Advice on the plan is left to `check`."""
        found = dict.fromkeys(self.report.findings)
        about_tests = {it for it in found if "-link" in it.code or it.evidence == "tested"}
        blockers = {
            it for it in found if it.severity == "blocker" and not (it.rule and it.rule.advice)
        }
        kept = (it for it in found if it.unread or it in blockers or it in about_tests)
        return [each for each in kept if not (self.ratchet and self.ratchet.knows(each))]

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
    def blocked(self) -> bool:
        claims = (each for result in self.report.requirements for each in result.claims)
        withheld = any(
            each.rests_on in self.findings
            for each in claims
            if each.rests_on and each.claim.binding
        )
        return withheld or any(each.severity == "blocker" for each in self.findings)

    @cached_property
    def complaints(self) -> list[str]:
        """Say which of the gates that were asked for fail."""
        found = [f"That is below --fail-under {self.fail_under or 0:g}."] * self.short
        if self.movement and self.movement.fails:
            found.append("That is a step back from the baseline. Link tests with `veriplan link`.")
        owed = sum(map(rests_on_tests, self.report.requirements)) - self.tallies[""]["challenged"]
        if self.require_challenged and owed:
            found.append(
                f"{counted(owed, 'requirement')} not challenged. Run `veriplan challenge`."
            )
        return found

    @property
    def exit_code(self) -> int:
        return 2 if self.blocked else int(bool(self.complaints))

    def as_data(self) -> _Object:
        return {
            "schema_version": SCHEMA_VERSION,
            "percent": self.percent,
            "covered": self.counts["holds"],
            "total": self.total,
            "verdicts": self.counts,
            "fail_under": self.fail_under,
            "exit_code": self.exit_code,
            "requirements": [
                self.row(change, result)
                for change in self.report.changes
                for result in change.requirements
            ],
            "capabilities": [
                {"name": name, **it.as_data()} for name, it in self.tallies.items() if name
            ],
            "baseline": self.movement
            and {key: [it.id for it in own] for key, own in self.movement._asdict().items()},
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
    found = {(link.test, link.scenario or "", link.outcome): link for link in links}
    return [link_data(found[key]) for key in sorted(found)]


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
    title = folded(scenario.title)
    own = [it for it in links if title in map(folded, (it.scenario or "", *it.covers))]
    return {
        "title": scenario.title,
        "line": scenario.location.line,
        "verdict": weigh(own).verdict,
        "tests": _tests(own),
    }
