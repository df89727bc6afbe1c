"""Paragraphs and comments, found line by line.

A reader of words needs no tree, and a design is often the longest file of a change, so this scan
stands in for `outline`, which runs marko.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from veriplan._data.source import Document, Passage
from veriplan_plans.markdown.mask import mask
from veriplan_plans.sentences.opaque import OPAQUE, hide_code, hide_opaque

_LEAD = re.compile(r"[ \t>]*(?P<item>(?:(?:[-*+•]|\d{1,9}[.)])[ \t]+)+(?:\[.?\][ \t]+)?)?")
_NOT_TEXT = re.compile(r"#{1,6}(?:\s|$)|\[[^\]]+\]:\s*\S+(?:\s+[\"'(].*)?$|[-=*_ ]+$")
_UNDERLINE = re.compile(r"=+|-+")
_MARKUP = re.compile(
    r"(?<=\])\((?:[^()\n]|\([^()\n]*\))*\)|(?<=\])\[[^\[\]\n]*\]"
    r"|https?://[^\s<>]*[^\s<>.,;:)]|</?[A-Za-z][^<>\n]*>"
)


def visible(text: str) -> str:
    """Overwrite code spans, quotations, link targets and tags with `OPAQUE`, keeping offsets."""
    return _MARKUP.sub(lambda found: OPAQUE * len(found[0]), hide_opaque(text))


def paragraphs(document: Document) -> Iterator[Passage]:
    """Yield each paragraph, list item and table: no heading, code, comment or front matter.

    A fence or a comment that is never closed hides the rest. Raise `InputError` if lists are
    nested too deeply.
    """
    masked, written = mask(document), document.text.split("\n")
    held: list[tuple[str, int, int]] = []
    margin = 0
    for index, line in enumerate(masked.lines):
        if index in masked.vanished:
            continue
        lead = _LEAD.match(line)
        start, item = (lead.end(), lead["item"]) if lead else (0, None)
        text = line[start:].rstrip()
        is_text = text and not _NOT_TEXT.match(text)
        if held and (item or not is_text):
            if margin or item or not _UNDERLINE.fullmatch(text):
                yield _joined(held, document.path)
            held = []
        if text and not held:
            indent = len(line[:start].expandtabs(4))
            if (indent - len(item or "")) >= margin + 4:
                continue
            margin = indent if item else min(margin, indent)
        if is_text:
            # A comment before the text has been taken out, so look in the line as written.
            column = start if line == written[index] else max(written[index].rfind(text), start)
            held.append((text, index + 1, column + 1))
    if held:
        yield _joined(held, document.path)


def _joined(lines: list[tuple[str, int, int]], file: str) -> Passage:
    anchors, offset = [], 0
    for text, line, column in lines:
        anchors.append((offset, line, column))
        offset += len(text) + 1
    return Passage("\n".join(text for text, _, _ in lines), file, tuple(anchors))


def comments(document: Document) -> Iterator[Passage]:
    """Yield the inside of each one-line HTML comment that is not in code.

    Raise `InputError` if lists are nested too deeply.
    """
    fenced = {line for code in mask(document).code for _, line, _ in code.source.anchors}
    for number, line in enumerate(document.text.split("\n"), 1):
        if number in fenced or "<!--" not in line:
            continue
        shown, end = hide_code(line), 0
        while (start := shown.find("<!--", end)) >= 0 and (end := line.find("-->", start + 4)) >= 0:
            yield Passage(line, document.path, ((0, number, 1),)).cut(start + 4, end)
