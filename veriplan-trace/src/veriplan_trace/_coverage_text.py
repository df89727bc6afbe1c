"""The coverage matrix as text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from veriplan._data.names import counted, labels
from veriplan._data.report import RequirementResult, Style
from veriplan._report.claims import MARKS, write_findings
from veriplan._report.terminal import Page, aligned, columns, fit
from veriplan_trace._coverage import Coverage, row_of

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
    else:
        page.line("Coverage: ", "there is no SHALL requirement to cover", tone="bold")
    if coverage.short:
        page.line("✗ ", f"That is below --fail-under {float(coverage.fail_under or 0):g}.")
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
            yield _NO_MARK, "", "", "", f"{test['outcome']}: {test['name']}"
    for scenario in row["scenarios"]:
        tests = [f"{test['outcome']}: {test['name']}" for test in scenario["tests"]]
        first, *others = tests or ["no test of its own"]
        title = f"  Scenario: {scenario['title']}"
        yield _NO_MARK, title, "", scenario["verdict"] if tests else "", first
        yield from ((_NO_MARK, "", "", "", test) for test in others)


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
