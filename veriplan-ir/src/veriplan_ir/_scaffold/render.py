"""The source of a test, and of a file with tests added."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence

from veriplan_ir._scaffold.existing import names_in
from veriplan_ir._scaffold.names import function_names
from veriplan_ir._scaffold.owed import Stub

_HEADER = '"""Tests for requirements. `veriplan scaffold` adds new ones, and edits none."""\n'
_PYTEST = {"pytest": "import pytest"}
_HYPOTHESIS = {
    "hypothesis": "import hypothesis",
    **_PYTEST,
    "st": "from hypothesis import strategies as st",
}


def _quotation(stub: Stub) -> Iterator[list[str]]:
    requirement = stub.requirement
    yield [f"Requirement: {requirement.title}"]
    yield [passage.text for passage in requirement.body]
    if stub.scenario:
        yield [f"Scenario: {stub.scenario.title}", *(step.text for step in stub.scenario.steps)]
    if stub.block:
        yield stub.block.source.text.split("\n")


def _escaped(text: str, special: str) -> str:
    """Put a backslash before the `special` characters, and spell out the unprintable ones."""
    return "".join(
        f"\\{each}" if each in special else each if each.isprintable() else ascii(each)[1:-1]
        for each in text
    )


def _literal(text: str) -> str:
    return '"' + _escaped(text, '\\"') + '"'


def _docstring(stub: Stub) -> Iterator[str]:
    def filled(text: str) -> list[str]:
        words = _escaped(" ".join(text.split()), '\\"' if '"""' in text else "\\")
        return textwrap.wrap(words, 80, break_long_words=False, break_on_hyphens=False)

    paragraphs = (
        "\n".join(row for text in each for row in filled(text)) for each in _quotation(stub)
    )
    yield from ('"""' + "\n\n".join(filter(None, paragraphs)) + '\n"""').split("\n")


def _body(stub: Stub) -> Iterator[str]:
    yield from _docstring(stub)
    if stub.assumptions:
        # The skip comes first: assumptions that few inputs meet must not fail an unwritten test.
        yield "# Delete the skip, and write the test below the assumptions."
    yield 'pytest.skip("not written")'
    yield from (f"hypothesis.assume({source})" for source in stub.assumptions)


def _test(stub: Stub, name: str) -> Iterator[str]:
    scenario = f", scenario={_literal(stub.mark.scenario)}" if stub.mark.scenario else ""
    yield f"@pytest.mark.requirement({_literal(stub.requirement.id)}{scenario})"
    if stub.arguments:
        yield "@hypothesis.given("
        yield from (f"    {key}={source}," for key, source in stub.arguments.items())
        yield ")"
    yield f"def {name}({', '.join(stub.arguments)}):"
    yield from (f"    {line}".rstrip() for line in _body(stub))


def _imports(module: ast.Module, stubs: Sequence[Stub]) -> list[str]:
    bound = {
        alias.asname or alias.name.partition(".")[0]
        for node in module.body
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    needed = _HYPOTHESIS if any(stub.arguments for stub in stubs) else _PYTEST
    return [line for name, line in needed.items() if name not in bound]


def _preamble(module: ast.Module, lines: Sequence[str]) -> int:
    """Count the lines that must stay above any import."""
    end = next((n for n, line in enumerate(lines) if not line.startswith("#")), len(lines))
    for index, node in enumerate(module.body):
        future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
        if not (future or (index == 0 and ast.get_docstring(module) is not None)):
            break
        end = node.end_lineno or end
    return end


def extended(text: str, module: ast.Module, stubs: Sequence[Stub]) -> str:
    """Add tests, and any imports that they lack, to a file's text. Its own lines stay the same."""
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    text = text.removeprefix(mark)
    newline = found[0] if (found := re.search("\r\n|\r|\n", text)) else "\n"
    text = text or _HEADER
    if not text.endswith(("\n", "\r")):
        text += newline
    lines = re.findall("[^\r\n]*(?:\r\n|\r|\n)", text)
    if imports := _imports(module, stubs):
        at = _preamble(module, lines) if module.body else len(lines)
        gap = [""] if at else []
        lines[at:at] = [line + newline for line in gap + imports]
    blanks = next((n for n, line in enumerate(reversed(lines)) if line.strip()), 0)
    taken = names_in(module)
    added: list[str] = []
    for stub in stubs:
        name = next(each for each in function_names(stub) if each not in taken)
        taken.add(name)
        added += ("", "", *_test(stub, name))
    return mark + "".join(lines) + "".join(line + newline for line in added[min(blanks, 2) :])
