"""Putting a requirement's entry on its reports, and the counts at the end of a run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Iterable

import pytest
from _pytest.terminal import TerminalReporter

import veriplan
from pytest_veriplan._items import Item, RequirementItem
from pytest_veriplan._junit import TITLE
from pytest_veriplan._ledger import Ledger
from veriplan.wording import counted

_LABEL = "veriplan_label"
_WARNINGS = "veriplan_warnings"
_HEADINGS = {"reading": "Read as"}
_MOST_WARNINGS = 3


def headed(entry: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Give the values of an entry the headings that a person reads."""
    return [(_HEADINGS.get(name) or name.capitalize(), value) for name, value in entry if value]


class Entries:
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Finish the report before any other plugin sees it. xdist carries its attributes."""
        report = yield
        if not isinstance(item, Item):
            return report
        setattr(report, TITLE, (item.parent and item.parent.nodeid, item.name))
        if report.when == "call":
            _point(report, item.line)
            # Indented, as pytest-html paints each line that starts with an E as an error.
            if lines := [f"  {name + ':':10}{value}" for name, value in headed(item.entry)]:
                report.sections.append(("veriplan", "\n".join(lines)))
            if isinstance(item, RequirementItem):
                setattr(report, _LABEL, item.label)
            if item.warnings:
                setattr(report, _WARNINGS, [_warning(item, each) for each in item.warnings])
        report.user_properties[:0] = item.entry
        return report


def _warning(item: Item, finding: veriplan.Finding) -> tuple[str, str]:
    place = f"{finding.location}: " if finding.location else ""
    return finding.code, veriplan.printable(item.subject.redact(f"{place}{finding.message}"))


def _point(report: pytest.TestReport, line: int) -> None:
    """Place a skip or a failure in the spec, by the relative path of its node id."""
    path = report.fspath
    if isinstance(report.longrepr, tuple):
        report.longrepr = path, line, report.longrepr[2]
    elif crash := getattr(report.longrepr, "reprcrash", None):
        crash.path, crash.lineno = path, line


class Summary:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._labels: dict[str, str] = {}
        """By node id, as a plugin may run an item again."""
        self._warnings: dict[str, set[str]] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if label := getattr(report, _LABEL, None):
            self._labels[report.nodeid] = label
        for code, text in getattr(report, _WARNINGS, ()):
            self._warnings.setdefault(code, set()).add(text)

    def pytest_terminal_summary(self, terminalreporter: TerminalReporter) -> None:
        lines = [self.tally] if self._labels else []
        for code, texts in sorted(self._warnings.items()):
            most = len(texts) if terminalreporter.verbosity > 0 else _MOST_WARNINGS
            lines += [f"warning: {text} [{code}]" for text in sorted(texts)[:most]]
            if len(texts) > most:
                lines.append(f"  and {len(texts) - most} more like it; -v lists them")
        lines += self._ledger.unreported
        if lines:
            terminalreporter.section("veriplan")
        for line in lines:
            terminalreporter.line(line)

    @property
    def tally(self) -> str:
        counts = Counter(self._labels.values())
        tested = counts["tested"] + counts["smoke"]
        waived = f", {counted(counts['smoke'], 'smoke waiver')}" if counts["smoke"] else ""
        parts = [
            f"Requirements: {counts.total()}",
            f"holds: {counts['holds'] + tested} ({tested} tested{waived})",
            *(f"{each}: {counts[each]}" for each in ("violated", "unchecked", "needs-test")),
            *(f"{each}: {counts[each]}" for each in ("blocked", "history") if counts[each]),
        ]
        return " | ".join(parts)
