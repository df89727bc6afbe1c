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
from veriplan._data.names import counted, labels
from veriplan._data.report import Report, RequirementResult, Style
from veriplan._data.requirements import Scenario
from veriplan._data.source import Location
from veriplan._report.claims import write_findings
from veriplan._report.terminal import Page, columns, fit

SCHEMA_VERSION = 1

_MARKS = {"holds": "✓ ", "violated": "✗ ", "unchecked": "~ ", "needs-test": "? ", None: "- "}
_WIDEST = 48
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
        return [each for each in found if each.severity == "blocker" or each.code.endswith("-link")]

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
        return 2 if any(each.severity == "blocker" for each in self.findings) else int(self.short)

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
                {"change": None if change.plan.change.standing else change.name, **_row(result)}
                for change in self.report.changes
                for result in change.requirements
            ],
            "skipped": self.skipped,
            "findings": list(map(_finding, self.findings)),
        }

    def as_text(self, style: Style) -> str:
        page = Page(style)
        for change in self.report.changes:
            if change.requirements:
                title = (
                    "Standing specs" if change.plan.change.standing else f"Change: {change.name}"
                )
                page.line("", title, tone="bold")
                _write_table(page, map(_row, change.requirements))
                page.gap()
        _write_skipped(page, self.skipped)
        write_findings(page, self.findings, most=None)
        page.gap()
        if self.total:
            share = f"{self.counts['holds']:,} of {counted(self.total, 'requirement')}"
            page.line("Coverage: ", f"{self.percent:g}% ({share})", tone="bold")
            page.line("  ", " | ".join(f"{key}: {count:,}" for key, count in self.counts.items()))
        else:
            page.line("Coverage: ", "there is no SHALL requirement to cover", tone="bold")
        if self.short:
            page.line("✗ ", f"That is below --fail-under {float(self.fail_under or 0):g}.")
        return str(page)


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


def _row(result: RequirementResult) -> _Object:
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


def _cells(row: _Object) -> Iterable[tuple[str, str, str, str, str]]:
    kinds = " and ".join(row["evidence"])
    evidence = f"{kinds or ('no evidence' if row['verdict'] else 'not counted')}"
    if row["reason"] and row["verdict"] != "holds":
        evidence += f": {row['reason']}"
    yield _MARKS[row["verdict"]], row["id"], labels(row["tasks"]), row["verdict"] or "", evidence
    for test in row["tests"]:
        if not test["scenario"]:
            yield "  ", "", "", "", f"{test['outcome']}: {test['name']}"
    for scenario in row["scenarios"]:
        tests = [f"{test['outcome']}: {test['name']}" for test in scenario["tests"]]
        verdict = scenario["verdict"] if tests else ""
        first, *others = tests or ["no test of its own"]
        yield "  ", f"  Scenario: {scenario['title']}", "", verdict, first
        yield from (("  ", "", "", "", test) for test in others)


def _write_table(page: Page, rows: Iterable[_Object]) -> None:
    lines = [("  ", "Requirement", "Tasks", "Verdict", "Evidence")]
    lines += (line for row in rows for line in _cells(row))
    widths = [min(2 * _WIDEST, max(len(line[column]) for line in lines)) for column in (1, 2, 3)]
    for mark, *cells, last in lines:
        page.line(mark, "  ".join((*map(str.ljust, cells, widths), last)))


def _write_skipped(page: Page, claims: Sequence[_Object]) -> None:
    if not claims:
        return
    page.line("", f"Skipped claims: {len(claims):,}", tone="bold")
    lines = [("  ", "Claim", "Reason", "")]
    for claim in claims:
        words = " ".join(claim["text"].split())
        words = words if columns(words) <= _WIDEST else f"{fit(words, _WIDEST - 3)}..."
        place = f"{claim['file']}:{claim['line']}"
        lines.append((_MARKS[claim["verdict"]], words, claim["reason"], place))
    width = max(columns(line[1]) for line in lines)
    for mark, words, reason, place in lines:
        page.line(mark, f"{words}{' ' * (width - columns(words))}  {reason}", place)
    page.gap()
