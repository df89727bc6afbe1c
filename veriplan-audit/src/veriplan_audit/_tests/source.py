"""What each test in a file does, in a form that other edits of the file leave alone.

A test is its own tokens, the definitions in the file that it uses, and the set-up around it:
whatever runs without being called, such as a `beforeEach` or an autouse fixture.
"""

from __future__ import annotations

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from veriplan_audit._tests.checks import case_table, count_cases, count_checks, is_stub, is_switch
from veriplan_trace.suite import FoundTest, Suite, syntax_tree

if TYPE_CHECKING:
    from tree_sitter import Node

_RUNS_UNCALLED = re.compile(
    r"(?i:pytest\w+|collect_ignore\w*|(?:async)?(?:set_?up|tear_?down)\w*|mochaHooks)"
    r"|__(?!all__)\w+__|load_tests|TestMain|init|run"
)
_AUTOMATIC = re.compile(rb"\bautouse\s*=\s*True|@(?:Before|After)")
_FOCUS = re.compile(r"(?m)^[^/\n]*\b(?:(?:it|test|describe|suite)\.only|fit|fdescribe)\s*[.(]")
_HEADING = re.compile(
    r"(?m)^[\s#/*]*(?:(?:async )?def (?P<name>test\w*)\(|(?:it|test)\(([\"'`])(?P<title>.+?)\2,)"
)
_INERT = frozenset(
    "comment line_comment block_comment import_declaration package_clause use_declaration "
    "package_declaration future_import_statement hash_bang_line empty_statement".split()
)
_RESPELT = frozenset({"string", "number", "float", "integer"})
_WHOLE = frozenset(
    "return_statement assert_statement assignment variable_declarator arguments argument_list "
    "arrow_function pair keyword_argument".split()
)
"""Here an expression means the same with brackets around it."""
_PATTERN_NAMES = ("identifier", "shorthand_property_identifier_pattern")


class Test(NamedTuple):
    found: FoundTest
    digest: str
    """Of all that it does, but for its name and any mark that turns it off."""
    off: bool
    """It is marked as skipped, or as expected to fail."""
    stub: bool
    checks: int
    cases: int
    """The rows of its `parametrize` or `each`, or 0 if it has none that can be counted."""


@dataclass(eq=False)
class _Piece:
    """A statement, or the share of one that defines a name."""

    nodes: Sequence[Node]

    @cached_property
    def tokens(self) -> list[str]:
        return list(_tokens(self.nodes))

    @cached_property
    def checks(self) -> int:
        return sum(map(count_checks, self.nodes))


@dataclass(slots=True)
class _Scope:
    outer: _Scope | None
    set_up: list[_Piece] = field(default_factory=list)
    defined: defaultdict[str, list[_Piece]] = field(default_factory=lambda: defaultdict(list))

    def outwards(self) -> list[_Scope]:
        return [self, *(self.outer.outwards() if self.outer else ())]

    def value(self, node: Node) -> Node:
        """Give what was last assigned to a name, or else the node itself."""
        pieces = (it for each in self.outwards() for it in each.defined.get(_text(node), ())[::-1])
        return next((it.nodes[0].children[-1] for it in pieces if it.nodes[0].children), node)

    def with_uses(self, pieces: Iterable[_Piece]) -> list[_Piece]:
        """Add the definitions that these pieces use, directly or not."""
        found, scopes = list(pieces), self.outwards()
        seen = set(found)
        for piece in found:
            for word in dict.fromkeys(piece.tokens):
                used = [
                    it for each in scopes for it in each.defined.get(word, ()) if it not in seen
                ]
                seen.update(used)
                found += used
        return found


class TestFile:
    """A file of test code. If its language or syntax is not known, it is not `readable`."""

    def __init__(self, suite: Suite, name: str, text: str) -> None:
        self.focused = not name.endswith(".py") and bool(_FOCUS.search(text))
        """One of its tests has `.only`, which turns the others off."""
        self._top = _Scope(None)
        self._placed: list[tuple[FoundTest, Sequence[Node], _Scope]] = []
        root = syntax_tree(name.removesuffix(".snap"), text)
        self.readable = root is not None and not root.has_error
        if root and self.readable:
            self._read(root, _places(suite.parse(name, text), text), self._top, 0)
        if name.endswith(".rs") and "tests/" not in name:  # The rest of the file is the product.
            self._top.set_up.clear()
            self._top.defined.clear()

    @cached_property
    def tests(self) -> list[Test]:
        tests = [self._test(*each) for each in self._placed]
        last = {each.found.id: each for each in tests}
        # In Python, a second function of one name takes the place of the first.
        hidden = (it.found.file.endswith(".py") and last[it.found.id] is not it for it in tests)
        return [it._replace(off=it.off or gone) for it, gone in zip(tests, hidden, strict=True)]

    def at(self, line: int) -> Test | None:
        return next((it for it in self.tests if it.found.span[0] <= line <= it.found.span[1]), None)

    @property
    def set_up(self) -> str:
        return _digest(self._top.with_uses(self._top.set_up))

    @cached_property
    def definitions(self) -> dict[str, str]:
        """Hash each name that it defines for others. Those that it imports count where used."""
        top = self._top
        own = (it for it in top.defined.items() if not all(map(_is_import, it[1])))
        return {name: _digest(top.with_uses(pieces)) for name, pieces in own}

    @cached_property
    def checks(self) -> int:
        """Count those anywhere in the file."""
        pieces = (*self._top.set_up, *(it for each in self._top.defined.values() for it in each))
        return sum(each.checks for each in pieces) + sum(each.checks for each in self.tests)

    def _read(
        self, node: Node, tests: list[tuple[int, int, FoundTest]], scope: _Scope, depth: int
    ) -> None:
        at = 0
        children = node.children
        for index, child in enumerate(children):
            first = at
            while at < len(tests) and tests[at][0] < child.end_byte:
                at += 1
            if inside := tests[first:at]:
                start, end, test = inside[0]
                if start <= child.start_byte or not child.children or depth > 100:
                    own = [it for it in children[index:] if it.start_byte < end]
                    self._placed.append((test, own, scope))
                else:
                    self._read(child, inside, _Scope(scope), depth + 1)
            elif not (at and child.start_byte < tests[at - 1][1]):
                _add_statement(child, scope)

    def _test(self, found: FoundTest, nodes: Sequence[Node], scope: _Scope) -> Test:
        own = _Piece(nodes)
        title = next((it for it in own.tokens if it.strip("'`") == found.name), None)
        called = scope.with_uses([own])
        whole = scope.with_uses([own, *(it for each in scope.outwards() for it in each.set_up)])
        words = [it for it in own.tokens if it != title]
        rest = (it for it in whole[1:] if not _is_import(it) or "pytest" not in it.tokens)
        return Test(
            found,
            _digest(rest, words),
            off=any(map(is_switch, _walk(nodes))),
            stub=is_stub(found),
            checks=sum(each.checks for each in called),
            cases=sum(
                count_cases(scope.value(it)) for it in filter(None, map(case_table, _walk(nodes)))
            ),
        )


def commented_out(name: str, text: str) -> set[str]:
    """Name the tests of a Python or JavaScript file that are in comments."""
    root = syntax_tree(name, text)
    comments = (_text(it) for it in _walk([root] if root else []) if it.type == "comment")
    return {it["name"] or it["title"] for each in comments for it in _HEADING.finditer(each)}


def essence(name: str, text: str) -> list[str]:
    """Give what a source file says, without its comments and its layout."""
    root = syntax_tree(name, text)
    return list(_tokens(root.children)) if root else [text]


def _places(tests: Iterable[FoundTest], text: str) -> list[tuple[int, int, FoundTest]]:
    """Give the bytes that each test takes up. A subtest is part of the test around it."""
    data = text.encode(errors="replace")
    lines = [0, *(each.end() for each in re.finditer(b"\n", data))]
    found: list[tuple[int, int, FoundTest]] = []
    for test in tests:
        body, after = test.body.encode(), found[-1][1] if found else 0
        start = data.find(body, max(lines[test.span[0] - 1], after))
        if start >= 0 and (test.span[0] == len(lines) or start < lines[test.span[0]]):
            found.append((start, start + len(body), test))
    return found


def _add_statement(node: Node, scope: _Scope) -> None:
    if not node.is_named or node.type in _INERT or _is_docstring(node):
        return
    bound = list(_bindings(node))
    uncalled = any(_RUNS_UNCALLED.fullmatch(name) for name, _ in bound)
    if not bound or uncalled or _AUTOMATIC.search(node.text or b""):
        scope.set_up.append(_Piece([node]))
    for name, nodes in bound:
        scope.defined[name].append(_Piece(nodes))


def _bindings(node: Node) -> Iterator[tuple[str, Sequence[Node]]]:
    """Yield each name that a statement defines, with the nodes that say what it is."""
    child = node.child_by_field_name
    match node.type:
        case "import_statement" | "import_from_statement":
            source = child("module_name") or child("source")
            for each in _imported(node):
                name = _text(each.child_by_field_name("alias") or each).partition(".")[0]
                yield name, [node.children[0], *filter(None, [source]), each]
        case "lexical_declaration" | "variable_declaration" | "expression_statement":
            for each in node.named_children:
                yield from _assigned(each)
        case "assignment":
            yield from _assigned(node)
        case "export_statement" if declaration := child("declaration"):
            yield from _bindings(declaration)
        case "export_statement" if node.named_children[0].type == "export_clause":
            yield from ((_text(it), [it]) for it in node.named_children[0].named_children)
        case _ if named := (child("definition") or node).child_by_field_name("name"):
            if node.type.endswith(("definition", "declaration", "item")):
                yield _text(named), [node]


def _imported(statement: Node) -> Iterator[Node]:
    yield from statement.children_by_field_name("name")
    stack = [each for each in statement.named_children if each.type == "import_clause"]
    while stack:
        if (node := stack.pop()).type in ("identifier", "import_specifier"):
            yield node
        else:
            stack += node.named_children


def _assigned(node: Node) -> Iterator[tuple[str, Sequence[Node]]]:
    child = node.child_by_field_name
    if node.type not in ("assignment", "assignment_expression", "variable_declarator"):
        return
    target, value = child("left") or child("name"), child("right") or child("value")
    name = _text(target)
    if target and value and target.type == "object_pattern":
        for part in target.named_children:
            names = (it for it in _walk([part]) if it.type in _PATTERN_NAMES)
            yield from ((_text(each), [part, value]) for each in names)
    elif name == "module.exports" and value and value.type == "object":
        for each in value.named_children:
            key = each.child_by_field_name("key") or each.child_by_field_name("name") or each
            yield _text(key), [each]
    elif name.isidentifier() or name.startswith(("exports.", "exports[", "module.exports.")):
        yield name.rpartition("exports.")[2], [node]


def _is_import(piece: _Piece) -> bool:
    return piece.tokens[:1] in (["import"], ["from"]) or "require" in piece.tokens[:4]


def _is_docstring(node: Node) -> bool:
    return node.type == "expression_statement" and node.children[0].type == "string"


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _walk(nodes: Sequence[Node]) -> Iterator[Node]:
    stack = list(nodes)
    while stack:
        yield (node := stack.pop())
        stack += node.named_children


def _tokens(nodes: Sequence[Node]) -> Iterator[str]:
    """Leave out what a formatter changes, comments, links, types, and marks that turn tests off."""
    stack: list[Node | None] = list(nodes[::-1])
    while stack:
        if (node := stack.pop()) is None:
            yield "}"
        elif (kind := node.type) in _RESPELT and (spelt := _usual_spelling(node)):
            yield spelt
        elif kind == "parenthesized_expression" and node.parent and node.parent.type in _WHOLE:
            stack += node.named_children[::-1]
        elif kind in ("string", "template_string"):
            yield (text := _text(node)).replace('"', "'")
            yield from re.findall(r"(?<=\{)\w+", text)
        elif (
            kind in _INERT or kind == ";" or _is_docstring(node) or _is_link(node) or _is_type(node)
        ):
            pass
        elif is_switch(node):
            stack += node.children[:1] if kind == "member_expression" else ()
        elif kind == "arrow_function" and (only := node.child_by_field_name("parameter")):
            yield from ["async"] * (node.children[0] != only) + ["(", _text(only), ")", "=>"]
            stack.append(node.children[-1])
        elif children := node.children:
            stack += [None] * (kind == "block")  # In Python, nothing else shows where one ends.
            stack += (it for it in children[::-1] if it.type != "," or kind == "tuple")
        else:
            yield _text(node)


def _usual_spelling(node: Node) -> str:
    """Spell a number, or a key that needs no quotes, in one of the ways that mean the same."""
    text = _text(node)
    if node.type != "string":
        match = re.fullmatch(r"(\d*)\.(\d*?)0*", text)
        return f"{match[1] or 0}.{match[2] or 0}" if match else text.lower()
    pair = node.parent
    is_key = pair and pair.parent and pair.parent.type == "object" and pair.children[0] == node
    return text[1:-1] if is_key and text[1:-1].isidentifier() else ""


def _is_type(node: Node) -> bool:
    """Whether it is part of a type that does nothing at run time. A Python field's may do much."""
    if node.type not in ("type", ":", "->") or not node.parent:
        return node.type == "type_annotation"
    if node.parent.type == "function_definition":
        return node.type != ":"
    return node.parent.type in ("typed_parameter", "typed_default_parameter")


def _is_link(node: Node) -> bool:
    return node.type == "decorator" and "mark.requirement" in _text(node)


def _digest(pieces: Iterable[_Piece], first: Sequence[str] = ()) -> str:
    texts = ("\0".join(each.tokens) for each in pieces)
    whole = "\1".join(("\0".join(first), *texts))
    return hashlib.sha256(whole.encode(errors="replace")).hexdigest()[:16]


NO_SET_UP = _digest(())
