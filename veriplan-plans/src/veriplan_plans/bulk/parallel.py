"""Checking many changes on all cores."""

from __future__ import annotations

import gc
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import zip_longest
from pathlib import Path

from veriplan import ChangeReport, Plugins, Project, Report
from veriplan.cli import chosen_settings, progress
from veriplan.layout import Target

_CHANGES_PER_PROCESS = 16
"""With fewer, starting a process costs more than it saves."""
_BATCH = 4

_Choices = Mapping[str, object]
_Checked = tuple[Target, ChangeReport]


def on_all_cores(targets: Sequence[Target], args: Namespace) -> Report:
    done: dict[Target, ChangeReport] = {}
    with progress(lambda: f"Checked {len(done):,} of {len(targets):,}"):
        done.update(reports(targets, chosen_settings(args), args.plugins))
    return Report(tuple(done[target] for target in targets))


def reports(targets: Sequence[Target], choices: _Choices, plugins: Plugins) -> Iterator[_Checked]:
    """Check changes, and yield each with its report, in no fixed order.

    Workers take batches from the front. This process takes them from the back, so no core is idle
    while they start. It also does whatever they fail at, and so raises any real fault itself.
    """
    project = cache(lambda root: Project(root, choices, plugins))
    batches = [targets[at : at + _BATCH] for at in range(0, len(targets), _BATCH)]
    workers = min(_cores(), len(targets) // _CHANGES_PER_PROCESS) - 1
    with _started(batches, choices, workers) as futures:
        for batch, future in reversed(list(zip_longest(batches, futures))):
            if future and not future.cancel() and not future.exception():
                yield from zip(batch, future.result(), strict=True)
            else:
                yield from ((it, project(it.root).verifier(it).report()) for it in batch)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _started(
    batches: Sequence[Sequence[Target]], choices: _Choices, workers: int
) -> Iterator[list[Future[list[ChangeReport]]]]:
    """Hand out as many batches as a pool will take. loky's workers do not import `__main__`."""
    futures: list[Future[list[ChangeReport]]] = []
    with ExitStack() as stack:
        if workers > 0:
            from loky import ProcessPoolExecutor  # type: ignore[import-untyped]  # noqa: PLC0415

            with suppress(OSError, RuntimeError), _interrupts_held():
                pool = ProcessPoolExecutor(workers, initializer=_start, initargs=gc.get_threshold())
                stack.enter_context(pool)
                futures.extend(pool.submit(_check, batch, choices) for batch in batches)
        try:
            yield futures
        finally:
            for future in futures:
                future.cancel()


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
