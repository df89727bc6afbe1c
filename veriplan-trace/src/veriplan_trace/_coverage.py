"""`veriplan coverage`: the matrix, as data and as text. `coverage.schema.json` has its JSON."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from veriplan import (
    VERDICTS,
    Finding,
    Link,
    Location,
    Report,
    RequirementResult,
    Scenario,
    Style,
    link_data,
)
from veriplan.cli import stdout_style, write_output
from veriplan.reporting import MARKS, Page, aligned, columns, fit, write_findings
from veriplan.wording import counted, folded, labels
from veriplan_trace.proof import weigh
from veriplan_trace.scope import chosen_scope

SCHEMA_VERSION = 1

_Object = dict[str, Any]


@dataclass(frozen=True)
class Coverage:
    """How many of the requirements that promise something hold."""

    report: Report
    fail_under: float | None = None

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
        return [it for it in found if it.severity == "blocker" or it.unread or it in about_tests]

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
            "fail_under": self.fail_under,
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


_WIDEST_CLAIM = 48
_WIDEST_COLUMN = 96
_NO_MARK = " "


def coverage_text(coverage: Coverage, style: Style) -> str:
    page = Page(style)
    for change in coverage.report.changes:
        if change.requirements:
            title = "Standing specs" if change.plan.change.standing else f"Change: {change.name}"
            page.line("", title, tone="bold")
            _write_table(page, change.requirements)
            page.gap()
    if coverage.skipped:
        _write_skipped(page, coverage.skipped)
    write_findings(page, coverage.findings, most=None)
    page.gap()
    if coverage.total:
        share = f"{coverage.counts['holds']:,} of {counted(coverage.total, 'requirement')}"
        page.line("Coverage: ", f"{coverage.percent:g}% ({share})", tone="bold")
        page.line("  ", " | ".join(f"{key}: {count:,}" for key, count in coverage.counts.items()))
        if caveats := coverage.report.caveats:
            page.line("  ", "; ".join(caveats))
    else:
        page.line("Coverage: ", "there is no SHALL requirement to cover", tone="bold")
    if coverage.short:
        page.line("✗ ", f"That is below --fail-under {coverage.fail_under or 0:g}.")
    return str(page)


def _write_table(page: Page, results: Sequence[RequirementResult]) -> None:
    lines = [(_NO_MARK, "Requirement", "Tasks", "Verdict", "Evidence")]
    lines += (line for result in results for line in _lines(row_of(result)))
    texts = aligned([cells for _, *cells in lines], _WIDEST_COLUMN)
    for (mark, *_), text in zip(lines, texts, strict=True):
        page.line(f"{mark} ", text)


def _lines(row: Mapping[str, Any]) -> Iterator[tuple[str, str, str, str, str]]:
    verdict = row["verdict"]
    evidence = " and ".join(row["evidence"]) or ("no evidence" if verdict else "not counted")
    if row["reason"] and verdict != "holds":
        evidence += f": {row['reason']}"
    mark = MARKS[verdict] if verdict else "-"
    yield mark, row["id"], labels(row["tasks"]), verdict or "", evidence
    for test in row["tests"]:
        if not test["scenario"]:
            yield _NO_MARK, "", "", "", _test_line(test)
    for scenario in row["scenarios"]:
        tests = list(map(_test_line, scenario["tests"]))
        first, *others = tests or ["no test of its own"]
        title = f"  Scenario: {scenario['title']}"
        yield _NO_MARK, title, "", scenario["verdict"] if tests else "", first
        yield from ((_NO_MARK, "", "", "", test) for test in others)


def _test_line(test: Mapping[str, Any]) -> str:
    note = ""
    if test["outcome"] == "passed" and not test["checked"]:
        unchecked = "no check" if test["checked"] is False else ""
        note = f"smoke: {test['smoke']}" if test["smoke"] else unchecked
    return f"{test['outcome']}: {test['name']}" + (f" ({note})" if note else "")


def _write_skipped(page: Page, claims: Sequence[Mapping[str, Any]]) -> None:
    page.line("", f"Skipped claims: {len(claims):,}", tone="bold")
    rows = [(_shortened(claim["text"]), claim["reason"]) for claim in claims]
    header, *texts = aligned([("Claim", "Reason"), *rows])
    page.line(f"{_NO_MARK} ", header)
    for claim, text in zip(claims, texts, strict=True):
        page.line(f"{MARKS[claim['verdict']]} ", text, f"{claim['file']}:{claim['line']}")
    page.gap()


def _shortened(text: str) -> str:
    words = " ".join(text.split())
    return words if columns(words) <= _WIDEST_CLAIM else f"{fit(words, _WIDEST_CLAIM - 3)}..."


def run(args: Namespace) -> int:
    coverage = Coverage(chosen_scope(args).report(args.junit), args.fail_under)
    suffix = args.output.suffix.lower() if args.output else ""
    if args.format == "json" or (args.format is None and suffix == ".json"):
        text = json.dumps(coverage.as_data()) + "\n"
    else:
        style = Style(verbose=True) if args.output else stdout_style(verbose=True)
        text = coverage_text(coverage, style)
    write_output(text, args.output)
    return coverage.exit_code
