"""Checking many changes on all cores."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from types import ModuleType

from veriplan._data.report import ChangeReport
from veriplan._engine.plugins import Plugins
from veriplan._engine.project import Project
from veriplan.layout import Target

_CHANGES_PER_PROCESS = 16
"""With fewer, starting a process costs more than it saves."""
_BATCH = 4
_BATCHES_AHEAD = 2

_Choices = Mapping[str, object]
_Checked = tuple[Target, ChangeReport]


def reports(targets: Sequence[Target], choices: _Choices, plugins: Plugins) -> Iterator[_Checked]:
    """Check changes, and yield each with its report, in no fixed order.

    This process works too, so no core is idle while the others start. It also does whatever they
    leave undone, and so raises any real fault itself.
    """
    project = cache(lambda root: Project(root, choices, plugins))
    left = deque(targets)
    processes = min(_cores(), len(targets) // _CHANGES_PER_PROCESS)
    with closing(_Workers(processes - 1, choices)) as workers:
        while left or workers.busy:
            workers.take_from(left)
            if left:
                target = left.pop()
                yield target, project(target.root).verifier(target).report()
            yield from workers.finished(left, wait=not left)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Workers:
    """Other processes, with the installed plugins. After one fault they get no more work."""

    def __init__(self, count: int, choices: _Choices) -> None:
        self._room = count * _BATCHES_AHEAD
        self._choices = choices
        self._pool: ProcessPoolExecutor | None = None
        self.busy: dict[Future[list[ChangeReport]], list[Target]] = {}
        if count > 0:
            context = multiprocessing.get_context("spawn")  # A fork is unsafe beside a thread.
            with suppress(OSError, NotImplementedError):
                self._pool = ProcessPoolExecutor(count, context, _start, gc.get_threshold())

    def take_from(self, left: deque[Target]) -> None:
        while self._pool and left and len(self.busy) < self._room:
            batch = [left.popleft() for _ in range(min(_BATCH, len(left)))]
            try:
                with _main_hidden(), _interrupts_held():
                    self.busy[self._pool.submit(_check, batch, self._choices)] = batch
            except (OSError, RuntimeError):
                self._give_back(batch, left)

    def finished(self, left: deque[Target], *, wait: bool) -> Iterator[_Checked]:
        for future in [each for each in self.busy if wait or each.done()]:
            batch = self.busy.pop(future)
            if future.exception():
                self._give_back(batch, left)
            else:
                yield from zip(batch, future.result(), strict=True)

    def _give_back(self, batch: list[Target], left: deque[Target]) -> None:
        left.extend(batch)
        self._room = 0

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


@contextmanager
def _main_hidden() -> Iterator[None]:
    """A worker imports the main module, and so would run a caller's script a second time."""
    main = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A new worker inherits this, so Ctrl-C cannot make it print a traceback as it starts."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start(*thresholds: int) -> None:
    gc.set_threshold(*thresholds)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})


def _check(batch: Sequence[Target], choices: _Choices) -> list[ChangeReport]:
    settings = tuple(choices.items())
    return [_project(each.root, settings).verifier(each).report() for each in batch]


@cache
def _project(root: Path, choices: tuple[tuple[str, object], ...]) -> Project:
    """A worker lives for one run, so what it has read of a project stays true."""
    return Project(root, dict(choices))
