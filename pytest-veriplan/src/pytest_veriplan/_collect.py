"""Collecting requirements beside a suite's own tests, and linking the two."""

from __future__ import annotations

import gc
import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

import veriplan
from pytest_veriplan._arguments import Argument, narrow, spec_arguments
from pytest_veriplan._items import Item, PlanItem, RequirementItem, Spec, Subject
from pytest_veriplan._ledger import Ledger
from pytest_veriplan._marks import links_of, may_hold_links
from pytest_veriplan._options import chosen_verifiers, open_project, usage_errors
from pytest_veriplan._suite import Suite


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
    def __init__(self, config: pytest.Config, root: Path, suite: Suite, ledger: Ledger) -> None:
        self._config = config
        self._root = root
        self._suite = suite
        self._ledger = ledger
        self._arguments: list[Argument] = []
        self._findings: dict[str, list[veriplan.Finding]] = {}
        """What is wrong with each test's links."""

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        """Keep from pytest the arguments that only this plugin can collect."""
        config, given = self._config, self._config.args
        self._arguments = spec_arguments(config, self._root)
        ours = {each.text for each in self._arguments if not each.may_hold_tests}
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
        tests = [*self._suite.tests(session), *items]
        project = self._ledger.project = open_project(self._config)
        specs: dict[str, Spec] = {}
        with _long_lived():
            found = [
                item
                for verifier in chosen_verifiers(self._config, project)
                for item in self._items(session, Subject(verifier, self._ledger), specs)
            ]
        for item in narrow(found, self._arguments):
            assert isinstance(item.parent, Spec)
            item.parent.items.append(item)
        for spec in specs.values():
            items += session.genitems(spec) if spec.items else ()
        yield
        with usage_errors():
            self._link(project, [*tests, *items])

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        selected = {item.nodeid for item in session.items}
        self._ledger.awaited = selected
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

    def _items(
        self, session: pytest.Session, subject: Subject, specs: dict[str, Spec]
    ) -> Iterator[Item]:
        def node(file: str, name: str) -> dict[str, Any]:
            if file not in specs:
                shown = self._shown(file)
                specs[file] = Spec.from_parent(
                    session, name=shown, nodeid=shown, path=self._root / file
                )
            spec = specs[file]
            return {"parent": spec, "name": name, "nodeid": f"{spec.nodeid}::{name}"}

        plan = subject.verifier.plan
        if not plan.change.standing or (plan.requirements and subject.reviewed) or subject.faults():
            yield PlanItem.from_parent(subject=subject, **node(plan.change.folder, "plan"))
        for each in plan.requirements:
            if not each.optional:
                title = veriplan.printable(each.id.removeprefix(f"{each.capability}::"))
                place = node(each.location.file, title)
                yield RequirementItem.from_parent(subject=subject, requirement=each, **place)

    def _shown(self, file: str) -> str:
        """Write a path relative to rootdir, as node ids are; outside it, to the project."""
        path, base = self._root / file, self._config.rootpath
        return path.relative_to(base).as_posix() if path.is_relative_to(base) else file

    def _link(self, project: veriplan.Project, tests: Iterable[pytest.Item]) -> None:
        links = []
        for test in {each.nodeid: each for each in tests if not isinstance(each, Item)}.values():
            own, findings = links_of(test, project.root)
            for link in own:
                findings += filter(None, [project.tests.tracer.resolve(link).finding])
                test.user_properties.append(("requirement", link.requirement))
                if link.scenario:
                    test.user_properties.append(("scenario", link.scenario))
            if findings:
                self._findings[test.nodeid] = findings
            links += own
        # A file that cannot be collected may hold the very test that would fail a requirement.
        linked = dict.fromkeys(link.requirement for link in links)
        for path in filter(may_hold_links, dict.fromkeys(self._suite.broken)):
            file = Path(os.path.relpath(path, project.root)).as_posix()
            links += [veriplan.Link(f"{file} (not collected)", each) for each in linked]
        self._ledger.links = links
        project.tests.give(links)
