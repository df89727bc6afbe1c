"""Running a requirement only after its linked tests, so that every reporter sees its outcome.

In one process, it goes last. Under pytest-xdist no worker can know when the others are done, so
the workers leave it out, and the controller, which hears of every test, runs it at the end.
"""

from __future__ import annotations

import pickle
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pytest

import veriplan
from pytest_veriplan._items import Item, items_of
from pytest_veriplan._ledger import Ledger
from pytest_veriplan._project import open_project

_HANDOVER = "veriplan_handover"


def _take_waiting(items: list[pytest.Item]) -> list[Item]:
    """Take out the items that have a linked test among the others."""
    tests = {each.nodeid for each in items if not isinstance(each, Item)}
    waiting = [
        each
        for each in (items if tests else ())
        if isinstance(each, Item) and any(link.test in tests for link in each.links)
    ]
    taken = set(waiting)
    items[:] = [each for each in items if each not in taken]
    return waiting


class OneProcess:
    def __init__(self) -> None:
        self._last_test: pytest.Item | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """This comes after every plugin has had its say on the order."""
        session.items.extend(_take_waiting(session.items))
        tests = (each for each in reversed(session.items) if not isinstance(each, Item))
        self._last_test = next(tests, None)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: object) -> Generator[None]:
        """End the session's fixtures with the last test, as a run without `--veriplan` does."""
        __tracebackhide__ = True
        try:
            return (yield)
        finally:
            if item is self._last_test and isinstance(nextitem, Item):
                item.session._setupstate.teardown_exact(None)


class _Handover(NamedTuple):
    """What the controller, which collects nothing, needs to run the items that wait."""

    marks: dict[str, list[bytes]]
    """The items by node id, with the marks that plugins gave them."""
    links: list[veriplan.Link]
    folders: list[Path]
    """Those whose conftest file implements a hook of veriplan."""
    unreported: list[str]


class Worker:
    def __init__(self, config: pytest.Config, ledger: Ledger) -> None:
        self._config = config
        self._ledger = ledger
        self._unsent: bytes | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_finish(self, session: pytest.Session) -> Generator[None]:
        marks = {each.nodeid: _packed_marks(each) for each in _take_waiting(session.items)}
        yield
        folders = [
            Path(name).parent
            for name, plugin in self._config.pluginmanager.list_name_plugin()
            if name.endswith("conftest.py") and any("veriplan_" in each for each in dir(plugin))
        ]
        handover = _Handover(marks, self._ledger.links, folders, self._ledger.unreported)
        self._unsent = pickle.dumps(handover)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Send it with the first report, so that a test that crashes cannot lose it."""
        if self._unsent:
            setattr(report, _HANDOVER, self._unsent)
            self._unsent = None

    def pytest_sessionfinish(self) -> None:
        self._config.workeroutput[_HANDOVER] = self._unsent  # type: ignore[attr-defined]


class Controller:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._session: pytest.Session | None = None
        self._handover: _Handover | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._receive(vars(report).pop(_HANDOVER, None))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._receive(getattr(node, "workeroutput", {}).pop(_HANDOVER, None))

    def _receive(self, packed: bytes | None) -> None:
        if packed and self._session and not self._handover:
            handover = self._handover = pickle.loads(packed)
            self._session.testscollected += len(handover.marks)
            self._ledger.unreported = handover.unreported
            self._ledger.expect(handover.links)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        self._session = session
        result = yield
        items = self._items(session, self._handover) if self._handover else []
        for item, following in zip(items, [*items[1:], None], strict=False):
            session.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            if session.shouldfail:
                raise session.Failed(session.shouldfail)
        return result

    def _items(self, session: pytest.Session, handover: _Handover) -> list[Item]:
        if not handover.marks:
            return []
        if handover.folders:
            for folder in handover.folders:  # Listing a folder loads its conftest file.
                collector = pytest.Dir.from_parent(session, path=folder)
                session.ihook.pytest_make_collect_report(collector=collector)
            self._ledger.project = open_project(session.config)
            self._ledger.expect(handover.links)
        known = {each.nodeid: each for each in items_of(session, self._ledger)}
        for nodeid, marks in handover.marks.items():
            known[nodeid].own_markers = list(map(pickle.loads, marks))
        return [known[nodeid] for nodeid in handover.marks]


def _packed_marks(item: pytest.Item) -> list[bytes]:
    packed = []
    for mark in item.own_markers:
        with suppress(pickle.PicklingError, AttributeError, TypeError):
            packed.append(pickle.dumps(mark))
    return packed
