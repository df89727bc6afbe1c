"""Jest, Vitest, Mocha, Playwright and `node --test`, in JavaScript and TypeScript."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from veriplan_trace.suite._data import HOLE, Case, Fit, FoundTest, Language
from veriplan_trace.suite._names import fits, same_file
from veriplan_trace.suite._syntax import Declaration, Source, arguments, unescaped

if TYPE_CHECKING:
    from tree_sitter import Node

_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
# Suites often make their own variants, such as `const itOnPosix = posix ? it : it.skip`.
_TEST = r"[xf]?(?:it|test|specify)(?:[A-Z]\w*)?|[a-z]\w*(?:It|Test)"
_GROUP = r"[xf]?(?:describe|suite|context)(?:[A-Z]\w*)?|[a-z]\w*Describe"
_CALLED = rb"(?:it|It|[tT]est|specify|[dD]escribe|suite|context)\w*\s*[.(<]"
_MODIFIERS = frozenset(
    "only skip todo each for concurrent sequential serial parallel shuffle skipIf runIf fails "
    "failing fail fixme describe".split()
)
_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_STRINGS = ("string", "template_string")
_PLACEHOLDER = re.compile(r"%[psdifjoOc#$]|\$(?:\w+(?:\.\w+)*|#)")
_SEPARATOR = re.compile(" [>›] ")


def find(path: str, text: str) -> Iterator[FoundTest]:
    source = Source(path, text)
    words = {node.start_byte: node for node in source.nodes_at(_CALLED)}
    found = (_declaration(source, word) for word in words.values())
    return source.tests(filter(None, found), rb"/[/*]")


def _declaration(source: Source, word: Node) -> Declaration | None:
    """Read the call that starts at a word such as `it`, through any `.skip` or `.each(rows)`."""
    called = source.text(word)
    is_group = bool(re.fullmatch(_GROUP, called))
    if word.type == "property_identifier" and called == "test" and word.parent:
        head = word.parent  # A subtest: `t.test(...)`, unless it is a regular expression's.
    elif word.type == "identifier" and (is_group or re.fullmatch(_TEST, called)):
        head = word
    else:
        return None
    call, modifiers = _whole_call(source, head)
    given = arguments(call) if call.type == "call_expression" else []
    if not given or not _MODIFIERS.issuperset(modifiers):
        return None
    has_function = any(each.type in _FUNCTIONS for each in given[1:])
    usual = head is word and called in ("it", "test", "describe")
    if not (has_function or (usual and (given[1:] or given[0].type in _STRINGS))):
        return None
    if not has_function and given[-1].type in _STRINGS and given[1:]:
        return None  # Playwright's `test.skip(condition, "why")`.
    name, run_name = _title(source, given[0])
    if {"each", "for"} & set(modifiers):
        run_name = "%".join(_PLACEHOLDER.sub(HOLE, part) for part in run_name.split("%%"))
    first = call.parent if call.parent and call.parent.type == "await_expression" else call
    last = first.parent if first.parent and first.parent.type == "expression_statement" else first
    is_test = not (is_group or "describe" in modifiers)
    return Declaration(
        name, first.start_byte, last.end_byte, given[0].start_byte, is_test, run_name
    )


def _whole_call(source: Source, node: Node) -> tuple[Node, list[str]]:
    modifiers = []
    while (parent := node.parent) and parent.start_byte == node.start_byte:
        if parent.type == "member_expression":
            modifiers.append(source.field(parent, "property"))
        elif parent.type != "call_expression":
            break
        node = parent
    return node, modifiers


def _title(source: Source, node: Node) -> tuple[str, str]:
    """Give a title as it is written, and with a hole for each part that is computed."""
    if node.type in _STRINGS:
        parts = [
            (source.text(it), it.type == "template_substitution") for it in node.named_children
        ]
        written = unescaped("".join(text for text, _ in parts))
        run_name = unescaped("".join(HOLE if computed else text for text, computed in parts))
        return " ".join(written.split()), run_name
    if node.type == "binary_expression" and source.field(node, "operator") == "+":
        terms = []
        while node.type == "binary_expression" and source.field(node, "operator") == "+":
            node, *_, right = node.named_children
            terms.append(right)
        titles = [_title(source, each) for each in (node, *reversed(terms))]
        return " ".join(each[0] for each in titles), "".join(each[1] for each in titles)
    return "${" + " ".join(source.text(node).split()) + "}", HOLE


def fit(test: FoundTest, case: Case) -> Fit:
    """Each runner joins the titles of a test and its groups in its own way."""
    in_classname = case.classname.endswith(_SUFFIXES)
    suite_file = next((each for each in case.suites if each.endswith(_SUFFIXES)), "")
    file = case.file or (case.classname if in_classname else suite_file)
    place = same_file(test.file, file) if file else Fit.EXACT
    if not place:
        return Fit.NONE
    names = test.run_names or test.names
    readings = [case.name]  # Vitest, Playwright, jest-junit and mocha-junit-reporter.
    if case.classname == "test":  # `node --test` nests a suite for each group.
        groups = [each for each in case.suites if each != suite_file]
        readings = [" ".join((*groups, case.name))]
    if not in_classname and case.classname != case.name:  # Mocha's own reporter.
        readings.append(f"{case.classname} {case.name}")
    whole = _SEPARATOR.sub(" ", " ".join(names))
    if best := max(fits(whole, _SEPARATOR.sub(" ", each)) for each in readings):
        # A title that is all computed fits anything, so only its file can vouch for it.
        return min(best, place) if file or whole.strip(f"{HOLE} ") else Fit.POSSIBLE
    # A helper that declares tests runs them inside the groups of whoever calls it.
    return min(Fit.POSSIBLE, max(fits(f"{HOLE} {names[-1]}", f"- {each}") for each in readings))


JAVASCRIPT = Language(
    "javascript",
    _SUFFIXES,
    find,
    fit,
    r"(?:^|/)(?:tests?|__tests__|specs?|e2e)/|(?:^|[/._-])(?:test|spec|cy)\.\w+$|(?:^|/)test-[^/]*$",
)
