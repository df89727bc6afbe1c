"""Putting the parts of a `--veriplan` run together."""

from __future__ import annotations

import pytest

import veriplan
from pytest_veriplan._collect import Collection
from pytest_veriplan._junit import junit_parts
from pytest_veriplan._ledger import Ledger
from pytest_veriplan._links import Linker
from pytest_veriplan._observer import Observer
from pytest_veriplan._order import Controller, OneProcess, Worker
from pytest_veriplan._plugins import Allure, Html, Testmon
from pytest_veriplan._project import open_project
from pytest_veriplan._reports import Entries, Summary
from pytest_veriplan._select import names_only_tests
from pytest_veriplan._suite import Suite


def register(config: pytest.Config) -> None:
    project = open_project(config)
    ledger = Ledger(project, names_only_tests(config, project.root))
    suite, linker = Suite(config, project.root), Linker(project.root)
    observer = Observer(linker)
    collection = Collection(config, suite, linker, observer, ledger)
    parts: list[object] = [ledger, suite, observer, collection]
    parts += [Entries(), *junit_parts(config, linker)]
    if config.getoption("allure_report_dir", None):
        parts.append(Allure())
    if hasattr(config.option, "testmon"):
        parts.append(Testmon())
    if hasattr(config, "workerinput"):
        parts.append(Worker(config, ledger))
    else:
        summary = Summary(ledger)
        parts += [OneProcess(), Controller(ledger), summary, Saver(config, ledger)]
        if config.getoption("htmlpath", None):
            parts.append(Html(summary))
    for part in parts:
        config.pluginmanager.register(part, f"veriplan-{type(part).__name__.lower()}")


class Saver:
    """Stores the outcomes for `veriplan coverage`."""

    def __init__(self, config: pytest.Config, ledger: Ledger) -> None:
        self._dry = any(config.getoption(each, False) for each in ("collectonly", "setuponly"))
        self._ledger = ledger

    def pytest_sessionfinish(self) -> None:
        if self._ledger.heard and not self._dry:
            veriplan.save_links(self._ledger.project, self._ledger.links)
