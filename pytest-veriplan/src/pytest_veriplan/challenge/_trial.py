"""How one run of a requirement's tests ends: they pass, a check fails, or the code crashes."""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from traceback import walk_tb
from types import FrameType
from typing import Any

import pytest

from pytest_veriplan.checks import Checks

_SLIPS = (TypeError, AttributeError, NameError, LookupError, ArithmeticError, RuntimeError)
"""What broken code raises by accident."""


class Trial:
    """A pytest plugin. It stops the run at the first check that fails."""

    def __init__(self, copy: Path, tests: Sequence[str]) -> None:
        self._copy = str(copy)
        self._checks = Checks(copy)
        self._tests = tests
        self.result: dict[str, Any] = {"outcome": "passed", "slips": set(), "ran": 0}
        """`slips` has the accidents in the code under test, whether or not something hid them."""

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [each for each in items if each.nodeid in self._tests]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.run(session.items)
        return True

    def run(self, items: Sequence[pytest.Item]) -> None:
        for item, following in zip(items, (*items[1:], None), strict=False):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            self.result["ran"] += 1
            if self.result["outcome"] == "caught":
                return

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None]:
        if sys.gettrace():  # Lines are being learnt, and nothing is broken yet.
            return (yield)
        sys.settrace(self._on_call)
        try:
            return (yield)
        finally:
            sys.settrace(None)

    def _on_call(
        self, frame: FrameType, _event: str, _argument: object
    ) -> Callable[..., Any] | None:
        code = frame.f_code
        if not code.co_filename.startswith(self._copy) or self._checks.is_own(code):
            return None
        frame.f_trace_lines = False
        return self._on_event

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> Callable[..., Any]:
        if event == "exception" and issubclass(argument[0], _SLIPS):
            if not issubclass(argument[0], RuntimeError) or argument[0] is RecursionError:
                self.result["slips"].add(
                    (argument[0].__name__, frame.f_code.co_filename, frame.f_lineno)
                )
        return self._on_event

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        if not call.excinfo or call.excinfo.errisinstance(pytest.skip.Exception):
            return
        error = call.excinfo.value
        caught = call.when == "call" and self._checks.failed(error) and not _hides_a_crash(error)
        if self.result["outcome"] == "passed" or caught:
            why = f"{type(error).__name__}: {error}".partition("\n")[0][:200]
            self.result |= {
                "outcome": "caught" if caught else "crashed",
                "test": item.nodeid,
                "why": why,
            }


def _hides_a_crash(error: BaseException) -> bool:
    """A CLI runner keeps the program's exception in its result, and the test fails on that."""
    frames = (frame for frame, _ in walk_tb(error.__traceback__))
    values = (value for frame in frames for value in frame.f_locals.values())
    kept = (getattr(each, "__dict__", {}).get("exception") for each in values if _is_result(each))
    return any(isinstance(each, Exception) for each in kept)


def _is_result(value: object) -> bool:
    return type(value).__name__.endswith("Result")
