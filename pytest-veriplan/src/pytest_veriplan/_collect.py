"""Collecting the requirements that pytest's options and arguments choose, and linking tests."""

from __future__ import annotations

import gc
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

import pytest

import veriplan
from pytest_veriplan._items import Item, Spec, items_of
from pytest_veriplan._ledger import Ledger
from pytest_veriplan._links import Linker
from pytest_veriplan._observer import Observer
from pytest_veriplan._project import open_project, usage_errors
from pytest_veriplan._select import (
    Argument,
    bringing_tests,
    linked_from,
    linked_to,
    narrow,
    spec_arguments,
    titles_as_keywords,
)
from pytest_veriplan._suite import Suite, may_hold_links
from veriplan.wording import folded
from veriplan_trace.links import project_links


@contextmanager
def _long_lived() -> Iterator[None]:
    """Build what lasts the whole run, and keep the garbage collector from scanning it."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if enabled:
            gc.enable()


class Collection:
    def __init__(
        self,
        config: pytest.Config,
        suite: Suite,
        linker: Linker,
        observer: Observer,
        ledger: Ledger,
    ) -> None:
        self._config = config
        self._suite = suite
        self._linker = linker
        self._observer = observer
        self._ledger = ledger
        self._arguments: list[Argument] = []
        self._bringing: list[Argument] = []
        self._findings: dict[str, list[veriplan.Finding]] = {}
        """What is wrong with each test's links."""

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        """Keep from pytest the arguments that only this plugin can collect."""
        config, given = self._config, self._config.args
        self._arguments = spec_arguments(config, self._linker.root)
        ours = {each.text for each in self._arguments if not each.may_hold_tests}
        self._bringing = bringing_tests(config, self._arguments)
        config.args = [each for each in given if each not in ours]
        try:
            return (yield)
        finally:
            config.args = given

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None]:
        """Add items before others select and shuffle; read marks after others have added theirs."""
        config = self._config
        tests = list({each.nodeid: each for each in (*self._suite.tests(session), *items)}.values())
        self._ledger.project = open_project(config)
        with usage_errors():
            self._linker.declared = project_links(self._ledger.project)
        if self._bringing or self._ledger.only_tests or config.option.keyword:
            self._link(tests)
        with _long_lived():
            ours = narrow(items_of(session, self._ledger), self._arguments)
        if self._ledger.only_tests:
            ours = linked_from(items, ours)
        if self._bringing:
            have = {each.nodeid for each in items}
            linked = linked_to(narrow(ours, self._bringing), tests)
            _announce(session, [each for each in linked if each.nodeid not in have], items)
        for item in ours:
            assert isinstance(item.parent, Spec)
            item.parent.items.append(item)
        for spec in dict.fromkeys(item.parent for item in ours):
            assert spec
            items += session.genitems(spec)
        with titles_as_keywords(config, ours, tests):
            yield
        links = self._link([*tests, *items])
        for test in items:
            self._observer.follow(test, links.get(test.nodeid, []))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        selected = {item.nodeid for item in session.items}
        left_out = [
            each for test, found in self._findings.items() if test not in selected for each in found
        ]
        self._ledger.unreported = veriplan.explain_findings(left_out).strip().splitlines()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        findings = self._findings.get(item.nodeid, ())
        if blockers := [each for each in findings if each.severity == "blocker"]:
            pytest.fail(veriplan.explain_findings(blockers).strip(), pytrace=False)
        for each in findings:
            item.warn(pytest.PytestWarning(veriplan.printable(f"{each.message}. {each.fix}")))

    def _link(self, tests: Iterable[pytest.Item]) -> dict[str, list[veriplan.Link]]:
        """Give the whole suite's links to the ledger, and return them by test."""
        by_test: dict[str, list[veriplan.Link]] = {}
        for test in {each.nodeid: each for each in tests if not isinstance(each, Item)}.values():
            own, findings = self._linker.links_of(test)
            with usage_errors():
                own = by_test[test.nodeid] = [self._spelt(each) for each in own]
                findings += filter(None, map(self._fault, own))
            self._findings[test.nodeid] = findings
        links = [link for own in by_test.values() for link in own]
        # A file that cannot be collected may hold the very test that would fail a requirement.
        linked = dict.fromkeys(link.requirement for link in links)
        for path in filter(may_hold_links, dict.fromkeys(self._suite.broken)):
            file = self._linker.shown(path)
            links += [veriplan.Link(f"{file} (not collected)", each) for each in linked]
        for path, report in self._suite.skipped.items():
            links += self._linker.links_of_skipped(path, report)
        with usage_errors():
            self._ledger.expect([*links, *self._linker.left_out()])
        return by_test

    def _fault(self, link: veriplan.Link) -> veriplan.Finding | None:
        return self._ledger.project.tests.tracer.resolve(link).finding

    def _spelt(self, link: veriplan.Link) -> veriplan.Link:
        """Put back the spaces that a Gherkin tag has to write as underscores."""

        def spelt(name: str) -> str:
            found = self._names.get(_spaced(name), ()) if "_" in name and " " not in name else ()
            return next(iter(found)) if len(found) == 1 else name

        names = spelt(link.requirement), link.scenario and spelt(link.scenario)
        if names == (link.requirement, link.scenario):
            return link
        return replace(link, requirement=names[0], scenario=names[1])

    @cached_property
    def _names(self) -> dict[str, set[str]]:
        project = self._ledger.project
        names: dict[str, set[str]] = {}
        for verifier in (*project.changes, project.standing):
            for each in verifier.plan.requirements:
                for name in (each.id, each.title, *(it.title for it in each.scenarios)):
                    names.setdefault(_spaced(name), set()).add(name)
        return names


def _spaced(name: str) -> str:
    return folded(name.replace("_", " "))


def _announce(session: pytest.Session, tests: list[pytest.Item], items: list[pytest.Item]) -> None:
    """Add tests that no argument names to the items, as if pytest had collected them."""
    items += (each for test in tests for each in session.genitems(test))
    session.ihook.pytest_collectreport(report=pytest.CollectReport("", "passed", None, [*tests]))
