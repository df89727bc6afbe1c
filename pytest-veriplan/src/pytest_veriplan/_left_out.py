"""Naming in pytest's JUnit file the linked tests that were collected and not run.

Otherwise the file of a run with `-k` or `-x` would show a requirement's passing tests alone.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest
from _pytest.junitxml import bin_xml_escape, mangle_test_address, xml_key

from pytest_veriplan._links import Linker
from veriplan_trace.properties import left_out_property

_KEY = "veriplan_collected"


class LeftOut:
    def __init__(self, config: pytest.Config, linker: Linker) -> None:
        self._config = config
        self._linker = linker
        self._collected: list[pytest.Item] = []
        self._unfinished: dict[str, tuple[str, str]] = {}
        """The property of each linked test, by node id."""
        self._finished: set[str] = set()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self,
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        """Note a file's tests, before `--lf` or a node id can drop some."""
        report = yield
        self._collected += (each for each in report.result if isinstance(each, pytest.Item))
        return report

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in {it.nodeid: it for it in (*self._collected, *session.items)}.values():
            if links := self._linker.links_of(item)[0]:
                self._unfinished[item.nodeid] = left_out_property(self._case(item), links)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "teardown":
            self._finished.add(report.nodeid)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._unfinished.update(getattr(node, "workeroutput", {}).get(_KEY, {}))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput[_KEY] = self._unfinished
        elif xml := self._config.stash.get(xml_key, None):
            for nodeid in sorted(self._unfinished.keys() - self._finished):
                xml.add_global_property(*self._unfinished[nodeid])

    def _case(self, item: pytest.Item) -> str:
        """Name a test as its case would be named, in the file of the job that runs it."""
        *classes, name = mangle_test_address(item.nodeid)
        prefix = self._config.getoption("junitprefix")
        return f"{'.'.join(filter(None, (prefix, *classes)))}::{bin_xml_escape(name)}"
