"""`veriplan challenge`: finding each requirement's strength, and reporting it."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from veriplan import InputError, Report, RequirementResult, Style, save_links
from veriplan.cli import progress, stdout_style, write_output
from veriplan.reporting import Page, write_findings
from veriplan.wording import counted
from veriplan_trace._age.code import Code
from veriplan_trace.challenge._stryker import StrykerReport
from veriplan_trace.challenge.python import Challenger
from veriplan_trace.links import project_links
from veriplan_trace.proof import weigh
from veriplan_trace.scope import Scope, chosen_scope
from veriplan_trace.signals import signals_unwind
from veriplan_trace.strength import GRADES, Strength, Strengths, rests_on_tests

SCHEMA_VERSION = 1
_MARKS = {"challenged": "✓", "survived": "✗", "unknown": "?"}
_SHOWN_SURVIVORS = 3

Graded = list[tuple[RequirementResult, Strength]]


class Challenge(NamedTuple):
    report: Report
    graded: Graded
    """The requirements that only tests can decide."""

    @property
    def exit_code(self) -> int:
        blocked = any(
            each.code in ("unknown-link", "unreadable-input") for each in self.report.findings
        )
        failed = any(link.failed for result, _ in self.graded for link in result.tests)
        if blocked or failed or not any(result.tests for result, _ in self.graded):
            return 2
        return int(any(strength.grade == "survived" for _, strength in self.graded))


@signals_unwind()
def challenge(scope: Scope, *, thorough: bool = False, keep: bool = True) -> Challenge:
    """Run the linked pytest tests in a copy, put faults into what they run, and `keep` that."""
    project, total = scope.project, 0

    def status() -> str:
        return f"Challenging [{challenger.done}/{total}]" if total else "Running the linked tests"

    with Challenger(project, thorough=thorough) as challenger, progress(status):
        links = challenger.run_linked({each.id for each in scope.requirements()})
        report = scope.report(links=links)
        wanted = [each for each in report.requirements if each.tests and rests_on_tests(each)]
        tested = [each for each in wanted if _weighed(each) is None]
        total = len(tested)
        found = dict(zip(map(id, tested), challenger.strengths(tested), strict=True))
    graded = [
        (each, found.get(id(each)) or Strength("unknown", _weighed(each) or ""))
        for each in report.requirements
        if rests_on_tests(each)
    ]
    if not keep:
        return Challenge(report, graded)
    # A test may fail only because it ran in a copy, and a part must not displace a whole run.
    with suppress(InputError):
        if tested and not any(each.failed for each in links):
            if scope.whole or not any(
                it.outcome == "passed" for it in project.tests.tracer.read([])
            ):
                save_links(project, links)
    Strengths(project.root).save([it for it in graded if id(it[0]) in found], challenger.digest)
    return Challenge(report, graded)


def _weighed(result: RequirementResult) -> str | None:
    """Say why its tests have not earned a pass, if so."""
    verdict, reason = weigh(result.tests, [each.title for each in result.requirement.scenarios])
    return None if verdict == "holds" else reason


def from_report(scope: Scope, path: Path, junit: Sequence[Path]) -> Challenge:
    stryker = StrykerReport(path, project_links(scope.project).suite)
    report = scope.report(junit)
    graded = [
        (
            each,
            stryker.strength(each)
            if each.tests and each.verdict != "violated"
            else Strength("unknown", _weighed(each) or ""),
        )
        for each in report.requirements
        if rests_on_tests(each)
    ]
    root = scope.project.root
    Strengths(root).save([each for each in graded if each[0].tests], Code(root).digest)
    return Challenge(report, graded)


def run(args: Namespace) -> int:
    if args.junit and not args.report:
        raise InputError("--junit goes with --report", "For pytest, leave it out.")
    scope = chosen_scope(args)
    if args.report:
        found = from_report(scope, args.report, args.junit)
    else:
        found = challenge(scope, thorough=args.thorough)
    if args.format == "json":
        text = json.dumps(_data(found)) + "\n"
    else:
        style = Style(args.thorough) if args.output else stdout_style(verbose=args.thorough)
        text = _text(found, style)
    write_output(text, args.output)
    return found.exit_code


def _data(found: Challenge) -> dict[str, Any]:
    rows = [
        {
            "id": result.id,
            "file": result.requirement.location.file,
            "verdict": result.verdict,
            "strength": strength.grade,
            "reason": strength.reason,
            "survivors": [
                {"file": it.file, "line": it.line, "diff": it.diff} for it in strength.survivors
            ],
            "hints": [each._asdict() for each in strength.hints],
        }
        for result, strength in found.graded
    ]
    return {"schema_version": SCHEMA_VERSION, "exit_code": found.exit_code, "requirements": rows}


def _text(found: Challenge, style: Style) -> str:
    page = Page(style)
    linked = [each for each in found.graded if each[0].tests]
    for result, strength in sorted(linked, key=lambda each: each[1].grade != "challenged"):
        page.line(f"{_MARKS[strength.grade]} ", f"{result.id}: {strength.grade}; {strength.reason}")
        if strength.grade == "survived" or style.verbose:
            _write_survivors(page, strength)
    page.gap()
    write_findings(
        page,
        [
            it
            for it in dict.fromkeys(found.report.findings)
            if "-link" in it.code or it.code == "unreadable-input"
        ],
        3,
    )
    page.gap()
    grades = [strength.grade for _, strength in linked]
    tally = " | ".join(f"{grade}: {grades.count(grade):,}" for grade in GRADES)
    page.line(f"{counted(len(linked), 'linked requirement')}: ", tally, tone="bold")
    if unlinked := len(found.graded) - len(linked):
        page.line(f"{unlinked:,} with no linked test; `veriplan link` finds likely ones.")
    return str(page)


def _write_survivors(page: Page, strength: Strength) -> None:
    for edit in strength.survivors[: None if page.style.verbose else _SHOWN_SURVIVORS]:
        page.line("  Survived: ", f"{edit.file}:{edit.line}")
        for line in edit.diff.expandtabs(4).split("\n")[:12]:
            page.line("    ", line, tone="red" if line.startswith("-") else "green")
    for hint in strength.hints:
        page.line("  Never run: ", hint.text, f"{hint.file}:{hint.line}")
    page.gap()
