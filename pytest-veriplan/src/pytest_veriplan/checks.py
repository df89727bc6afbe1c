"""Telling whether a test made a real check, and a failed check from a crash.

    with closing(Checks(root)) as checks:
        with checks.watch(test_function) as watch:
            test_function()
        watch.checked

A check counts only in the tests' own code: an `assert` in the code under test is none. Most tests
cannot return without a check, which their source shows, so they run untouched. The others are
traced until their first one. This module needs nothing of veriplan, nor a pytest session.
"""

from __future__ import annotations

import ast
import inspect
import re
import sys
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from traceback import walk_stack, walk_tb
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType
from unittest import IsolatedAsyncioTestCase, TestCase

import pytest

from pytest_veriplan._source import Body, Name, Site, body_of, dotted
from pytest_veriplan._tracing import Monitor, Tracer, open_tracer

__all__ = ["Checks", "Watch", "is_test_code"]

_TEST_FILE = re.compile(r"conftest$|tests?$|tests?_|\w+_tests?$")
_TEST_FOLDER = re.compile(r"(\w+_)?tests?|testing|e2e|step_defs")
_HELPER_FILE = re.compile(r"(\w+_)?(helpers?|support|steps|assertions|asserts|testing|testutils)")
_INSTALLED = {"site-packages", "dist-packages"}
_FIXTURES = {"setUp", "tearDown", "asyncSetUp", "asyncTearDown", "pytest_fixture_setup"}
"""Functions that run with a test, and whose checks are not about what it tests."""
_MOCK_CHECK = re.compile("assert_(called|awaited|any|has|not)")
_UNKNOWN = object()


@dataclass
class Watch:
    checked: bool | None = None
    """Once the test has passed, whether it made a check. None if that cannot be seen."""


class Checks:
    """Watches the tests of the project at `root`, one at a time."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._own: dict[str, bool] = {}
        self._bodies: dict[tuple[str, int, str], Body | None] = {}
        self._tracer: Tracer | Monitor | None = None

    @contextmanager
    def watch(self, test: Callable[..., object] | None) -> Iterator[Watch]:
        """Watch this thread while the block calls `test`, by whatever way."""
        function = test and inspect.unwrap(getattr(test, "__func__", test))
        code = getattr(function, "__code__", None)
        # A library may make the function, as pytest-bdd does, and leave the checks to the project.
        if code and not self.is_own(code) and code.co_name.startswith("test"):
            self._own[code.co_filename] = True
        if code is None or (self.is_own(code) and not self._body(code)):
            yield Watch()
            return
        if self._must_check(test, awaited=_is_awaited(test)):
            yield Watch(checked=True)
            return
        watch = Watch(checked=False)

        def listen(frame: FrameType) -> bool:
            watch.checked = self._counts(frame)
            return watch.checked

        tracer = self._tracer = self._tracer or open_tracer(self._lines, self.is_own)
        tracer.start(listen)
        try:
            yield watch
        finally:
            if not tracer.stop() and self._lines(code):
                watch.checked = None

    def failed(self, error: BaseException) -> bool:
        """Tell whether a test's error is one of its checks failing, as against a crash."""
        if not isinstance(error, AssertionError | pytest.fail.Exception):
            return False
        frames = list(walk_tb(error.__traceback__))
        own = [at for at, (frame, _) in enumerate(frames) if self._body(frame.f_code)]
        if not own or any(frame.f_code.co_name in _FIXTURES for frame, _ in frames):
            return False
        # Below the tests' last frame there may be a checking library, but no code under test.
        below = (Path(frame.f_code.co_filename) for frame, _ in frames[own[-1] + 1 :])
        if any(it.is_relative_to(self._root) and _INSTALLED.isdisjoint(it.parts) for it in below):
            return False
        frame, line = frames[own[-1]]
        direct = own[-1] == len(frames) - 1 or isinstance(error, pytest.fail.Exception)
        return direct or frames[-1][0].f_code.co_name == "fail" or line in self._lines(frame.f_code)

    def close(self) -> None:
        if isinstance(self._tracer, Monitor):
            self._tracer.close()
        self._tracer = None

    def _must_check(self, callee: object, awaited: bool, depth: int = 0) -> bool:
        """Tell from its source that a call cannot return without a check."""
        outer = callee.__func__ if type(callee) is MethodType else callee
        if type(outer) is not FunctionType or depth > 4:
            return False
        function = inspect.unwrap(outer, stop=self._is_helper)
        body = self._body(function.__code__) if self._is_helper(function) else None
        lazy = inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)
        if not body or lazy or (inspect.iscoroutinefunction(function) and not awaited):
            return False
        code = function.__code__
        local = (*code.co_varnames, *code.co_cellvars, *code.co_freevars)
        known = dict.fromkeys(local, _UNKNOWN)
        if inspect.ismethod(callee) and local:
            known[local[0]] = callee.__self__

        def sure(name: Name) -> bool:
            found = _look_up(name, known, function.__globals__)
            if found is _UNKNOWN:
                return not name[0] or bool(_MOCK_CHECK.match(name[-1]))
            return not self._is_helper(found)

        inevitable = list(body.inevitable())
        # An `assert` is the commonest check, and the quickest to judge.
        for statement in sorted(inevitable, key=lambda each: type(each) is not ast.Assert):
            site = body.site(statement)
            if site and (site.sure or any(map(sure, site.calls))):
                return True
        for statement in inevitable:
            value = getattr(statement, "value", None)
            call = value.value if isinstance(value, ast.Await) else value
            if isinstance(call, ast.Call):
                helper = _look_up(dotted(call.func), known, function.__globals__)
                if self._must_check(helper, call is not value, depth + 1):
                    return True
        return False

    def _counts(self, frame: FrameType) -> bool:
        """Tell whether the site that a frame has reached is a check that could fail the test."""
        body = self._body(frame.f_code)
        if not (body and self._is_check(body.sites[frame.f_lineno], frame)):
            return False
        for caller, line in walk_stack(frame):
            around = self._body(caller.f_code)
            if caller.f_code.co_name in _FIXTURES or (around and line in around.muffled):
                return False
            if caller.f_code.co_name == "pytest_runtest_call":
                break
        return True

    def _is_check(self, site: Site, frame: FrameType) -> bool:
        def value(name: Name) -> object:
            return _look_up(name, frame.f_locals, frame.f_globals)

        return (
            site.sure
            or any(not self._is_helper(value(name)) for name in site.calls)
            or any(_is_expectation(value(name)) for name in site.enters)
        )

    def _is_helper(self, value: object) -> bool:
        function = value.__func__ if type(value) is MethodType else value
        return type(function) is FunctionType and self.is_own(function.__code__)

    def _lines(self, code: CodeType) -> Container[int]:
        if self._own.get(code.co_filename) is False:
            return ()
        body = self._body(code)
        return body.sites if body else ()

    def _body(self, code: CodeType) -> Body | None:
        if not self.is_own(code):
            return None
        key = code.co_filename, code.co_firstlineno, code.co_name
        if key not in self._bodies:
            self._bodies[key] = body_of(code)
        return self._bodies[key]

    def is_own(self, code: CodeType) -> bool:
        """Whether it is the tests' code, as against what they test."""
        file = code.co_filename
        if file not in self._own:
            self._own[file] = is_test_code(Path(file), self._root)
        return self._own[file]


def is_test_code(path: Path, root: Path) -> bool:
    inside = path.is_relative_to(root)
    parts = path.relative_to(root).parts if inside else path.parts
    if path.suffix != ".py" or _INSTALLED.intersection(parts) or path.is_relative_to(_stdlib()):
        return False
    if _TEST_FILE.match(path.stem):
        return True
    if not inside:
        return False
    if any(map(_TEST_FOLDER.fullmatch, parts[:-1])) or _is_rewritten(path):
        return True
    return bool(_HELPER_FILE.fullmatch(path.stem)) and any(path.parent.glob("test_*.py"))


def _is_rewritten(path: Path) -> bool:
    """Tell whether pytest rewrote a file's asserts, as `register_assert_rewrite` has it do."""
    name = path.parent.name if path.stem == "__init__" else path.stem
    modules = (module for key, module in [*sys.modules.items()] if key.endswith(name))
    spaces = (getattr(each, "__dict__", {}) for each in modules)
    return any("@pytest_ar" in each and each.get("__file__") == str(path) for each in spaces)


@cache
def _stdlib() -> Path:
    return Path(inspect.__file__).parent


def _is_awaited(test: object) -> bool:
    """A plain `TestCase` calls an `async def` test, drops the coroutine, and passes."""
    owner = getattr(test, "__self__", None)
    return not isinstance(owner, TestCase) or isinstance(owner, IsolatedAsyncioTestCase)


def _is_expectation(value: object) -> bool:
    kinds = "RaisesContext", "RaisesExc", "RaisesGroup", "WarningsChecker", "_AssertRaisesContext"
    return type(value).__name__ in kinds


def _look_up(name: Name, local: Mapping[str, object], outer: Mapping[str, object]) -> object:
    """Find what a dotted name stands for, and run none of the project's code in doing so."""
    value = local[name[0]] if name[0] in local else outer.get(name[0], _UNKNOWN)
    for part in name[1:]:
        if value is _UNKNOWN:
            break
        owner, value = value, inspect.getattr_static(value, part, _UNKNOWN)
        if type(value) is staticmethod or type(value) is classmethod:
            value = value.__func__
        elif type(value) is FunctionType and not issubclass(type(owner), type | ModuleType):
            value = MethodType(value, owner)
    return value
