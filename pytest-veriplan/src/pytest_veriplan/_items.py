"""The nodes that stand for specs, requirements and plans."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

import veriplan
from pytest_veriplan._entry import entry, faults, rule, warnings
from pytest_veriplan._ledger import Ledger
from pytest_veriplan._project import chosen_verifiers, usage_errors
from veriplan_plans.bulk.baseline import new_findings
from veriplan_trace.redaction import Redactor

_ONLY_EXPLAIN = {"ir"}
"""Reviewers that speak only of a violation, for which a requirement's item fails anyway."""
_MAY_LEAK = {"test", "warning"}
"""The values of an entry that do not come from the plan alone."""


class Subject:
    """A change, or the standing specs, with what its items share."""

    def __init__(self, verifier: veriplan.Verifier, ledger: Ledger) -> None:
        self.verifier = verifier
        self.ledger = ledger

    @cached_property
    def findings(self) -> tuple[veriplan.Finding, ...]:
        """Taken before any claim is checked, so that the order of items cannot change them."""
        return tuple(self._new(self.verifier.findings))

    @cached_property
    def _new(self) -> Callable[[Iterable[veriplan.Finding]], list[veriplan.Finding]]:
        with usage_errors():
            return new_findings(self.verifier.plan.change, self.verifier.settings)

    @cached_property
    def redact(self) -> Redactor:
        """For the text of a failure, which goes into the JUnit file that a team shares."""
        return Redactor(self.verifier.plan.change)

    @cached_property
    def reviewed(self) -> bool:
        """Whether some plugin judges all verdicts together, which takes a check of them all."""
        plugins = self.ledger.project.plugins.without(self.verifier.settings.disable)
        return bool(plugins.implementers("veriplan_review").keys() - _ONLY_EXPLAIN)

    @cached_property
    def _folded(self) -> bool:
        """Whether a failing finding stands for the usual ones, which would fail every item."""
        return any(each.sums_up for each in faults(self.findings))

    def result(self, requirement: veriplan.Requirement) -> veriplan.RequirementResult:
        """Decide a requirement with the outcomes of its tests so far."""
        self.ledger.update()
        folded, result = self._folded, self.verifier.result(requirement)
        if result.findings:
            result = replace(result, findings=tuple(self._new(result.findings)))
        if not folded:
            return result
        return replace(result, findings=tuple(each for each in result.findings if not each.usual))

    def faults(self) -> list[veriplan.Finding]:
        """List the faults that no requirement's item reports."""
        self.ledger.update()
        found = list(self.findings)
        for requirement in self.verifier.plan.requirements:
            if requirement.optional:
                found += self.result(requirement).findings
        if self.reviewed:
            report = self.verifier.report()
            owned = {each for item in report.requirements for each in item.findings}
            found += (each for each in report.findings if each not in owned)
        return faults(self._new(dict.fromkeys(found)))


class Spec(pytest.Collector):
    """A file of requirements; or a change's folder, for its plan."""

    def __init__(self, **node: Any) -> None:
        super().__init__(**node)
        self.items: list[Item] = []
        self.add_marker("veriplan")

    def collect(self) -> list[Item]:
        return self.items


class Item(pytest.Item):
    line = 1

    def __init__(self, *, subject: Subject, **node: Any) -> None:
        super().__init__(**node)
        self.subject = subject
        self.funcargs: dict[str, object] = {}
        """Other plugins, pytest-lsp for one, take every item for a function with fixtures."""
        self.entry: list[tuple[str, str]] = []
        """Once it has run, what the reports say of it."""
        self.warnings: list[veriplan.Finding] = []

    @property
    def links(self) -> Sequence[veriplan.Link]:
        """The links whose tests must finish before it runs."""
        raise NotImplementedError

    def describe(self, values: Iterable[tuple[str, str]]) -> None:
        redact = self.subject.redact
        self.entry = [
            (name, veriplan.printable(redact(value) if name in _MAY_LEAK else value))
            for name, value in values
        ]

    def _initrequest(self) -> None:
        """pytest-retry calls this on any item, to reset the fixtures of a function."""

    def reportinfo(self) -> tuple[Path, int, str]:
        # pytest takes a name that ends the node id for a dotted one, and rewrites its dots.
        return self.path, self.line - 1, f"[{self.name}]" if "." in self.name else self.name


class PlanItem(Item):
    """The findings about a change as a whole."""

    @property
    def links(self) -> Sequence[veriplan.Link]:
        verifier = self.subject.verifier
        judged = (it for it in verifier.plan.requirements if it.optional or self.subject.reviewed)
        return [link for each in judged for link in verifier.links(each)]

    def runtest(self) -> None:
        self.warnings = warnings(self.subject.findings)
        self.describe(("warning", f"{each.message} [{each.code}]") for each in self.warnings)
        if found := self.subject.faults():
            pytest.fail(
                self.subject.redact(veriplan.explain_findings(found).strip()), pytrace=False
            )
        for finding in self.subject.findings:
            if finding.code == "draft":
                pytest.skip(finding.message)


class RequirementItem(Item):
    def __init__(self, *, requirement: veriplan.Requirement, **node: Any) -> None:
        super().__init__(**node)
        self.requirement = requirement
        self.line = requirement.location.line
        self.label = ""

    @property
    def links(self) -> Sequence[veriplan.Link]:
        return self.subject.verifier.links(self.requirement)

    def runtest(self) -> None:
        result = self.subject.result(self.requirement)
        # Running one test must not fail for want of the others.
        partial = any(each.outcome == "not-run" for each in result.tests)
        excused = partial and self.subject.ledger.only_tests
        required = self.subject.verifier.settings.require_tests and not excused
        outcome, self.label, text = rule(result, required)
        self.warnings = warnings(result.findings)
        self.describe(entry(result))
        if outcome == "failed":
            pytest.fail(self.subject.redact(text), pytrace=False)
        if outcome == "skipped":
            pytest.skip(self.subject.redact(text) if result.tests else text)


def items_of(session: pytest.Session, ledger: Ledger) -> list[Item]:
    """Make an item for each requirement and each plan that the options choose."""
    root, base = ledger.project.root, session.config.rootpath
    specs: dict[str, Spec] = {}

    def node(file: str, name: str) -> dict[str, Any]:
        if file not in specs:
            path = root / file
            # Relative to rootdir, as node ids are; outside it, to the project.
            shown = path.relative_to(base).as_posix() if path.is_relative_to(base) else file
            specs[file] = Spec.from_parent(session, name=shown, nodeid=shown, path=path)
        return {"parent": specs[file], "name": name, "nodeid": f"{specs[file].nodeid}::{name}"}

    items: list[Item] = []
    for verifier in chosen_verifiers(session.config, ledger.project):
        subject, plan = Subject(verifier, ledger), verifier.plan
        if not plan.change.standing or (plan.requirements and subject.reviewed) or subject.faults():
            items.append(PlanItem.from_parent(subject=subject, **node(plan.change.folder, "plan")))
        for each in plan.requirements:
            if not each.optional:
                title = veriplan.printable(each.id.removeprefix(f"{each.capability}::"))
                place = node(each.location.file, title)
                items += [RequirementItem.from_parent(subject=subject, requirement=each, **place)]
    return items
