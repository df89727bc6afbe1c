"""Hearing of the lines that run in a few chosen functions, beside coverage tools and debuggers."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Container
from contextlib import suppress
from types import CodeType, FrameType
from typing import Any

Lines = Callable[[CodeType], Container[int]]
"""Gives the lines of a function that are of interest. It is asked on each call, so be quick."""
Chosen = Callable[[CodeType], bool]
"""Tells, without reading its source, whether a function may have such lines."""
Listener = Callable[[FrameType], bool]
"""Is told of a frame that has reached such a line, and says whether it has heard enough."""


class Tracer:
    """Uses `sys.settrace`, and passes every event on to the tracer that it displaces."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._listener: Listener | None = None
        self._displaced: Any = None
        self._installed = self._on_call

    def start(self, listener: Listener) -> None:
        self._listener, self._displaced = listener, sys.gettrace()
        sys.settrace(self._installed)

    def stop(self) -> bool:
        """Return False if lines were missed, as something else took over."""
        whole = self._listener is None or sys.gettrace() is self._installed
        if self._listener and whole:
            sys.settrace(self._displaced)
        self._listener = None
        return whole

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        theirs = self._displaced
        if theirs:
            theirs = theirs(frame, event, argument)
            sys.settrace(self._installed)  # coverage.py puts itself back whenever it is called.
        lines = self._lines(frame.f_code)
        return self._follower(lines, theirs) if lines else theirs

    def _follower(self, lines: Container[int], theirs: Any) -> Any:
        def on_event(frame: FrameType, event: str, argument: object) -> Any:
            nonlocal theirs
            if theirs:
                theirs = theirs(frame, event, argument) or theirs
            listener = self._listener
            if event == "line" and frame.f_lineno in lines and listener and listener(frame):
                self.stop()
            return on_event

        return on_event


class Monitor:
    """Uses `sys.monitoring`, under which a line of no interest costs nothing the second time."""

    def __init__(self, lines: Lines, chosen: Chosen, monitoring: Any, tool: int) -> None:
        self._lines = lines
        self._chosen = chosen
        self._monitoring = monitoring
        self._tool = tool
        self._listener: Listener | None = None
        self._thread = 0
        monitoring.register_callback(tool, monitoring.events.PY_START, self._on_start)
        monitoring.register_callback(tool, monitoring.events.LINE, self._on_line)
        # Left on between tests: each switch makes Python prepare every function anew.
        monitoring.set_events(tool, monitoring.events.PY_START)

    def start(self, listener: Listener) -> None:
        self._listener, self._thread = listener, threading.get_ident()

    def stop(self) -> bool:
        self._listener = None
        return True

    def close(self) -> None:
        monitoring = self._monitoring
        monitoring.set_events(self._tool, 0)
        for event in (monitoring.events.PY_START, monitoring.events.LINE):
            monitoring.register_callback(self._tool, event, None)
        monitoring.free_tool_id(self._tool)
        monitoring.restart_events()  # The next user of this id must hear what was switched off.

    def _on_start(self, code: CodeType, _offset: int) -> object:
        if not self._listener and self._chosen(code):
            return None  # Reading every test that is not watched would slow the whole suite.
        if not self._lines(code):
            return self._monitoring.DISABLE
        self._monitoring.set_local_events(self._tool, code, self._monitoring.events.LINE)
        return None  # With this event off, Python 3.13.0 misses the line of a one-line function.

    def _on_line(self, code: CodeType, line: int) -> object:
        if line not in self._lines(code):
            return self._monitoring.DISABLE
        listener = self._listener
        if listener and threading.get_ident() == self._thread and listener(sys._getframe(1)):
            self.stop()
        return None


def open_tracer(lines: Lines, chosen: Chosen) -> Tracer | Monitor:
    """Choose the quickest way that this Python has free."""
    if monitoring := getattr(sys, "monitoring", None):
        for tool in (4, 3):  # The ids that Python sets aside for no kind of tool.
            with suppress(ValueError):
                monitoring.use_tool_id(tool, "veriplan")
                return Monitor(lines, chosen, monitoring, tool)
    return Tracer(lines)
