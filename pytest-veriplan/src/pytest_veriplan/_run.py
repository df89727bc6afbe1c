"""Reporting a requirement only once its linked tests have finished, in whichever process.

An item whose tests are still to come is model-checked where it was sent, and its reports are
held. A worker forwards what it holds; the controller, which hears of every test, rules on it
at the end of the run loop. Without xdist, the one process is the controller.
"""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Generator
from typing import Any

import pytest
from _pytest.runner import runtestprotocol
from _pytest.terminal import TerminalReporter

import veriplan
from pytest_veriplan._collect import Collection, open_project
from pytest_veriplan._items import Item, RequirementItem
from pytest_veriplan._ledger import Held, Ledger, Ruling
from pytest_veriplan._suite import Suite

_HELD = "veriplan_held"
_LABEL = "veriplan_label"


def register(config: pytest.Config) -> None:
    """Put the parts of a `--veriplan` run together."""
    project = open_project(config)
    ledger, suite = Ledger(project), Suite(config, project.root)
    collection = Collection(config, project.root, suite, ledger)
    parts: list[object] = [ledger, suite, collection, Runner(ledger)]
    if hasattr(config, "workerinput"):
        parts.append(Worker(config, ledger))
    else:
        parts += [Controller(config, ledger), Summary(ledger)]
    for part in parts:
        config.pluginmanager.register(part, f"veriplan-{type(part).__name__.lower()}")


class Runner:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> bool | None:
        if not isinstance(item, RequirementItem):
            return None
        item.waits = any(link.test in self._ledger.awaited for link in item.links)
        if not item.waits:
            return None
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
        if item.pending:
            self._ledger.held.append(Held(reports, item.pending, item.links))
        else:
            _log(item.config, reports)
        return True

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, Item) and report.when == "call":
            _point(report, item.line)
            if isinstance(item, RequirementItem) and item.ruling:
                _label(report, item.ruling)
        return report


class Worker:
    def __init__(self, config: pytest.Config, ledger: Ledger) -> None:
        self._config = config
        self._ledger = ledger

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Send what is held with the next report, so that a test that crashes cannot lose it."""
        if self._ledger.held:
            setattr(report, _HELD, self._release())

    def pytest_sessionfinish(self) -> None:
        ledger = self._ledger
        output = self._config.workeroutput  # type: ignore[attr-defined]
        output["veriplan"] = self._release(), pickle.dumps(ledger.links), ledger.unreported

    def _release(self) -> list[tuple[Any, ...]]:
        held, self._ledger.held = self._ledger.held, []
        dump = self._config.hook.pytest_report_to_serializable
        return [
            ([dump(config=self._config, report=each) for each in reports], pickle.dumps(rest))
            for reports, *rest in held
        ]


class Controller:
    def __init__(self, config: pytest.Config, ledger: Ledger) -> None:
        self._config = config
        self._ledger = ledger

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._receive(vars(report).pop(_HELD, []))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if output := getattr(node, "workeroutput", {}).pop("veriplan", None):
            held, links, self._ledger.unreported = output
            self._ledger.links = pickle.loads(links)
            self._receive(held)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        result = yield
        for reports, pending, links in self._ledger.held:
            ruling = pending.rule(self._ledger.settled(links))
            for report in reports:
                report.user_properties.insert(0, ("verdict", ruling.verdict))
                if report.when == "call":
                    _apply(ruling, report)
                    _point(report, pending.result.requirement.location.line)
                    _label(report, ruling)
            _log(self._config, reports)
            if session.shouldfail:
                raise session.Failed(session.shouldfail)
        return result

    def pytest_sessionfinish(self) -> None:
        dry = any(self._config.getoption(each, False) for each in ("collectonly", "setuponly"))
        if self._ledger.heard and not dry:
            veriplan.save_links(self._ledger.project, self._ledger.settled(self._ledger.links))

    def _receive(self, held: list[tuple[Any, ...]]) -> None:
        load = self._config.hook.pytest_report_from_serializable
        self._ledger.held += [
            Held([load(config=self._config, data=each) for each in data], *pickle.loads(rest))
            for data, rest in held
        ]


def _apply(ruling: Ruling, report: pytest.TestReport) -> None:
    """Make a report read as if its item had failed or been skipped when it ran."""
    if ruling.outcome == "skipped":
        vars(report).pop("wasxfail", None)
        report.outcome, report.longrepr = "skipped", ("", 0, f"Skipped: {ruling.text}")
    elif ruling.outcome == "failed":
        call = pytest.CallInfo.from_call(lambda: pytest.fail(ruling.text, pytrace=False), "call")
        assert call.excinfo
        report.outcome = "skipped" if hasattr(report, "wasxfail") else "failed"
        report.longrepr = call.excinfo.getrepr(style="value")


def _point(report: pytest.TestReport, line: int) -> None:
    """Place a skip or a failure in the spec, by the relative path of its node id."""
    path = report.fspath
    if isinstance(report.longrepr, tuple):
        report.longrepr = path, line, report.longrepr[2]
    elif crash := getattr(report.longrepr, "reprcrash", None):
        crash.path, crash.lineno = path, line


def _log(config: pytest.Config, reports: list[pytest.TestReport]) -> None:
    nodeid, location = reports[0].nodeid, reports[0].location
    config.hook.pytest_runtest_logstart(nodeid=nodeid, location=location)
    for report in reports:
        config.hook.pytest_runtest_logreport(report=report)
    config.hook.pytest_runtest_logfinish(nodeid=nodeid, location=location)


def _label(report: pytest.TestReport, ruling: Ruling) -> None:
    """Note on a report how to count it. xdist carries the note to the controller."""
    if ruling.outcome == "failed" and ruling.verdict in ("holds", "history"):
        setattr(report, _LABEL, "blocked")
    else:
        setattr(report, _LABEL, "tested" if ruling.tested else ruling.verdict)


class Summary:
    """The counts at the end of a run."""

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
