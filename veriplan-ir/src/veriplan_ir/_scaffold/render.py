"""The source of a test, and of a file with tests added.

Names are ASCII, short enough for a line, and the same on every run.
"""

from __future__ import annotations

import ast
import hashlib
import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import count

from veriplan_ir._scaffold.owed import (
    Stub,
)
from veriplan_trace.properties import STUB_HEADER, STUB_REASON

_PYTEST = {"pytest": "import pytest"}
_HYPOTHESIS = {
    "hypothesis": "import hypothesis",
    **_PYTEST,
    "st": "from hypothesis import strategies as st",
}
_LONGEST = 81  # With `def ` and `():`, a line of 88.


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
    yield f'pytest.skip("{STUB_REASON}")'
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
    text = text or STUB_HEADER
    if not text.endswith(("\n", "\r")):
        text += newline
    lines = re.findall("[^\r\n]*(?:\r\n|\r|\n)", text)
    if imports := _imports(module, stubs):
        at = _preamble(module, lines) if module.body else len(lines)
        gap = [""] if at else []
        lines[at:at] = [line + newline for line in gap + imports]
    blanks = next((n for n, line in enumerate(reversed(lines)) if line.strip()), 0)
    taken = _names_in(module)
    added: list[str] = []
    for stub in stubs:
        name = next(each for each in _function_names(stub) if each not in taken)
        taken.add(name)
        added += ("", "", *_test(stub, name))
    return mark + "".join(lines) + "".join(line + newline for line in added[min(blanks, 2) :])


def _names_in(module: ast.Module) -> set[str]:
    """Find the names that a new test must not shadow."""
    return {
        name
        for node in ast.walk(module)
        for field in ("name", "asname", "id")
        if isinstance(name := getattr(node, field, None), str)
    }


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]


def _slug(text: str) -> str:
    """A hash stands for letters that ASCII lacks, so that titles in other scripts differ."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    words = re.findall("[a-z0-9]+", plain.casefold())
    lost = any(c.isalnum() and not c.isascii() for c in plain.casefold())
    return "_".join([*words, _digest(text)] if lost or not words else words)


def _candidates(name: str, identity: str) -> Iterator[str]:
    if len(name) <= _LONGEST:
        yield name
    for attempt in count():
        yield f"{name[: _LONGEST - 7].rstrip('_')}_{_digest(f'{identity} {attempt}')}"


def _function_names(stub: Stub) -> Iterator[str]:
    """Offer names without end, the best first."""
    requirement = stub.requirement
    title = _slug(requirement.id.removeprefix(f"{requirement.capability}::"))
    if stub.block:
        name = f"test_prop_{_slug(requirement.capability)}_{title}"
    else:
        # The prefix `test_prop_` is how a property is known.
        name = f"test_the_{title}" if f"{title}_".startswith("prop_") else f"test_{title}"
        name += f"_{_slug(stub.scenario.title)}" if stub.scenario else ""
    return _candidates(name, f"{requirement.id} {stub.mark.scenario}")


def file_names(capability: str, *, properties: bool) -> Iterator[str]:
    """Properties have a file of their own, so that the other tests run without Hypothesis."""
    name = f"test_{_slug(capability)}{'_properties' if properties else ''}"
    return (f"{each}.py" for each in _candidates(name, capability))
