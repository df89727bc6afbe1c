"""Leaving out of a test file what `scaffold` wrote, so that unwritten stubs make nothing stale."""

from __future__ import annotations

import ast
import re
import warnings
from contextlib import suppress

from veriplan_trace.properties import STUB_HEADER, STUB_REASON

_SKIP = f"pytest.skip({STUB_REASON!r})"
_IMPORTS = re.compile(
    rb"(?m)^(import (pytest|hypothesis)|from hypothesis import strategies as st)\n"
)
_GAPS = re.compile(rb"\n+(?=\n(@|def |class |import |from |\w+ = ))")


def without_stubs(source: bytes) -> bytes:
    """Drop the stubs, the imports that they need, and the blank lines around both."""
    if STUB_REASON.encode() in source:
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module, lines = ast.parse(source), source.splitlines(keepends=True)
            for node in reversed(module.body):
                if isinstance(node, ast.FunctionDef) and _is_stub(node):
                    first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
                    del lines[first - 1 : node.end_lineno]
            source = b"".join(lines)
    source = source.removeprefix(STUB_HEADER.encode())
    return _GAPS.sub(b"", _IMPORTS.sub(b"", source)).strip()


def _is_stub(function: ast.FunctionDef) -> bool:
    body = function.body[bool(ast.get_docstring(function)) :]
    return bool(body) and ast.unparse(body[0]) == _SKIP
