"""Coverage as text: a sum for each capability, then each requirement."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from veriplan import Style
from veriplan.reporting import MARKS, Page, aligned, columns, fit, write_findings
from veriplan.wording import counted, labels
from veriplan_trace.coverage.matrix import Coverage

_MOST_LISTED = 40
"""A project with more requirements lists only those that are violated or unchecked."""
_WIDEST_CLAIM = 48
_WIDEST_COLUMN = 96
_NO_MARK = " "


def coverage_text(coverage: Coverage, style: Style, *, whole: bool) -> str:
    page = Page(style)
    whole = whole or len(coverage.report.requirements) <= _MOST_LISTED
    _write_capabilities(page, coverage)
    for change in coverage.report.changes:
        shown = (
            it for it in change.requirements if whole or it.verdict in ("violated", "unchecked")
        )
        if rows := [coverage.row(change, each) for each in shown]:
            title = "Standing specs" if change.plan.change.standing else f"Change: {change.name}"
            page.line("", title, tone="bold")
            _write_table(page, rows)
            page.gap()
    if not whole:
        page.line("Name a capability or a change, or add -v, to see each requirement.")
    elif coverage.skipped:
        _write_skipped(page, coverage.skipped)
    write_findings(page, coverage.findings, most=None)
    page.gap()
    if coverage.total:
        share = f"{coverage.counts['holds']:,} of {counted(coverage.total, 'requirement')}"
        figure = f"{coverage.percent:g}% ({share})"
        page.line("Coverage: ", figure, coverage.report.tally.partition(", of")[0], "bold")
        page.line("  ", " | ".join(f"{key}: {count:,}" for key, count in coverage.counts.items()))
        if caveats := coverage.report.caveats:
            page.line("  ", "; ".join(caveats))
    else:
        page.line("Coverage: ", "there is no SHALL requirement to cover", tone="bold")
    _write_movement(page, coverage)
    for complaint in coverage.complaints:
        page.line("✗ ", complaint)
    return str(page)


def _write_capabilities(page: Page, coverage: Coverage) -> None:
    tallies = {name: each for name, each in coverage.tallies.items() if name}
    levels = [level for level, count in coverage.tallies[""].as_data().items() if count][1:]
    levels = [each for each in levels if each != "with_evidence"]
    rows = [
        (name, each.share, *(f"{each.as_data()[level] or '-'}" for level in levels))
        for name, each in tallies.items()
    ]
    for line in (
        aligned([("Capability", "Evidence", *map(str.title, levels)), *rows]) if rows[1:] else ()
    ):
        page.line("  ", line)
    page.gap()


def _write_movement(page: Page, coverage: Coverage) -> None:
    if not (movement := coverage.movement):
        return
    for title, results in movement.parts.items():
        if results:
            page.line("", f"{title}: {len(results):,}", tone="bold")
        for each in results if results is not movement.gained else ():
            reason = next(
                (it.reason for it in each.claims if it.reason and it.verdict != "holds"), ""
            )
            page.line(
                "✗ ",
                f"{each.id}: {reason}" if each.tests else each.id,
                str(each.requirement.location),
            )
    if movement.gained and not movement.fails:
        page.line("Write the baseline again, to keep what was gained.")


def _write_table(page: Page, rows: Sequence[Mapping[str, Any]]) -> None:
    lines = [(_NO_MARK, "Requirement", "Tasks", "Verdict", "Evidence")]
    lines += (line for row in rows for line in _lines(row))
    texts = aligned([cells for _, *cells in lines], _WIDEST_COLUMN)
    for (mark, *_), text in zip(lines, texts, strict=True):
        page.line(f"{mark} ", text)


def _lines(row: Mapping[str, Any]) -> Iterator[tuple[str, str, str, str, str]]:
    verdict = row["verdict"]
    evidence = " and ".join(row["evidence"]) or ("no evidence" if verdict else "not counted")
    if row["reason"] and verdict != "holds":
        evidence += f": {row['reason']}"
    if row["strength"]:
        evidence += f", {row['strength']}"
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
