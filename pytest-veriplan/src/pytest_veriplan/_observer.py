"""Seeing how each linked test goes, in the process that runs it.

What is seen goes on the test's last report, so that it reaches the JUnit file, and the
controller of a run under pytest-xdist. None of this needs `--veriplan`.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from traceback import walk_tb
from typing import Any

import pytest

import veriplan
from pytest_veriplan._links import Linker
from pytest_veriplan._skips import fate_of_skipped, reason_of
from pytest_veriplan.checks import Checks
from veriplan_trace.properties import link_properties, result_properties

RESULTS = "veriplan_results"
"""On a report: the fields of `Link` that it settles, by node id. Its own test need not be one."""


def is_crash(report: pytest.TestReport) -> bool:
    """pytest-xdist cannot know in which phase a worker died."""
    return str(report.when) == "???"


@dataclass
class _Seen:
    """One test, over all of its tries."""

    links: list[veriplan.Link]
    outcome: Any = "not-run"
    reason: str = ""
    checked: bool | None = None
    has_failed: bool = False
    calling: bool = False
    """A report that is made now is a subtest's."""

    def note(self, outcome: str, reason: str = "") -> None:
        """Within one try, the worst outcome stands."""
        order = ("not-run", "passed", "stub", "skipped", "disabled", "xfailed", "failed")
        if order.index(outcome) > order.index(self.outcome):
            self.outcome, self.reason = outcome, reason

    @property
    def result(self) -> dict[str, Any]:
        if self.has_failed and self.outcome != "failed":
            return {"outcome": "retried" if self.outcome == "passed" else "failed"}
        checked = self.checked if self.outcome == "passed" else None
        return {"outcome": self.outcome, "reason": self.reason, "checked": checked}


class Observer:
    def __init__(self, linker: Linker) -> None:
        self._checks = Checks(linker.root)
        self._seen: dict[str, _Seen] = {}
        self._users: dict[object, set[str]] = {}
        """The linked tests that have used each shared fixture since it was set up."""

    def follow(self, item: pytest.Item, links: list[veriplan.Link]) -> None:
        if links:
            self._seen[item.nodeid] = _Seen(links)
            item.user_properties += link_properties(links)

    def follow_anyway(self, item: pytest.Item) -> None:
        """Follow a test though it may have no link."""
        self._seen.setdefault(item.nodeid, _Seen([]))

    def pytest_unconfigure(self) -> None:
        self._checks.close()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if (seen := self._seen.get(item.nodeid)) and seen.has_failed:
            seen.outcome, seen.reason = "not-run", ""

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        __tracebackhide__ = True
        seen = self._seen.get(item.nodeid)
        if seen is None:
            return (yield)
        seen.calling = True
        try:
            with self._checks.watch(getattr(item, "obj", None)) as watch:
                yield
            seen.checked = watch.checked
            if seen.has_failed:  # pytest-retry makes no report of a later try.
                seen.note("passed")
        finally:
            seen.calling = False
            for fixture in _shared_fixtures(item):
                self._users.setdefault(fixture, set()).add(item.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: object) -> None:
        self._users.pop(fixturedef, None)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        seen = self._seen.get(item.nodeid)
        if seen and call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            # Said now, as a plugin may try the test again before the report comes back.
            seen.has_failed, failed_before = True, seen.has_failed
            report = yield
            seen.has_failed = failed_before or not report.skipped
        else:
            report = yield
        if seen:
            _read(seen, item, report)
        if call.excinfo and call.when != "call":
            self._blame(item, call.excinfo.value, report)
        if seen and call.when == "teardown":
            vars(report).setdefault(RESULTS, {}).setdefault(item.nodeid, seen.result)
            for link in seen.links[:1]:
                report.user_properties += result_properties(replace(link, **seen.result))
        return report

    def _blame(self, item: pytest.Item, error: BaseException, report: pytest.TestReport) -> None:
        """Fail each user of a shared fixture that broke in teardown: pytest blames one test."""
        for fixture in _torn_down(error):
            reason = f"the fixture {fixture.argname} failed in teardown"
            for test in sorted(self._users.pop(fixture, ())):
                result = {"outcome": "failed", "reason": reason}
                vars(report).setdefault(RESULTS, {})[test] = result
                if test != item.nodeid:
                    added = link_properties(self._seen[test].links)
                    item.user_properties += added
                    report.user_properties += added


def _read(seen: _Seen, item: pytest.Item, report: pytest.TestReport) -> None:
    if hasattr(report, "wasxfail"):
        seen.note("xfailed", str(report.wasxfail).removeprefix("reason: "))
    elif report.skipped and seen.calling:
        seen.note("skipped", ": ".join(filter(None, ["a subtest", reason_of(report)])))
    elif report.skipped:
        seen.note(*fate_of_skipped(item, report))
    elif not report.passed:
        seen.has_failed = True
        seen.note("failed")
    elif report.when == "call" and not seen.calling:
        seen.note("passed")


def _shared_fixtures(item: pytest.Item) -> list[Any]:
    """The request knows the fixtures that were asked for by name as the test ran, too."""
    used = getattr(getattr(item, "_request", None), "_fixture_defs", {})
    return [each for each in used.values() if each.scope != "function"]


def _torn_down(error: BaseException) -> Iterator[Any]:
    """Find the fixtures whose teardown raised an error, or any of a group of errors."""
    finishing = [
        owner
        for frame, _ in walk_tb(error.__traceback__)
        if frame.f_code.co_name == "finish"
        and isinstance(owner := frame.f_locals.get("self"), pytest.FixtureDef)
    ]
    yield from finishing[-1:]
    for each in getattr(error, "exceptions", ()):
        yield from _torn_down(each)
