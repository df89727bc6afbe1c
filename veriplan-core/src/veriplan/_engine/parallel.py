"""Checking many changes on all cores."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import ModuleType

from veriplan._data.report import ChangeReport
from veriplan._engine.api import verifiers
from veriplan._engine.plugins import Plugins
from veriplan._engine.project import Project
from veriplan._files.project import Target

_CHANGES_PER_PROCESS = 16
"""With fewer, starting a process costs more than it saves."""

_installed = cache(Plugins)


def reports(targets: Sequence[Target], choices: Mapping[str, object]) -> Iterator[ChangeReport]:
    """Check changes with the installed plugins, and give their reports in the same order."""
    done = 0
    workers = min(_cores(), len(targets) // _CHANGES_PER_PROCESS)
    if workers > 1:
        # Whatever the pool leaves undone is done below, where a real fault is raised again.
        with suppress(Exception):
            for report in _in_processes(targets, choices, workers):
                done += 1
                yield report
    yield from (each.report() for each in verifiers(targets[done:], choices, _installed()))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_processes(
    targets: Sequence[Target], choices: Mapping[str, object], workers: int
) -> Iterator[ChangeReport]:
    context = multiprocessing.get_context("spawn")  # A fork is unsafe beside the progress thread.
    pool = ProcessPoolExecutor(workers, context, signal.signal, (signal.SIGINT, signal.SIG_DFL))
    try:
        with _main_hidden():
            answers = pool.map(_check, targets, [choices] * len(targets))
        yield from answers
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _main_hidden() -> Iterator[None]:
    """A worker imports the main module, and so would run a caller's script a second time."""
    main = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _check(target: Target, choices: Mapping[str, object]) -> ChangeReport:
    return _project(target.root, tuple(choices.items())).verifier(target).report()


@cache
def _project(root: Path, choices: tuple[tuple[str, object], ...]) -> Project:
    """A worker lives for one run, so what it has read of a project stays true."""
    return Project(root, dict(choices), _installed())
