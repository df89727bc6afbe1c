"""Challenging the tests of a Python project, each requirement's by themselves."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any

from veriplan import InputError, Link, Project, RequirementResult
from veriplan.store import LocalCache
from veriplan.wording import counted
from veriplan_trace._age.code import Code
from veriplan_trace.challenge._choice import Chooser
from veriplan_trace.challenge._copy import Copy, files_to_copy
from veriplan_trace.challenge._faults import Fault, Source
from veriplan_trace.challenge._worker import Worker, require_runner
from veriplan_trace.fingerprint import wording_of
from veriplan_trace.links import project_links
from veriplan_trace.strength import Strength

_SLOWER = 5
_GRACE_SECONDS = 1.0
_IMPORT_SECONDS = 10.0
"""A run with a fault may take `_SLOWER` times the sound one, and these for a start or an import."""


class Challenger:
    """Use it in a `with`. The first worker starts at once, and the others when there is work."""

    def __init__(self, project: Project, *, thorough: bool = False) -> None:
        require_runner()
        self._project, self._thorough = project, thorough
        self._links = project_links(project)
        self.code = Code(project.root)
        self.digest = self.code.digest
        self._cache = LocalCache(project.root if project.settings.cache else None)
        self._text = cache(self._links.suite.text)
        self._source = cache(lambda file: Source(file, self._text(file)))
        self._stack = ExitStack()
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        self._workers: list[Worker] = []
        self.done = 0

    def __enter__(self) -> Challenger:
        scratch = TemporaryDirectory(prefix="veriplan-challenge-", ignore_cleanup_errors=True)
        self._scratch = Path(os.path.realpath(self._stack.enter_context(scratch)))
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _start(self) -> Worker:
        root, files = Path(os.path.realpath(self.code.root)), set(self._links.files)
        with suppress(InputError):
            files.update(it.source.file for it in self._project.tests.tracer.read([]) if it.source)
        names = files_to_copy(root, self.code.listed)
        worker = Worker(Copy(root, names, self._scratch / str(len(self._workers))), sorted(files))
        self._workers.append(worker)
        self._stack.callback(worker.close)
        return worker

    def run_linked(self, ids: set[str]) -> list[Link]:
        """Run the tests of some requirements on the sound code, and give every test's links."""
        first = self._start()
        if len(ids) > 1 and _cores() > 1:
            self._start()  # It collects while the first one runs.
        if broken := first.wait():
            raise InputError("the tests could not be run", "\n".join(broken))
        answer = first.ask(do="links", plans=self._project.root, ids=ids)
        if "links" not in answer:
            raise InputError("the tests could not be run: their process died", "Run `pytest`.")
        self._idle.put(first)
        return [
            replace(each, reason=each.reason.replace(str(self._scratch), ""))
            for each in answer["links"]
        ]

    def strengths(self, results: Sequence[RequirementResult]) -> list[Strength]:
        """Challenge requirements that hold by the tests of `run_linked`, on all cores."""
        count = min(_cores(), len(results))
        while len(self._workers) < count:
            self._start()
        with ThreadPoolExecutor(2 * count or 1) as pool:
            try:
                for worker in self._workers[1:]:
                    pool.submit(self._admit, worker)
                return list(pool.map(self._strength, results))
            except BaseException:
                for worker in self._workers:
                    worker.close()
                raise

    def _admit(self, worker: Worker) -> None:
        worker.wait()
        self._idle.put(worker)

    @contextmanager
    def _worker(self) -> Iterator[Worker]:
        worker = self._idle.get()
        try:
            yield worker
        finally:
            self.done += 1
            self._idle.put(worker)

    def _strength(self, result: RequirementResult) -> Strength:
        tests = list(dict.fromkeys(it.test for it in result.tests if it.outcome == "passed"))
        with self._worker() as worker:
            run = worker.ask(do="lines", tests=tests)
            if run["outcome"] != "passed":
                return Strength("unknown", f"its tests fail when they run alone: {run['why']}")
            hashes = self.code.hashes
            key = ("challenge", wording_of(result.requirement), tests, self._thorough, sys.version)
            chooser = Chooser(
                result.requirement, run["code"], run["tests"], self._source, self._text
            )
            faults = chooser.faults()
            used = {it: hashes.get(it) for it in (*chooser.read(), *(it.file for it in faults))}
            # What a test expects may also stand in a file of data or of settings.
            used |= {name: hashes[name] for name in hashes if not name.endswith(".py")}
            with suppress(TypeError, ValueError):
                return Strength.restored(self._cache.get(*key, used, run["code"]))
            strength = self._try(worker, tests, run, faults)
            if strength.grade == "survived":
                strength = strength._replace(hints=chooser.hints())
            if strength.grade != "unknown":
                self._cache.put(strength, *key, used, run["code"])
            return strength

    def _try(
        self, worker: Worker, tests: list[str], run: dict[str, Any], faults: Sequence[Fault]
    ) -> Strength:
        survivors, catches, crashes = [], [], 0
        seconds = _SLOWER * run["seconds"] + _GRACE_SECONDS
        for fault in faults:
            source = self._source(fault.file)
            found = worker.ask(
                do="tests",
                tests=tests,
                file=fault.file,
                source=source.broken(fault),
                fresh=fault.at_import,
                seconds=seconds + _IMPORT_SECONDS * fault.at_import,
            )
            if found["outcome"] == "passed":
                survivors.append(source.edit(fault))
                continue
            if found["outcome"] == "caught":
                # The fault must be the cause: without it they pass, and it made nothing crash.
                limit = seconds + _IMPORT_SECONDS
                sound = worker.ask(do="tests", tests=tests, fresh=found["fresh"], seconds=limit)
                if sound["outcome"] != "passed" and not found["fresh"]:
                    return Strength("unknown", "its tests pass on one run and fail on another")
                if sound["outcome"] == "passed" and found["slips"] <= sound["slips"]:
                    catches.append(
                        f"{found['test']} caught a fault at {fault.file}:{fault.node.lineno}"
                    )
                    if not self._thorough:
                        break
                    continue
            crashes += 1
        if catches:
            tally = f"; {len(catches)} of {counted(len(faults), 'fault')} caught" * self._thorough
            return Strength("challenged", catches[0] + tally, tuple(survivors))
        if not any(run["code"].values()):
            elsewhere = "its code runs in another process" if run["spawned"] else ""
            return Strength("unknown", elsewhere or "its tests run no line of the project")
        if not faults:
            return Strength("unknown", "no fault fits the lines that its tests run")
        reason = f"no check caught any of {counted(len(faults), 'fault')}"
        reason += f"; {crashes} only made a test crash or hang" * bool(crashes)
        reason += "; code in another process got no fault" * run["spawned"]
        return Strength("survived", reason, tuple(survivors))


def _cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1
