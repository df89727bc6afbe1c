"""The nodes that stand for specs, requirements and plans."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

import veriplan
from pytest_veriplan._ledger import Ledger, Pending, Ruling, fault_of, faults, properties
from veriplan_trace.redaction import Redactor

_ONLY_EXPLAIN = {"ir"}
"""Reviewers that speak only of a violation, for which a requirement's item fails anyway."""


class Subject:
    """A change, or the standing specs, with what its items share."""

    def __init__(self, verifier: veriplan.Verifier, ledger: Ledger) -> None:
        self.verifier = verifier
        self.ledger = ledger

    @cached_property
    def findings(self) -> tuple[veriplan.Finding, ...]:
        """Taken before any claim is checked, so that the order of items cannot change them."""
        return self.verifier.findings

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
        """Decide a requirement as if none of its tests had run."""
        links = tuple(replace(each, outcome="not-run") for each in self.verifier.links(requirement))
        folded, result = self._folded, self.verifier.result(requirement, links)
        kept = tuple(each for each in result.findings if not (folded and each.usual))
        return replace(result, findings=kept)

    def faults(self) -> list[veriplan.Finding]:
        """List the faults that no requirement's item reports."""
        found = list(self.findings)
        for requirement in self.verifier.plan.requirements:
            if requirement.optional:
                found += self.result(requirement).findings
        if self.reviewed:
            report = self.verifier.report()
            owned = {each for item in report.requirements for each in item.findings}
            found += (each for each in report.findings if each not in owned)
        return faults(dict.fromkeys(found))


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

    def reportinfo(self) -> tuple[Path, int, str]:
        # pytest takes a name that ends the node id for a dotted one, and rewrites its dots.
        return self.path, self.line - 1, f"[{self.name}]" if "." in self.name else self.name


class PlanItem(Item):
    """The findings about a change as a whole."""

    def runtest(self) -> None:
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
        self.waits = False
        """Some linked test has yet to finish, so running the item only sets `pending`."""
        self.pending: Pending | None = None
        self.ruling: Ruling | None = None

    @property
    def links(self) -> list[veriplan.Link]:
        return list(self.subject.verifier.links(self.requirement))

    def runtest(self) -> None:
        result = self.subject.result(self.requirement)
        if fault := fault_of(result):
            fault = self.subject.redact(fault)
        self.pending = Pending(result, fault, self.subject.verifier.settings.require_tests)
        self.user_properties += properties(result)
        if self.waits:
            return
        self.ruling = self.pending.rule(self.subject.ledger.settled(self.links))
        self.user_properties.insert(0, ("verdict", self.ruling.verdict))
        if self.ruling.outcome == "failed":
            pytest.fail(self.ruling.text, pytrace=False)
        if self.ruling.outcome == "skipped":
            pytest.skip(self.ruling.text)
