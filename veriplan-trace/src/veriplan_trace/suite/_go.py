"""Go's `testing`, with its subtests, and the methods of testify's suites."""

from __future__ import annotations

import re
from collections.abc import Iterator

from veriplan_trace.suite._data import HOLE, Case, Fit, FoundTest, Language
from veriplan_trace.suite._names import fits
from veriplan_trace.suite._syntax import Declaration, Source, arguments, unescaped

_TEST = re.compile(r"(?!TestMain$)(?:Test|Fuzz|Example)(?![a-z])")
_STRINGS = ("interpreted_string_literal", "raw_string_literal")


def find(path: str, text: str) -> Iterator[FoundTest]:
    source = Source(path, text)
    tests = list(_functions(source))
    subtests = [it for it in _subtests(source) if any(t.start < it.start < t.end for t in tests)]
    return source.tests((*tests, *subtests), rb"/[/*]")


def _functions(source: Source) -> Iterator[Declaration]:
    for node in source.root.named_children:
        if node.type.endswith("_declaration") and _TEST.match(source.field(node, "name")):
            if node.type == "method_declaration":
                # Its suite runs it as a subtest of a function that may have any name.
                suite = re.findall(r"\w+", source.field(node, "receiver")) or [""]
                start, end = node.start_byte, node.end_byte
                yield Declaration(suite[-1], start, end + 1, start, is_test=False, run_name=HOLE)
            yield source.declare(node, is_test=True)


def _subtests(source: Source) -> Iterator[Declaration]:
    """One whose name is computed, as in a table, is only a group: its cases are its parent's."""
    for word in source.nodes_at(rb"Run\("):
        call = word.parent and word.parent.parent
        if not (call and call.type == "call_expression" and source.text(word) == "Run"):
            continue
        given = arguments(call)
        if len(given) == 2 and (given[1].type == "func_literal" or given[0].type in _STRINGS):
            text, literal = source.text(given[0]), given[0].type in _STRINGS
            name = (unescaped(text[1:-1]) if text[0] == '"' else text[1:-1]) if literal else text
            run_name = re.sub(r"\s", "_", name) if literal else HOLE
            yield Declaration(
                name, call.start_byte, call.end_byte, given[0].start_byte, literal, run_name
            )


def fit(test: FoundTest, case: Case) -> Fit:
    """The class is the package's import path, and the name is `TestA/sub_test#01`."""
    wanted, parts = "/".join(test.run_names or test.names), case.name.split("/")
    heads = ("/".join(parts[:end]) for end in range(1, len(parts) + 1))
    best = max(fits(wanted, it) for each in heads for it in (each, re.sub(r"#\d+$", "", each)))
    if not best or case.classname == test.package:
        return best
    folder = test.file.rpartition("/")[0]
    if not test.package and f"/{case.classname}".endswith(f"/{folder}" if folder else ""):
        return min(best, Fit.PATTERN)
    # Some reporters give only the last part of the import path, or none of it.
    short = f"/{test.package or folder}".endswith(f"/{case.classname}") or not case.classname
    return min(best, Fit.PATTERN) if short else Fit.NONE


GO = Language("go", (".go",), find, fit, r"_test\.go$")
