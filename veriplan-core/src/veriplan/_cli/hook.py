"""Pre-commit mode: its short report, and whether the commit may go ahead."""

from __future__ import annotations

from veriplan._cli.staged import half_staged
from veriplan._cli.streams import complain
from veriplan._data.names import listing
from veriplan._data.report import Report, Style
from veriplan._engine.api import render
from veriplan._engine.plugins import Plugins
from veriplan._report.scope import by_project, headline
from veriplan._report.terminal import TONES, Page
from veriplan._report.text import write_project_name


def short_text(report: Report, style: Style, plugins: Plugins) -> str:
    """Give a line for each change that is in order, and the usual report for the others."""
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
            parts.append(render(Report(faulty), "text", style, plugins))
    return "".join(parts)


def hook_code(report: Report) -> int:
    """A commit is stopped by a fault in the plan, not by a checker that is missing or gave up."""
    if any(each.blocked or each.violated or each.lacks_tests for each in report.changes):
        return 1
    if unstaged := half_staged(report.changes):
        complain(
            f"what was checked is not what is being committed: see {listing(unstaged)}",
            "Stage the edits with `git add`, or set them aside with `git stash --keep-index`.",
        )
        return 1
    if report.exit_code:
        complain("warning: not every claim was checked as asked, but the commit may go ahead")
    return 0
