"""What a test is linked to. Everything else asks `Linker.links_of`."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

import veriplan
from pytest_veriplan import mark_of_tag
from pytest_veriplan._skips import fate_of_skipped_file
from pytest_veriplan._source import dotted, parse
from veriplan_trace.links import ProjectLinks
from veriplan_trace.suite import FoundTest

_USAGE = (
    'Write @pytest.mark.requirement("capability::Title"), '
    'with scenario="..." or smoke="why it needs no check" if you like.'
)


class Linker:
    """Reads the links of the tests of the project at `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.declared: ProjectLinks | None = None
        """The links file and the comments, once a project is open."""
        self._collected: set[FoundTest] = set()
        self.shown = cache(lambda path: Path(os.path.relpath(path, root)).as_posix())

    def links_of(self, item: pytest.Item) -> tuple[list[veriplan.Link], list[veriplan.Finding]]:
        """List a test's links, and a blocker for each that cannot be read."""
        links, faults = [], []
        for mark in _marks(item):
            place = self._place(item)
            scenario, smoke = mark.kwargs.get("scenario"), mark.kwargs.get("smoke", "")
            if (
                mark.args
                and all(isinstance(each, str) for each in (*mark.args, smoke))
                and isinstance(scenario, str | None)
                and mark.kwargs.keys() <= {"scenario", "smoke"}
                and ("smoke" not in mark.kwargs or smoke.strip())
            ):
                links += [
                    veriplan.Link(
                        item.nodeid, each, scenario, location=place, smoke=smoke, source=place
                    )
                    for each in mark.args
                ]
            else:
                message = f"{item.nodeid} has a requirement mark that cannot be read"
                faults.append(veriplan.Finding("unknown-link", "blocker", message, place, _USAGE))
        links += (replace(each, test=item.nodeid) for each in self._declared_on(item))
        return list(dict.fromkeys(links)), faults

    def left_out(self) -> list[veriplan.Link]:
        """List the declared links of the tests that pytest has not collected, in any language."""
        declared = self.declared.declared if self.declared else ()
        return [it.link for it in declared if not (it.is_marker or it.test in self._collected)]

    def _declared_on(self, item: pytest.Item) -> list[veriplan.Link]:
        """Go by an item's names. One that is inherited or made by a library has only its place."""
        if not (self.declared and self.declared.files):
            return []
        suite, files = self.declared.suite, self.declared.files
        file = self._from_code(item.path)
        classes = (it.name for it in item.listchain() if isinstance(it, pytest.Class))
        name = "::".join((file, *classes, getattr(item, "originalname", item.name)))
        tests = self.declared.named(name)[-1:] if file in files else []
        if not tests and (place := self._place(item)):
            file = self._from_code(self.root / place.file)
            tests = suite.at(file, place.line) if file in files else []
        self._collected.update(tests)
        return [link for test in tests for link in self.declared.on(test)]

    def _from_code(self, path: Path) -> str:
        """Name a file from the root of the code, which for a store is not that of the plans."""
        assert self.declared
        root = self.declared.suite.root
        return (
            self.shown(path) if root == self.root else Path(os.path.relpath(path, root)).as_posix()
        )

    def links_of_skipped(self, path: Path, report: pytest.CollectReport) -> list[veriplan.Link]:
        """Find the marks in a file that skipped itself as it was imported, and so has no items."""
        try:
            module = parse(path.read_bytes())
        except (OSError, SyntaxError, ValueError):
            return []
        outcome, reason = fate_of_skipped_file(module, report)
        declared: list[veriplan.Link] = []
        if self.declared and (file := self._from_code(path)) in self.declared.files:
            self._collected.update(tests := self.declared.suite.tests([file]))
            declared += (link for test in tests for link in self.declared.on(test))
        return [replace(each, outcome=outcome, reason=reason) for each in declared] + [
            veriplan.Link(
                report.nodeid, name.value, None, outcome, place, reason=reason, source=place
            )
            for call in ast.walk(module)
            if isinstance(call, ast.Call) and dotted(call.func)[-2:] == ("mark", "requirement")
            for place in [veriplan.Location(self.shown(path), call.lineno)]
            for name in call.args
            if isinstance(name, ast.Constant) and isinstance(name.value, str)
        ]

    def _place(self, item: pytest.Item) -> veriplan.Location:
        """Find a test's code: it may be inherited from another file, or made by a library."""
        file, line, _ = item.location
        path = Path(os.path.normpath(item.config.rootpath / file))
        if path != item.path and ("site-packages" in path.parts or self.root not in path.parents):
            path, line = item.path, 0
        return veriplan.Location(self.shown(path), (line or 0) + 1)


def _marks(item: pytest.Item) -> Iterator[pytest.Mark]:
    for mark in item.iter_markers():
        if mark.name == "requirement":
            yield mark
        elif tagged := mark_of_tag(mark.name):  # pytest-bdd makes these of an Examples' tags.
            yield tagged.mark
