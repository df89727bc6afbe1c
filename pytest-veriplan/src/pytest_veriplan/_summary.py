"""The counts at the end of a run."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import pytest

from pytest_veriplan._ledger import Ledger
from pytest_veriplan._ruling import Ruling

if TYPE_CHECKING:
    from _pytest.terminal import TerminalReporter

_LABEL = "veriplan_label"


def label(report: pytest.TestReport, ruling: Ruling) -> None:
    """Note on a report how to count it. xdist carries the note to the controller."""
    if ruling.outcome == "failed" and ruling.verdict in ("holds", "history"):
        setattr(report, _LABEL, "blocked")
    else:
        setattr(report, _LABEL, "tested" if ruling.tested else ruling.verdict)


class Summary:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._counts: Counter[str] = Counter()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if name := getattr(report, _LABEL, None):
            self._counts[name] += 1

    def pytest_terminal_summary(self, terminalreporter: TerminalReporter) -> None:
        lines = [*self._tally(), *self._ledger.unreported]
        if lines:
            terminalreporter.section("veriplan")
        for line in lines:
            terminalreporter.line(line)

    def _tally(self) -> list[str]:
        counts = self._counts
        if not counts:
            return []
        parts = [
            f"Requirements: {counts.total()}",
            f"holds: {counts['holds'] + counts['tested']} ({counts['tested']} tested)",
            *(f"{each}: {counts[each]}" for each in ("violated", "unchecked", "needs-test")),
            *(f"{each}: {counts[each]}" for each in ("blocked", "history") if counts[each]),
        ]
        return [" | ".join(parts)]
