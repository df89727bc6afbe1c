"""How this run's tests went, and what follows from that for each requirement."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import pytest

import veriplan
from veriplan.logic import show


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


class Ruling(NamedTuple):
    outcome: Literal["passed", "failed", "skipped"]
    verdict: str
    text: str = ""
    tested: bool = False


class Pending(NamedTuple):
    """A requirement that has been model-checked, and is judged once its tests have run."""

    result: veriplan.RequirementResult
    """With all of its linked tests taken as not run."""
    fault: str
    """Why it fails, whatever its tests do."""
    require_tests: bool

    def rule(self, links: Sequence[veriplan.Link]) -> Ruling:
        """Turn the verdict that `veriplan check` would give into the outcome of an item."""
        result = veriplan.with_tests(self.result, tuple(links)) if links else self.result
        verdict = result.verdict or "history"
        tested = tuple(each for each in result.claims if each.evidence == "tested")
        if tested and tested[0].verdict == "violated":
            refuted = veriplan.explain(replace(result, claims=tested, findings=()))
            return Ruling("failed", verdict, f"{self.fault}\n\n{refuted}".strip())
        if self.fault:
            return Ruling("failed", verdict, self.fault)
        if verdict == "history":
            return Ruling("skipped", verdict, "history: its tasks belong to a finished plan")
        if verdict == "holds":
            return Ruling("passed", verdict, tested=self.result.verdict == "needs-test")
        titles = [each.title for each in result.requirement.scenarios]
        text = f"needs-test: {veriplan.weigh(links, titles).reason}"
        if self.require_tests:
            place = result.requirement.location
            text = f"{place.file}:{place.line}: {result.id}: tests are required, and it is {text}"
        outcome: Literal["failed", "skipped"] = "failed" if self.require_tests else "skipped"
        return Ruling(outcome, verdict, veriplan.printable(text))


def fault_of(result: veriplan.RequirementResult) -> str:
    """Say why a requirement fails before its tests have run, if it does."""
    if result.verdict in ("violated", "unchecked") or faults(result.findings):
        return veriplan.explain(result).strip() or f"it is {result.verdict}"
    return ""


def properties(result: veriplan.RequirementResult) -> list[tuple[str, object]]:
    claims = [each.claim for each in result.claims]
    return [
        ("formula", "; ".join(show(each.formula) for each in claims if each.formula)),
        ("tasks", ", ".join(dict.fromkeys(task for each in claims for task in each.tasks))),
    ]


def faults(findings: Iterable[veriplan.Finding]) -> list[veriplan.Finding]:
    """Pick the findings for which `veriplan check` fails."""
    return [each for each in findings if each.fails or each.code == "checker-missing"]
