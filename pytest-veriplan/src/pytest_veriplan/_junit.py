"""Making pytest's JUnit file say all that a run knows of its links, with `--veriplan` or not."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

import pytest
from _pytest.junitxml import xml_key

import veriplan
from pytest_veriplan._left_out import LeftOut
from pytest_veriplan._links import Linker
from pytest_veriplan._observer import Observer, is_crash
from pytest_veriplan._project import root_of
from veriplan_trace.links import project_links
from veriplan_trace.properties import SOURCE, code_property, link_properties, result_properties

TITLE = "veriplan_title"
"""On the report of a requirement or a plan: the node id of its file, and its name."""
_LINKED = "veriplan_linked"


def register_alone(config: pytest.Config) -> None:
    """Put together a run without `--veriplan`. A plan is read only if a link names it."""
    linker = Linker(config.rootpath)
    with suppress(veriplan.InputError):
        linker = Linker(root_of(config))
        linker.declared = project_links(veriplan.Project(linker.root))
    observer = Observer(linker)
    for part in (observer, _Follower(linker, observer), *junit_parts(config, linker)):
        config.pluginmanager.register(part, f"veriplan-{type(part).__name__.lower()}")


def junit_parts(config: pytest.Config, linker: Linker) -> list[object]:
    wanted = config.getoption("xmlpath", None)
    return [JUnit(config, linker), LeftOut(config, linker)] if wanted else []


class _Follower:
    def __init__(self, linker: Linker, observer: Observer) -> None:
        self._linker = linker
        self._observer = observer

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        yield
        for item in items:
            links, faults = self._linker.links_of(item)
            self._observer.follow(item, links)
            if faults and veriplan.find_root(self._linker.root):
                # A link to nothing is a blocker wherever the file is read.
                item.user_properties.append(("requirement", "(a mark that cannot be read)"))


class JUnit:
    """Covers the cases for which pytest writes no properties, or the wrong name."""

    def __init__(self, config: pytest.Config, linker: Linker) -> None:
        self._config = config
        self._linker = linker
        self._linked: dict[str, list[tuple[str, object]]] = {}
        """The properties of each linked test, as they are before it runs."""
        self._crashes: list[pytest.TestReport] = []

    @cached_property
    def _xml(self) -> Any:
        """None in a worker of pytest-xdist."""
        return self._config.stash.get(xml_key, None)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        linked = [each for each in session.items if SOURCE in dict(each.user_properties)]
        code = [code_property(self._linker.root)] if linked else []
        for item in linked:
            item.user_properties += code
            self._linked[item.nodeid] = [(name, str(it)) for name, it in item.user_properties]

    @pytest.hookimpl(trylast=True)
    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if self._xml and report.skipped:
            links = self._linker.links_of_skipped(self._config.rootpath / report.fspath, report)
            if links:
                self._add(report, [*link_properties(links), *result_properties(links[0])])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not self._xml:
            return
        if is_crash(report):
            self._crashes.append(report)
        elif report.when == "setup" and SOURCE in dict(report.user_properties):
            self._linked.setdefault(report.nodeid, report.user_properties)
        if title := getattr(report, TITLE, None):
            # pytest would cut a title at `::`, and take its start for a class.
            case = self._xml.node_reporter(report)
            names = self._xml.prefix, title[0].replace("/", ".")
            case.add_attribute("classname", ".".join(filter(None, names)))
            case.add_attribute("name", title[1])

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """A test that crashed in its setup made no report, so another worker tells its links."""
        self._linked.update(getattr(node, "workeroutput", {}).get(_LINKED, {}))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput[_LINKED] = self._linked
        for report in self._crashes:
            self._add(report, self._linked.get(report.nodeid, ()))

    def _add(self, report: object, properties: Iterable[tuple[str, object]]) -> None:
        for name, value in properties:
            self._xml.node_reporter(report).add_property(name, value)
