"""The requirements of a `spec.md`. Its stories, scenarios and `SC-` outcomes stand beside them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from veriplan import Document
from veriplan.wording import narrow
from veriplan_plans.features.spec import Entry, continues, promises, split_lines, unnumbered
from veriplan_plans.markdown.blocks import BOX, Block
from veriplan_plans.sentences.patterns import lazy
from veriplan_plans.speckit.ids import ID

_OPENER = lazy(
    rf"(?:{BOX.pattern} +)?(?P<lead>[|*_`\[~ ]*)(?P<id>(?P<kind>[A-Z]{{1,5}}){ID})"
    r"(?P<close>(?:[^*\n]{0,80}\*\*(?<=[^ ]\*\*)(?=[ :(]|$)|[*_`\]~]*)"
    r"(?: ?[*_]?\([^()\n]{0,80}\)[*_]*)? ?(?:[:|.]|[-–—] )?(?:\*\*(?= ))?)",
    re.MULTILINE,
)
_LISTING = lazy(r"(?i)requirements?\b|requisitos|exigences|anforderungen|требования|需求|要件|요구")
_DESCRIBING = lazy(
    r"(?i)entities|entidades|实体|實體|エンティティ|assumptions|clarifications|scope"
)
_BESIDE = ("SC", "US", "AS", "EC")
"""Outcomes, stories, acceptance scenarios and edge cases."""


def find_entries(_document: Document, blocks: Sequence[Block]) -> tuple[list[Entry], list[Block]]:
    placed = list(_placed(blocks))
    listed = {it["id"] for block, among in placed if among and (it := _definition(block, among))}
    entries: list[Entry] = []
    loose: list[Block] = []
    current: Entry | None = None
    under = 0  # The level of the heading that opened the entry, if one did.
    for block, among in placed:
        found = _definition(block, among)
        # An id that opens a line elsewhere, as in a table of coverage, only refers to its entry.
        if found and (among or found["id"] not in listed):
            current, under = _entry(block, found), block.level * (block.kind == "heading")
            entries += [] if "~" in found["lead"] else [current]
        elif current and _is_inside(current, block, under):
            current.blocks.append(block)
        elif among and promises(block) and not _is_beside(block):
            current, under = unnumbered(block), 0
            entries.append(current)
        else:
            current = None
            loose.append(block)
    return entries, loose


def _is_inside(entry: Entry, block: Block, under: int) -> bool:
    return (block.kind != "heading" or block.level > under) if under else continues(entry, block)


def _placed(blocks: Sequence[Block]) -> Iterator[tuple[Block, bool]]:
    """Yield each block, and whether it stands under a heading of requirements."""
    headings: dict[int, str] = {}
    among = False
    for block in blocks:
        if block.kind == "heading":
            headings = {level: text for level, text in headings.items() if level < block.level}
            headings[block.level] = block.source.text
            titles = [text for level, text in headings.items() if level > 1]
            among = any(map(_LISTING.search, titles)) and not _DESCRIBING.match(
                titles[-1].removeprefix("Key ")
            )
        yield from ((each, among) for each in split_lines(block, _OPENER))


def _definition(block: Block, among: bool) -> re.Match[str] | None:
    """Match the id that a block defines. Any prefix will do for a promise among requirements."""
    found = _OPENER.match(narrow(block.source.text))
    if not found or block.kind not in ("paragraph", "heading") or found["kind"] in _BESIDE:
        return None
    set_off = block.kind == "heading" or found["close"].strip() or (among and block.opens_item)
    if found["kind"] in ("FR", "NFR"):
        return found if set_off else None
    return found if set_off and among and promises(block) else None


def _is_beside(block: Block) -> bool:
    return bool((found := _OPENER.match(block.source.text)) and found["kind"] in _BESIDE)


def _entry(block: Block, found: re.Match[str]) -> Entry:
    """Keep all but the id and its punctuation: a bold run may hold the promise itself."""
    source = block.source
    start = found.end() if _is_label(found["close"]) else found.end("id")
    body = block._replace(kind="paragraph", source=source.cut(start, len(source.text)))
    return Entry(found["id"], source.location, [body])


def _is_label(words: str) -> bool:
    return not re.search(r"(?i)\b(?:shall|must|should|may)\b", words) and len(words.split()) < 6
