"""Collecting the linked tests once, and forking for each run that is asked for."""

from __future__ import annotations

import gc
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import coverage
import pytest

from pytest_veriplan.challenge._child import in_child
from pytest_veriplan.challenge._imports import Importer
from pytest_veriplan.challenge._trial import Trial
from pytest_veriplan.checks import is_test_code

_ARGUMENTS = (
    *("--tb=no", "-q", "-p", "no:randomly", "--continue-on-collection-errors"),
    # This plugin is imported before pytest starts, and a project may make warnings errors.
    *("-W", "ignore::pytest.PytestAssertRewriteWarning"),
)
_SPAWNS = frozenset({"subprocess.Popen", "os.fork", "os.posix_spawn", "os.system", "os.exec"})
_Message = dict[str, Any]


class _Plain:
    """Turns off what the project's settings add to a run: workers, coverage and reports."""

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config, args: list[str]
    ) -> Iterator[None]:
        known = early_config.known_args_namespace
        args += ["-n0"] * hasattr(known, "numprocesses") + ["--no-cov"] * hasattr(known, "no_cov")
        known.cov_source = []
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        config.option.veriplan, config.option.xmlpath, config.option.maxfail = False, None, 0


class Server:
    def __init__(self, parent: Connection, importer: Importer, setup: _Message) -> None:
        self._parent, self._importer, self._setup = parent, importer, setup
        self._copy = Path(setup["copy"])
        self._items: dict[str, pytest.Item] = {}
        self._broken: list[str] = []
        self._here = os.getcwd()

    def serve(self) -> int:
        return pytest.main([*_ARGUMENTS], plugins=[_Plain(), self])

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Leave out the test files that cannot hold a link. To import them may take minutes."""
        if collection_path.suffix != ".py" or not collection_path.is_file():
            return None
        above = (each / "conftest.py" for each in collection_path.parents)
        sources = (collection_path, *(it for it in above if it.is_relative_to(self._copy)))
        texts = (each.read_bytes() for each in sources if each.is_file())
        named = any(b"requirement" in each or b"pytest_bdd" in each for each in texts)
        return None if named or str(collection_path) in self._setup["files"] else True

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            cause = report.longreprtext.strip().rpartition("\n")[2].removeprefix("E").strip()
            self._broken.append(f"{report.nodeid or 'the tests'} did not load: {cause}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._items = {item.nodeid: item for item in session.items}
        self._importer.note_functions()
        gc.freeze()
        self._parent.send({"broken": self._broken})
        while request := self._parent.recv():
            work = getattr(self, f"_{request['do']}")
            self._parent.send(
                in_child(partial(work, session.config, request), request.get("seconds"))
            )
        return True

    def _links(self, config: pytest.Config, request: _Message) -> _Message:
        """Run the linked tests as `pytest --veriplan` would, and give their links."""
        import veriplan  # noqa: PLC0415
        from pytest_veriplan._links import Linker  # noqa: PLC0415
        from pytest_veriplan._observer import RESULTS, Observer  # noqa: PLC0415
        from veriplan_trace.links import project_links  # noqa: PLC0415
        from veriplan_trace.suite import Suite  # noqa: PLC0415

        project, linker = veriplan.Project(request["plans"], {"profile": "lax"}), Linker(self._copy)
        linker.declared = declared = project_links(project)
        declared.suite = Suite(self._copy, project.plugins)
        observer, results = Observer(linker), dict[str, _Message]()
        links = {name: linker.links_of(item)[0] for name, item in self._items.items()}
        wanted = [
            self._items[name]
            for name, own in links.items()
            if any(request["ids"] & {*declared.catalog.resolve(each).ids} for each in own)
        ]

        class Listener:
            def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
                results.update(getattr(report, RESULTS, {}))

        for plugin in (observer, Listener()):
            config.pluginmanager.register(plugin)
        for item in wanted:
            observer.follow(item, links[item.nodeid])
        for item, following in zip(wanted, (*wanted[1:], None), strict=False):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        found = [replace(it, **results.get(name, {})) for name, own in links.items() for it in own]
        return {"outcome": "passed", "links": [*found, *linker.left_out()]}

    def _lines(self, config: pytest.Config, request: _Message) -> _Message:
        """Learn which lines some tests run."""
        spawns: list[str] = []
        sys.addaudithook(lambda event, _: spawns.append(event) if event in _SPAWNS else None)
        meter = coverage.Coverage(data_file=None, config_file=False, include=f"{self._copy}/*")
        meter.set_option("run:disable_warnings", ["no-data-collected", "no-ctracer"])
        started = time.monotonic()
        meter.start()
        result = self._tests(config, request)
        meter.stop()
        data = meter.get_data()
        files = map(Path, {*data.measured_files(), *self._importer.loaded().values()})
        found: _Message = {"code": {}, "tests": {}}
        for file in (each for each in files if each.suffix == ".py" and each.is_file()):
            kind = "tests" if is_test_code(file, self._copy) else "code"
            found[kind][file.relative_to(self._copy).as_posix()] = sorted(
                data.lines(str(file)) or ()
            )
        return result | found | {"seconds": time.monotonic() - started, "spawned": bool(spawns)}

    def _tests(self, config: pytest.Config, request: _Message) -> _Message:
        """Run some tests, perhaps with a fault. One outside any function takes a new import."""
        fresh, tests = request.get("fresh", False), request["tests"]
        if file := request.get("file"):
            self._importer.serve(path := str(self._copy / file), request["source"])
            fresh = fresh or not self._importer.patch(path)
        trial = Trial(self._copy, tests)
        if fresh:
            files = dict.fromkeys(str(self._items[each].path) for each in tests)
            for name in self._importer.loaded():
                del sys.modules[name]
            os.chdir(self._here)
            pytest.main([*_ARGUMENTS, *files], plugins=[_Plain(), trial])
        else:
            config.pluginmanager.register(trial)
            trial.run([self._items[each] for each in tests])
        if trial.result["outcome"] == "passed" and trial.result["ran"] < len(tests):
            trial.result |= {"outcome": "crashed", "why": "the tests did not load"}
        return trial.result | {"fresh": fresh}
