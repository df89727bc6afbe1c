"""Telling a test that is always skipped from one that is skipped on a condition."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterator
from contextlib import suppress
from textwrap import dedent
from typing import Literal

import pytest

from pytest_veriplan._source import body_of, dotted, parse
from veriplan_trace.properties import STUB_REASON

_Skip = tuple[Literal["stub", "disabled", "skipped"], str]


def fate_of_skipped(item: pytest.Item, report: pytest.TestReport) -> _Skip:
    reason = reason_of(report)
    if reason == STUB_REASON:
        return "stub", ""
    always = _is_marked(item) or any(map(_always_skips, _decorators(item))) or _skips_itself(item)
    return "disabled" if always else "skipped", reason


def fate_of_skipped_file(module: ast.Module, report: pytest.CollectReport) -> _Skip:
    return "disabled" if any(map(_is_skip, module.body)) else "skipped", reason_of(report)


def reason_of(report: pytest.TestReport | pytest.CollectReport) -> str:
    text = report.longrepr[2] if isinstance(report.longrepr, tuple | list) else ""
    reason = " ".join(text.removeprefix("Skipped").removeprefix(":").split())
    return "" if reason == "unconditional skip" else reason


def _is_marked(item: pytest.Item) -> bool:
    """Look only at marks that the test's file gives: a hook adds one on a condition of its own."""
    marks = [*getattr(getattr(item, "callspec", None), "marks", ())]
    for node in item.listchain():
        if isinstance(node, pytest.Module | pytest.Class | pytest.Function):
            given = getattr(node.obj, "pytestmark", [])
            marks += given if isinstance(given, list | tuple) else [given]
    return any(
        each.name == "skip"
        or (each.name == "skipif" and not each.args and "condition" not in each.kwargs)
        for each in marks
    )


def _decorators(item: pytest.Item) -> Iterator[ast.expr]:
    """Only the source tells `skipif(True)` from a condition that is true today."""
    for owner in (getattr(item, "function", None), getattr(item, "cls", None)):
        with suppress(OSError, TypeError, SyntaxError):
            source = inspect.getsource(owner) if owner else "pass"
            yield from getattr(parse(dedent(source)).body[0], "decorator_list", ())


def _always_skips(decorator: ast.expr) -> bool:
    call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
    match dotted(call.func), call.args:
        case ("unittest", "skip") | ("skip",), _:
            return True
        case (*_, "skipif" | "skipIf"), [ast.Constant(value), *_]:
            return bool(value) and not isinstance(value, str)
        case (*_, "skipUnless"), [ast.Constant(value), *_]:
            return not value
    return False


def _skips_itself(item: pytest.Item) -> bool:
    function = getattr(item, "function", None)
    code = getattr(function and inspect.unwrap(function), "__code__", None)
    body = body_of(code) if code else None
    return body is not None and any(map(_is_skip, body.inevitable()))


def _is_skip(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(func)):
            return dotted(func) in (("pytest", "skip"), ("skip",), ("self", "skipTest"))
        case ast.Raise(ast.Call(func)):
            return dotted(func)[-1] == "SkipTest"
    return False
