"""Working with other pytest plugins. None of them is a dependency."""

from __future__ import annotations

import hashlib
from collections.abc import Generator
from html import escape

import pytest

from pytest_veriplan._items import Item, RequirementItem
from pytest_veriplan._junit import TITLE
from pytest_veriplan._reports import Summary, headed


class Html:
    """pytest-html: the counts above the table, and a column for a test's requirements."""

    def __init__(self, summary: Summary) -> None:
        self._summary = summary

    @pytest.hookimpl(optionalhook=True)
    def pytest_html_results_summary(self, prefix: list[str]) -> None:
        prefix.insert(0, f'<p class="veriplan"><strong>{escape(self._summary.tally)}</strong></p>')

    @pytest.hookimpl(optionalhook=True)
    def pytest_html_results_table_header(self, cells: list[str]) -> None:
        cells.insert(2, '<th class="sortable" data-column-type="requirement">Requirement</th>')

    @pytest.hookimpl(optionalhook=True)
    def pytest_html_results_table_row(self, report: pytest.TestReport, cells: list[str]) -> None:
        if not cells:  # Another plugin has dropped the row.
            return
        shown: list[str] = []
        for name, value in getattr(report, "user_properties", ()):
            if name in ("requirement", "sentence"):
                shown.append(escape(str(value)))
            elif name == "scenario" and shown:
                shown[-1] += f" ({escape(str(value))})"
        if hasattr(report, TITLE):  # pytest-html would take a title's `<` for markup.
            cells[:] = [each.replace(report.nodeid, escape(report.nodeid)) for each in cells]
        cells.insert(2, f'<td class="col-requirement">{"<br>".join(shown)}</td>')


class Allure:
    """Allure: requirements by change and capability, each with its entry."""

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        __tracebackhide__ = True
        try:
            return (yield)
        finally:
            if isinstance(item, Item):
                _describe(item)


def _describe(item: Item) -> None:
    import allure  # type: ignore[import-not-found,unused-ignore]  # noqa: PLC0415

    change = item.subject.verifier.plan.change
    group = "Standing specs" if change.standing else change.name
    allure.dynamic.parent_suite(group)
    allure.dynamic.epic(group)
    capability = item.requirement.capability if isinstance(item, RequirementItem) else "plan"
    allure.dynamic.suite(capability)
    allure.dynamic.feature(capability)
    if "[" in item.name:
        # Allure cuts a name there, and would show two such requirements as tries of one.
        digest = hashlib.sha256(item.name.encode()).hexdigest()[:8]
        allure.dynamic.parameter("title", digest, mode=allure.parameter_mode.HIDDEN)
    rows = (f"<p><b>{name}:</b> {escape(value)}</p>" for name, value in headed(item.entry))
    allure.dynamic.description_html("".join(rows))


class Testmon:
    """pytest-testmon, which runs only the tests whose Python code has changed."""

    def __init__(self) -> None:
        self._ours: set[str] = set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        """Have it deselect tests rather than hide their files, where their links would be lost."""
        if selector := session.config.pluginmanager.get_plugin("TestmonSelect"):
            selector.deselected_files = set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Keep requirements out of its records: it cannot tell when a spec has changed."""
        if hasattr(report, TITLE):
            self._ours.add(report.nodeid)
        covered = getattr(report, "nodes_files_lines", None) or {}
        for nodeid in self._ours.intersection(covered):
            del covered[nodeid]
