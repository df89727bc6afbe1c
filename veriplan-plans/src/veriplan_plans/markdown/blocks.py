"""A document as a flat list of headings, paragraphs and code, from marko's tree.

marko's inline pass is never run: the readers of ids, notes and sentences need the author's own
characters and columns, and skip emphasis and links themselves.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from heapq import merge
from itertools import accumulate
from typing import TYPE_CHECKING, Literal, NamedTuple

from veriplan import MAX_NESTING, Document, Finding, InputError, Location, Passage
from veriplan_plans.markdown.mask import mask
from veriplan_plans.sentences.patterns import lazy

if TYPE_CHECKING:
    from marko.element import Element

BOX = lazy(r"\[(?:[ \t]*([^\]\s])[ \t]*\](?![(\[])|[ \t]*\](?!\())")
"""A checkbox, with its mark if it has one."""

ONE_LINER = lazy(
    r"(?P<hashes>#{1,6}) (?P<title>\w[^\n#]*)\n+"
    r"|(?P<marker>[-*+] )?(?P<text>(?:\[|\*\*\w|`[^`\n]|[A-Za-z])[^\n]*"
    r"(?:\n *(?:[A-Za-z(\"]|\*\*\w|`[^`\n])[^\n]*)*)\n"
    r"(?:\n+(?=\S|\Z)|(?=[-*+] \S|#{1,6} |\Z))"
)
"""A top-level heading, list item or paragraph of one line, which may be plainly wrapped."""

# Markdown takes these for more of the paragraph above. OpenSpec, and any reader, does not.
_TIGHT_ITEM = lazy(
    rf"(?:[-*+•]|\d{{1,9}}[.)])[ \t]*(?={BOX.pattern})|[-*+•][ \t]+|\d+\.[ \t]+(?=T\d)"
)
_TIGHT_HEADING = lazy(
    r"(#{2,6})[ \t]*(?=requirement|scenario|\w+ requirements$|\d+\.\s)",
    re.IGNORECASE | re.MULTILINE,
)


class Block(NamedTuple):
    kind: Literal["heading", "paragraph", "fenced", "indented"]
    source: Passage
    level: int = 0
    """A heading's level, or how many list items are around a paragraph."""
    opens_item: bool = False
    """It is the first paragraph of a list item."""
    language: str = ""


class Outline(NamedTuple):
    blocks: tuple[Block, ...]
    findings: tuple[Finding, ...]


def outline(document: Document) -> Outline:
    """Split a document into blocks. Raise `InputError` if it is nested too deeply."""
    masked = mask(document)
    numbers = [at + 1 for at in range(len(masked.lines)) if at not in masked.vanished]
    flattener = _Flattener(document, [masked.lines[number - 1] for number in numbers], numbers)
    try:
        blocks = list(flattener.blocks())
    except RecursionError:
        message = f"this file passes the limit of {MAX_NESTING} levels of nesting"
        raise InputError(message, "Flatten its lists.", Location(document.path)) from None
    fenced = [Block("fenced", code.source, language=code.language) for code in masked.code]
    ordered = merge(blocks, fenced, key=lambda it: it.source.anchors[0][1]) if fenced else blocks
    return Outline(tuple(ordered), tuple(masked.findings))


def one_liners(first: re.Match[str] | None) -> list[re.Match[str]]:
    """List a match of `ONE_LINER`, and those that follow it with no gap."""
    lines, found = [], first
    while found:
        lines.append(found)
        found = ONE_LINER.match(found.string, found.end())
    return lines


class _Flattener:
    def __init__(self, document: Document, lines: list[str], numbers: list[int]) -> None:
        self._file = document.path
        self._written = document.text.split("\n")
        self._lines = lines
        self._numbers = numbers
        self._starts = list(accumulate((len(line) + 1 for line in lines), initial=0))

    def blocks(self) -> Iterator[Block]:
        text = "\n".join(self._lines) + "\n"
        lines = one_liners(ONE_LINER.match(text))
        if lines and lines[-1].end() == len(text):  # marko would find only these, so stay light.
            yield from map(self._one_liner, lines)
            return
        from veriplan_plans.markdown.dialect import BlockParser  # noqa: PLC0415

        yield from self._walk(BlockParser().parse(text), 0)

    def _walk(self, parent: Element, depth: int) -> Iterator[Block]:
        opens = parent.get_type() == "ListItem"
        for element in getattr(parent, "children", ()):
            kind = element.get_type()
            if kind == "OneLiners":
                yield from map(self._one_liner, element.lines)
            elif kind in ("List", "ListItem", "Quote"):
                yield from self._walk(element, depth + (kind == "ListItem"))
            elif kind == "Heading":
                yield Block("heading", self._passage(element, element.inline_body), element.level)
            elif kind == "CodeBlock":
                yield Block("indented", self._passage(element, element.children[0].children), depth)
            elif kind in ("Paragraph", "SetextHeading"):
                source = self._passage(element, element.inline_body)
                if kind == "SetextHeading" and not depth and _is_title(source.text):
                    yield Block("heading", source, element.level)
                else:
                    yield from _untangle(source, depth, opens=opens)
            opens = opens and kind == "BlankLine"

    def _one_liner(self, found: re.Match[str]) -> Block:
        hashes, title, marker, words = found.groups()
        text, is_item = (title or words).rstrip(), bool(marker)
        index = bisect_right(self._starts, found.start()) - 1
        if "\n" in text:
            source = self._wrapped(index, text)
        else:
            anchor = 0, self._numbers[index], self._column(index, text)
            source = Passage(text, self._file, (anchor,))
        if hashes:
            return Block("heading", source, len(hashes))
        return Block("paragraph", source, int(is_item), is_item)

    def _column(self, index: int, text: str) -> int:
        """Find some text in its line as written: not in a comment, though one may break it up."""
        written, masked = self._written[self._numbers[index] - 1], self._lines[index]
        if "-->" in written:  # Masking drops a comment before the text, so count from the end.
            column = masked.rfind(text) + len(written) - len(masked)
            if all(ours in (" ", its) for ours, its in zip(text, written[column:], strict=False)):
                return column + 1
        column = written.rfind(text)
        return max(column if column >= 0 else masked.rfind(text), 0) + 1

    def _passage(self, element: Element, body: str) -> Passage:
        first = bisect_right(self._starts, element.source_span[0] if element.source_span else 0) - 1
        return self._wrapped(first, body)

    def _wrapped(self, first: int, body: str) -> Passage:
        lines = [line.strip() for line in body.rstrip().split("\n")]
        anchors, offset = [], 0
        for index, line in enumerate(lines, first):
            anchors.append((offset, self._numbers[index], self._column(index, line)))
            offset += len(line) + 1
        return Passage("\n".join(lines), self._file, tuple(anchors))


def _is_title(text: str) -> bool:
    """Tell an underlined heading from a sentence with a rule below it."""
    return "\n" not in text and not re.search(
        r"\b(?:SHALL|MUST|SHOULD)\b|\[.?\]|^#", text, re.IGNORECASE
    )


def _untangle(source: Passage, depth: int, *, opens: bool) -> Iterator[Block]:
    """Split a paragraph at each line that its author meant as a list item or a heading."""
    start, level, margin = 0, depth, source.anchors[0][2]
    for offset, _, column in source.anchors:
        heading = _TIGHT_HEADING.match(source.text, offset)
        found = heading or _TIGHT_ITEM.match(source.text, offset)
        if not found:
            continue
        if offset > start:
            yield Block("paragraph", source.cut(start, offset), level, opens)
        start, opens = found.end(), not heading
        level = max(depth + (column >= margin), 1)
        if heading:
            end = source.text.find("\n", start) % (len(source.text) + 1)
            yield Block("heading", source.cut(start, end), len(heading[1]))
            start, level = end + 1, depth
    if start < len(source.text):
        yield Block(
            "paragraph", source.cut(start, len(source.text)) if start else source, level, opens
        )
