"""How this run's linked tests went, in whichever process."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import pytest

import veriplan
from pytest_veriplan._observer import RESULTS, is_crash


class Ledger:
    def __init__(self, project: veriplan.Project, only_tests: bool) -> None:
        self.project = project
        """Opened anew once collection has loaded every conftest file."""
        self.only_tests = only_tests
        """Whether the run's arguments are all node ids of tests."""
        self.unreported: list[str] = []
        """What is wrong with the links of tests that this run leaves out."""
        self.heard = False
        """Whether any item has run."""
        self._links: list[veriplan.Link] = []
        self._results: dict[str, dict[str, Any]] = {}
        self._mishaps: dict[str, str] = {}
        """What was logged of a test besides a pass. It may be news to the process that ran it."""
        self._given = True

    @property
    def links(self) -> list[veriplan.Link]:
        """Those of the whole suite, with the outcomes so far."""
        return [self._settled(each) for each in self._links]

    def expect(self, links: list[veriplan.Link]) -> None:
        self._links, self._given = links, False
        self.update()

    def update(self) -> None:
        """Tell the project of the outcomes so far."""
        if not self._given:
            self.project.tests.give(self.links)
            self._given = True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.heard = True
        for test, result in getattr(report, RESULTS, {}).items():
            self._results[test], self._given = result, False
        if not report.passed and self._mishaps.get(report.nodeid) != "failed":
            known = report.failed or report.skipped
            self._mishaps[report.nodeid] = report.outcome if known else "retried"
            if is_crash(report):
                crash = {"outcome": "failed", "reason": "its worker crashed"}
                self._results[report.nodeid], self._given = crash, False

    def _settled(self, link: veriplan.Link) -> veriplan.Link:
        result, mishap = self._results.get(link.test, {}), self._mishaps.get(link.test)
        outcome = result.get("outcome")
        if (mishap == "failed" and outcome != "failed") or (mishap and outcome == "passed"):
            result = {"outcome": mishap}
        return replace(link, **result) if result else link
