"""`veriplan status`: the first screen. It runs no code, and ends with one next command."""

from __future__ import annotations

import json
import shlex
from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from veriplan import Finding, InputError, Style, render
from veriplan.cli import stdout_style, write_output
from veriplan.layout import find_root, layouts, layouts_of
from veriplan.reporting import Page, aligned, columns, fit, printable
from veriplan.wording import counted, listing
from veriplan_trace.coverage.pull_request import evidence_blocks, headline
from veriplan_trace.coverage.ratchet import Ratchet
from veriplan_trace.markdown import literal, table
from veriplan_trace.redaction import Redactor
from veriplan_trace.scope import Scope, chosen_format, chosen_scope
from veriplan_trace.settings import runner_of
from veriplan_trace.status.changes import ChangeStatus, statuses
from veriplan_trace.tally import strength_reader, tally_of

SCHEMA_VERSION = 1
_MOST_ROWS, _MOST_REASONS, _MOST_CAPABILITIES = 15, 10, 3
"""With these, and no line wrapped, the text fits 40 lines."""
_WIDTH = 160
_LONGEST_NAME = 48
_STANDING = "standing specs"
_HIDDEN = "hidden-requirement"
_HEAD = ("Change", "Tasks", "Broken", "Archive", "Overlaps", "Evidence")


class Status:
    def __init__(self, scope: Scope, args: Namespace) -> None:
        self._scope, self.notes = scope, list[str]()
        try:
            self.report = scope.report(args.junit)
        except InputError as error:
            if args.junit:
                raise
            self.report = scope.report(links=())
            self.notes.append(f"The last test results cannot be read: {error.message}.")
        strength = strength_reader()
        self.changes = statuses(self.report, strength)
        self._standing = [each for each in self.report.changes if each.plan.change.standing]
        self.standing = tally_of(self._standing, strength)
        self.all = tally_of(self.report.changes, strength)
        root = scope.project.root
        if others := [it.name for it in layouts() if it.holds(root) and it not in layouts_of(root)]:
            self.notes.append(
                f"There are {listing(others)} plans too. To check them, put "
                f"`layouts: [{', '.join(others)}]` in {scope.project.settings.file}."
            )

    @cached_property
    def remarks(self) -> list[tuple[str, Sequence[Finding]]]:
        """The findings to act on, by change. One that several changes share is said once."""
        own = [(each.report.name, [*each.reasons, *each.faults]) for each in self.changes]
        said = {it.location for _, findings in own for it in findings}
        standing = (it for each in self._standing for it in each.findings)
        shown = (
            it
            for it in standing
            if it.fails or "-link" in it.code or (it.code == _HIDDEN and it.location not in said)
        )
        own.append((_STANDING, list(shown)))
        first = {finding: name for name, findings in reversed(own) for finding in findings}
        found = ((name, [it for it in findings if first[it] == name]) for name, findings in own)
        return [(name, findings) for name, findings in found if findings]

    @property
    def next(self) -> tuple[str, str]:
        """Give one command that works from the working directory, and what it is for."""
        command, purpose = self._step()
        root, here = self._scope.project.root, Path.cwd()
        if find_root(here) != root:
            way = root.relative_to(here) if here in root.parents else root
            command = f"cd {shlex.quote(way.as_posix())} && {command}"
        return command, purpose

    def _step(self) -> tuple[str, str]:
        tally, whole = self.all[""], self._scope.whole
        for each in self.changes:
            if each.broken or each.report.undecided:
                return f"veriplan check {shlex.quote(each.report.name)}", "to see the claims"
        if tally["violated"]:
            return "veriplan coverage", "to see the tests that failed"
        if whole and (names := [it.report.name for it in self.changes if it.reasons or it.faults]):
            return f"veriplan status {shlex.quote(names[0])}", "for each reason, and its fix"
        for spec in self._standing if whole else ():
            if any(it.fails or it.code == _HIDDEN for it in spec.findings):
                return f"veriplan status {spec.plan.change.folder}", "for each fault, and its fix"
        tests = [it for each in self.report.requirements for it in each.tests if it.source]
        in_python = all(it.source and it.source.file.endswith(".py") for it in tests)
        if any(each.outcome in ("stale", "not-run") for each in tests):
            command = runner_of(self._scope.project.settings).command
            if in_python or command:
                return "pytest --veriplan" if in_python else command, "to run the linked tests"
            return "veriplan status --junit FILE", "with the results of the linked tests"
        if tally["nothing"]:
            return "veriplan link", "to find the tests that you already have"
        if tally["linked"]:
            return "veriplan coverage -v", "to see why some links have earned no pass"
        if tally["tested"] and in_python:
            return "veriplan challenge", "to see whether the tests would notice a fault"
        project = self._scope.project
        if tally["decided"] < tally.total() and not (project.root / project.settings.file).exists():
            return "veriplan init --adopt", "so that `veriplan check` accepts tested requirements"
        return "veriplan check", "as the gate for commits and CI"


def _cells(change: ChangeStatus) -> tuple[str, ...]:
    return (
        change.report.name,
        f"{change.tasks_done:,}/{change.tasks:,}" if change.tasks else "none",
        f"{change.broken or '-'}",
        change.archive or "-",
        f"{len(change.overlaps) or '-'}",
        change.tally.share if change.tally.total() else "-",
    )


def _mark(change: ChangeStatus) -> str:
    return "✗" if any(change.urgency[1:3]) else "!" if change.needs_attention else " "


def _cut(text: str, room: int) -> str:
    text = printable(text)
    return text if columns(text) <= room else fit(text, max(room - 1, 1)) + "…"


def _text(status: Status, style: Style, *, brief: bool) -> str:
    """A whole project is shown in brief. A named part of it gets each reason, with its fix."""
    page, width = Page(style), style.width or _WIDTH

    def line(lead: str, text: str, tone: str | None = None) -> None:
        page.line(lead, _cut(text, width - columns(lead)) if brief else text, tone=tone)

    changes, shown = status.changes, status.changes[: _MOST_ROWS if brief else None]
    attention = sum(each.needs_attention for each in changes)
    need = f"; {attention:,} need{'s' * (attention == 1)} attention" * bool(attention)
    line("", f"{counted(len(changes), 'active change')}{need}", "bold")
    rows = [
        (_cut(name, min(_LONGEST_NAME, max(width - 50, 12))), *rest)
        for name, *rest in map(_cells, shown)
    ]
    for mark, row in zip(
        (" ", *map(_mark, shown)), aligned([_HEAD, *rows]) if rows else (), strict=False
    ):
        line(f"{mark} ", row)
    if changes[len(shown) :]:
        line("  ", f"and {len(changes) - len(shown):,} more; -v shows all")
    page.gap()
    remarks = status.remarks[: _MOST_REASONS if brief else None]
    for name, (first, *more) in remarks if brief else ():
        place = f"{first.location}: " if name == _STANDING and first.location else ""
        line("", f"{name}: {f'(1 of {len(more) + 1}) ' * bool(more)}{place}{first.message}")
    for finding in () if brief else (it for _, findings in remarks for it in findings):
        page.line("! ", finding.message, str(finding.location or ""))
        page.line("  ", finding.fix or "")
    for each in () if brief else (each for each in changes if each.overlaps):
        page.line("! ", f"{each.report.name} overlaps with {listing(each.overlaps)}")
    if rest := len(status.remarks) - len(remarks):
        line("", f"and findings in {rest:,} more")
    page.gap()
    title, tallies = (
        ("Standing specs", status.standing) if status.standing[""] else ("In all", status.all)
    )
    if tallies[""]:
        line("", f"{title}: {headline(tallies[''])}", "bold")
        line("  ", str(tallies[""]))
        weak = [
            f"{name} {it.share}"
            for name, it in tallies.items()
            if name and it.with_evidence < it.total()
        ]
        if len(tallies) > 2 and weak:
            line("  Weakest: ", ", ".join(weak[:_MOST_CAPABILITIES]))
    for note in status.notes:
        line("", note)
    page.gap()
    page.line("Next: ", *status.next, tone="bold")
    return str(page)


def _data(status: Status) -> dict[str, Any]:
    changes = [
        {
            "name": each.report.name,
            "tasks": each.tasks,
            "tasks_done": each.tasks_done,
            "claims_broken": each.broken,
            "archivable": each.archivable,
            "reasons": [f"{it.location}: {it.message}" for it in each.reasons],
            "findings": [f"{it.location}: {it.message}" for it in each.faults],
            "overlaps": each.overlaps,
            "requirements": each.tally.total(),
            "with_evidence": each.tally.with_evidence,
        }
        for each in status.changes
    ]
    capabilities = [{"name": name, **it.as_data()} for name, it in status.standing.items() if name]
    return {
        "schema_version": SCHEMA_VERSION,
        "changes": changes,
        "standing": {**status.standing[""].as_data(), "capabilities": capabilities},
        "notes": status.notes,
        "next": status.next[0],
    }


def _markdown(status: Status, ratchet: Ratchet | None) -> Iterator[str]:
    yield f"<!-- veriplan status -->\n## veriplan: {headline(status.all[''])}"
    if shown := status.changes[:_MOST_ROWS]:
        yield table(("", *_HEAD), ((_mark(it), *(c[:_WIDTH] for c in _cells(it))) for it in shown))
    if more := len(status.changes) - len(shown):
        yield f"And {counted(more, 'more change')}."
    if status.remarks:
        redact = Redactor(status.report.changes[0].plan.change)
        said = (f"{name}: {redact(own[0].message)}" for name, own in status.remarks[:_MOST_REASONS])
        yield "\n".join(f"- {literal(_cut(each, 2 * _WIDTH))}" for each in said)
    yield from evidence_blocks(
        status.report, status.all, ratchet and ratchet.movement(status.report)
    )


def run(args: Namespace) -> int:
    ratchet = Ratchet.read(args.baseline) if args.baseline else None
    args.plugins = args.plugins.without(["prose"])  # Advice on wording is not shown here.
    status = Status(scope := chosen_scope(args), args)
    match chosen_format(args):
        case "json":
            text = json.dumps(_data(status)) + "\n"
        case "html":
            moved = ratchet.movement(status.report).lines if ratchet else ()
            notes = f"{headline(status.all[''])}.", *moved, *status.notes
            text = render(status.report, "html", Style(args.verbose, notes=notes), args.plugins)
        case "markdown":
            text = "\n\n".join(_markdown(status, ratchet)) + "\n"
        case _:
            style = Style(args.verbose) if args.output else stdout_style(verbose=args.verbose)
            text = _text(
                status, style, brief=not args.verbose and (scope.whole or len(status.changes) > 1)
            )
    write_output(text, args.output)
    return 0
