"""pytest and unittest."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from veriplan_trace.suite._data import Case, Fit, FoundTest, Language
from veriplan_trace.suite._syntax import Declaration, Source

if TYPE_CHECKING:
    from tree_sitter import Node

_FIXTURE = re.compile(r"@[\w.]*fixture\b")
_HOLDERS = ("block", "ERROR", "_statement", "_clause")


def find(path: str, text: str) -> Iterator[FoundTest]:
    source = Source(path, text)
    return source.tests(_declarations(source), b"#")


def _declarations(source: Source) -> Iterator[Declaration]:
    _add_docstring(source, source.whole, source.root)
    stack = [(each, source.whole) for each in source.root.named_children]
    while stack:
        first, group = stack.pop()
        node = first.child_by_field_name("definition") or first
        body = node.child_by_field_name("body")
        if body and node.type in ("class_definition", "function_definition"):
            found = source.declare(node, is_test=node.type == "function_definition", first=first)
            found.decorators = [
                source.excerpt(it) for it in first.children if it.type == "decorator"
            ]
            _add_docstring(source, found, body)
            if not found.is_test:
                stack += ((each, found) for each in body.named_children)
                yield found
            elif found.name.startswith("test"):
                if not any(_FIXTURE.match(each.text) for each in found.decorators):
                    yield found
        elif source.data.startswith(b"pytestmark", node.start_byte):
            group.decorators.append(source.excerpt(node))
        elif node.type.endswith(_HOLDERS):
            stack += ((each, group) for each in node.named_children)


def _add_docstring(source: Source, owner: Declaration, body: Node) -> None:
    first = next((each for each in body.named_children if each.type != "comment"), None)
    if first and first.type == "expression_statement" and first.children[0].type == "string":
        owner.comments.append(source.excerpt(first))


def fit(test: FoundTest, case: Case) -> Fit:
    """pytest writes `tests.test_a.Class` and `test_b[1]`; unittest's subtests add ` (i=1)`."""
    if re.split(r"[\[ (@]", case.name, maxsplit=1)[0] != test.name:
        return Fit.NONE
    groups = test.names[:-1]
    place = ".".join((test.file.removesuffix(".py").replace("/", "."), *groups))
    if case.classname == place:
        return Fit.EXACT
    # The runner may have started in a folder above or below the root.
    if f".{place}".endswith(f".{case.classname}") or case.classname.endswith(f".{place}"):
        return Fit.PATTERN
    # A class that inherits the test runs it under its own name.
    return Fit.POSSIBLE if groups else Fit.NONE


PYTHON = Language("python", (".py",), find, fit, r"(?:^|/)test[^/]*$|_tests?\.py$")
