"""Cleaning up when asked to stop."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def signals_unwind() -> Iterator[None]:
    """Make a request to stop an exception. Child processes and copies would outlive us."""
    caught = []
    if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
        stops = (signal.SIGTERM, signal.SIGHUP)
        caught = [each for each in stops if signal.getsignal(each) is signal.SIG_DFL]
    for each in caught:
        signal.signal(each, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for each in caught:
            signal.signal(each, signal.SIG_DFL)
