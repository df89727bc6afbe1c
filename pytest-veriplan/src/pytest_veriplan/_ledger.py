"""How this run's tests went, and which requirements still wait for them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

import pytest

import veriplan
from pytest_veriplan._ruling import Pending


class Held(NamedTuple):
    """A requirement that has been model-checked, and is not reported yet."""

    reports: list[pytest.TestReport]
    pending: Pending
    links: list[veriplan.Link]


class Ledger:
    def __init__(self, project: veriplan.Project) -> None:
        self.project = project
        """Opened anew once collection has loaded every conftest file."""
        self.links: list[veriplan.Link] = []
        """Those of the whole suite."""
        self.unreported: list[str] = []
        """What is wrong with the links of tests that this run leaves out."""
        self.awaited: set[str] = set()
        """The selected tests that this process has not seen finish."""
        self.held: list[Held] = []
        self._outcomes: dict[str, Literal["passed", "failed", "skipped"]] = {}

    @property
    def heard(self) -> bool:
        """Whether any item has an outcome."""
        return bool(self._outcomes)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._outcomes.get(report.nodeid) == "failed":
            return
        if report.skipped or hasattr(report, "wasxfail"):
            self._outcomes[report.nodeid] = "skipped"
        elif report.failed:
            self._outcomes[report.nodeid] = "failed"
        elif report.passed and report.when == "call":
            self._outcomes[report.nodeid] = "passed"

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self.awaited.discard(nodeid)

    def settled(self, links: Iterable[veriplan.Link]) -> list[veriplan.Link]:
        """Give links the outcomes of their tests so far. A plugin's link has its own."""
        return [
            replace(each, outcome=self._outcomes.get(each.test, "not-run"))
            if each.outcome == "not-run"
            else each
            for each in links
        ]
