"""The hook's short report, and whether the commit may go ahead."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from veriplan import ChangeReport, ClaimResult, Finding, Report, Style, headline, render
from veriplan.cli import complain
from veriplan.wording import TONES, Page, by_project, write_project_name


def hook_text(report: Report, style: Style, args: Namespace) -> str | None:
    """Give a line for each change that is in order, and the usual report for the others."""
    if args.verbose or not (report.changes or args.touched == []):
        return None
    parts = []
    for name, changes in by_project(report).items():
        page = Page(style)
        write_project_name(page, name)
        for change in (each for each in changes if not each.exit_code):
            mark, words = headline(change)
            page.line(f"Plan: {change.name} — ", f"{mark} {words}", tone=TONES.get(mark, "bold"))
        faulty = tuple(each for each in changes if each.exit_code)
        if name or len(faulty) < len(changes):
            parts.append(str(page))
        if faulty:
            parts.append(render(Report(faulty), "text", style, args.plugins))
    return "".join(parts)


def hook_code(report: Report) -> int:
    """Stop a commit for whatever fails a check, but for a missing checker or a spent budget."""
    if any(_without_excused(each).exit_code for each in report.changes):
        return 1
    if report.exit_code:
        complain("warning: not every claim was checked as asked, but the commit may go ahead")
    return 0


def _without_excused(change: ChangeReport) -> ChangeReport:
    requirements = tuple(
        replace(item, claims=tuple(each for each in item.claims if not _excused(each)))
        for item in change.requirements
    )
    findings = tuple(it for it in change.findings if it.severity == "blocker" or not _excused(it))
    return replace(change, requirements=requirements, findings=findings, checker_missing=False)


def _excused(result: ClaimResult | Finding) -> bool:
    return result.verdict == "unchecked" and result.doubt in ("over-budget", "no-checker")
