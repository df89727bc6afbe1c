"""Telling an audit how every test went, from inside whatever script or tool started pytest."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any

import pytest

from pytest_veriplan._links import Linker
from pytest_veriplan._observer import RESULTS, Observer

_OUTCOMES = {"passed": "passed", "failed": "failed", "retried": "failed"}


class Witness:
    """Writes one file for each process: the tests that it ran, and the modules that it loaded."""

    def __init__(self, config: pytest.Config, folder: str) -> None:
        self._folder = folder
        self._items: dict[str, pytest.Item] = {}
        self._results: dict[str, dict[str, Any]] = {}
        observer = config.pluginmanager.get_plugin("veriplan-observer")
        if not isinstance(observer, Observer):
            observer = Observer(Linker(config.invocation_params.dir))
            config.pluginmanager.register(observer, "veriplan-observer")
        self._observer = observer

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["veriplan_run_report"] = self._folder

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        tests = [each for each in session.items if not each.get_closest_marker("veriplan")]
        for item in tests or session.items:
            self._items[item.nodeid] = item
            self._observer.follow_anyway(item)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._results.update(getattr(report, RESULTS, {}))

    def pytest_unconfigure(self) -> None:
        ran = (self._row(self._items[it]) for it in self._results if it in self._items)
        spaces = (getattr(each, "__dict__", {}) for each in [*sys.modules.values()])
        files = {file for each in spaces if isinstance(file := each.get("__file__"), str)}
        own = (it for it in files if "-packages" not in it and not it.startswith(_stdlib()))
        report = {"tests": list(ran), "loaded": sorted(map(os.path.realpath, own))}
        draft = Path(self._folder, f"{os.getpid()}-{os.urandom(4).hex()}")
        draft.write_text(json.dumps(report), encoding="utf-8")
        draft.rename(draft.with_suffix(".json"))

    def _row(self, item: pytest.Item) -> tuple[str, str, str, str]:
        result = self._results[item.nodeid]
        outcome = _OUTCOMES.get(result["outcome"], "skipped")
        waived = any(each.kwargs.get("smoke") for each in item.iter_markers("requirement"))
        if outcome == "passed" and (waived or result["checked"] is not False):
            outcome = "checked"
        classes = (it.name for it in item.listchain() if isinstance(it, pytest.Class))
        name = "::".join((*classes, getattr(item, "originalname", item.name)))
        return os.path.realpath(item.path), name, item.name, outcome


def _stdlib() -> str:
    return str(Path(os.__file__).parent)
