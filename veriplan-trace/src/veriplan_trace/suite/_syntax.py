"""What the built-in languages share: parsing, and giving each test its groups and comments."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from itertools import pairwise
from typing import TYPE_CHECKING

from veriplan_trace.suite._data import Excerpt, FoundTest

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_ESCAPE = re.compile(r"\\(u\{[0-9a-fA-F]{1,5}\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_SPACE = re.compile(rb"\s*")
_GRAMMARS = {"py": "python", "go": "go", "rs": "rust", "java": "java"}
_GRAMMARS |= dict.fromkeys(("js", "jsx", "mjs", "cjs"), "javascript")


@cache
def _parser(grammar: str, function: str) -> Parser:
    from tree_sitter import Language, Parser  # noqa: PLC0415

    return Parser(Language(getattr(import_module(f"tree_sitter_{grammar}"), function)()))


def syntax_tree(path: str, text: str) -> Node | None:
    """Parse a file in one of the built-in languages. None if it is in another."""
    suffix = path.rpartition(".")[2]
    if suffix in ("ts", "mts", "cts", "tsx"):
        parser = _parser("typescript", "language_tsx" if suffix == "tsx" else "language_typescript")
    elif suffix in _GRAMMARS:
        parser = _parser(_GRAMMARS[suffix], "language")
    else:
        return None
    return parser.parse(text.encode(errors="replace")).root_node


def unescaped(text: str) -> str:
    """Read the backslashes in a string literal, as the languages of the C family agree on them."""

    def character(found: re.Match[str]) -> str:
        code = found[1]
        return chr(int(code[1:].strip("{}"), 16)) if code[1:] else _CONTROLS.get(code, code)

    if "\\" not in text:
        return text
    halves = _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass")
    return halves.decode("utf-16", "replace")


@dataclass(slots=True)
class Declaration:
    """A test, or a group of tests."""

    name: str
    start: int
    end: int
    named_at: int
    is_test: bool
    run_name: str | None = None
    comments: list[Excerpt] = field(default_factory=list)
    decorators: list[Excerpt] = field(default_factory=list)
    parent: Declaration | None = None

    def lineage(self) -> list[Declaration]:
        found, each = [self], self
        while each.parent:
            found.append(each := each.parent)
        return found[::-1]


class Source:
    """A parsed file. Offsets count bytes."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.data = text.encode(errors="replace")
        root = syntax_tree(path, text)
        assert root
        self.root = root
        self.whole = Declaration("", 0, len(self.data), 0, is_test=False)
        """The file, as the outermost group."""
        self._breaks = [found.start() for found in re.finditer(b"\n", self.data)]

    def text(self, node: Node | None) -> str:
        return self._between(node.start_byte, node.end_byte) if node else ""

    def field(self, node: Node, name: str) -> str:
        return self.text(node.child_by_field_name(name))

    def excerpt(self, node: Node) -> Excerpt:
        return Excerpt(self._line(node.start_byte), self.text(node))

    def nodes_at(self, pattern: bytes) -> Iterator[Node]:
        """Yield the smallest node at each match: far quicker than a walk over every node."""
        for found in re.finditer(pattern, self.data):
            if node := self.root.descendant_for_byte_range(found.start(), found.start() + 1):
                yield node

    def declare(self, node: Node, *, is_test: bool, first: Node | None = None) -> Declaration:
        """Declare a node by its `name` field. It starts at `first`, if something leads it."""
        name = node.child_by_field_name("name") or node
        start = (first or node).start_byte
        return Declaration(self.text(name), start, node.end_byte, name.start_byte, is_test)

    def tests(
        self, declarations: Iterable[Declaration], comment: bytes, package: str = ""
    ) -> Iterator[FoundTest]:
        """Nest the declarations, and hand each the comments that open with `comment`."""
        ordered = [self.whole, *sorted(declarations, key=lambda each: (each.start, -each.end))]
        for previous, each in pairwise(ordered):
            each.parent = _around(previous, each.start)
        self._hand_out_comments(ordered, comment)
        for each in ordered:
            if each.is_test:
                yield self._test(each, package)

    def _test(self, test: Declaration, package: str) -> FoundTest:
        lineage = test.lineage()
        names = tuple(each.name for each in lineage[1:])
        run_names = tuple(each.run_name or each.name for each in lineage[1:])
        return FoundTest(
            self.path,
            names,
            self._line(test.named_at),
            (self._line(test.start), self._line(test.end - 1)),
            self._between(test.start, test.end),
            tuple(sorted(it for each in lineage for it in each.comments)),
            tuple(it for each in lineage for it in each.decorators),
            () if run_names == names else run_names,
            package,
        )

    def _hand_out_comments(self, ordered: list[Declaration], opening: bytes) -> None:
        """A comment is on what it stands above. Failing that, it is on the test that it is in."""
        starts = [each.start for each in ordered]
        below = {each.start: each for each in reversed(ordered[1:])}
        for start, node in sorted(self._comments(opening).items(), reverse=True):
            line_start = self.data.rfind(b"\n", 0, start) + 1
            code = self.data[line_start:start].rstrip()
            space = _SPACE.match(self.data, node.end_byte)
            owner = None if code or not space else below.get(space.end())
            if owner:
                below[start] = owner
            else:
                # After code, it is on whatever that line opens or closes.
                place = line_start + len(code) - 1 if code else start
                owner = _around(ordered[bisect_right(starts, place) - 1], place)
                on_its_head = self._line(start) <= self._line(owner.named_at)
                if not (owner.is_test or (owner.parent and on_its_head)):
                    continue
            owner.comments.append(self.excerpt(node))

    def _comments(self, opening: bytes) -> dict[int, Node]:
        nodes = (it if "comment" in it.type else it.parent for it in self.nodes_at(opening))
        kinds = ("comment", "line_comment", "block_comment")
        return {node.start_byte: node for node in nodes if node and node.type in kinds}

    def _line(self, offset: int) -> int:
        return bisect_left(self._breaks, offset) + 1

    def _between(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="replace")


def _around(latest: Declaration, offset: int) -> Declaration:
    """Find the innermost declaration at an offset, from the last one that starts before it."""
    while latest.parent and latest.end <= offset:
        latest = latest.parent
    return latest


def arguments(call: Node) -> list[Node]:
    listed = call.child_by_field_name("arguments")
    return [each for each in listed.named_children if each.type != "comment"] if listed else []
