"""The acceptance criteria of a `requirements.md` or `bugfix.md`: item 2 of Requirement 3 is 3.2."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from veriplan import Document
from veriplan.wording import narrow
from veriplan_plans.features.spec import Entry, continues, promises, split_lines, unnumbered
from veriplan_plans.kiro.ids import NOUN
from veriplan_plans.markdown.blocks import BOX, Block
from veriplan_plans.sentences.patterns import lazy

_HEADING = lazy(
    rf"[\W_]*(?:(?P<noun>{NOUN}|(?:N?F)?R(?=-?\d))[ .#-]*|(?P<word>[^\W\d]+(?: [^\W\d]+)?) )?"
    r"(?P<number>(?-i:[A-Z]{0,3})-?\d{1,4}(?:\.\d+)*(?-i:[A-Za-z])?)(?![A-Za-z0-9])",
    re.IGNORECASE,
)
_BOLD_TITLE = lazy(rf"\*\*{NOUN} ?\d+(?![\d.]*\.\d)[^*\n]*\*\*:?", re.IGNORECASE)
"""A heading that lacks its `###`. As text, it would give its criteria to the requirement above."""
_LISTING = lazy(rf"{NOUN}|behaviou?r", re.IGNORECASE)
_CRITERIA = lazy(r"(?i)accept|criteri|critères|kriteri|критери|验收|驗收|受け?入|수용|인수")
_WRITTEN_OUT = lazy(
    rf"(?:{BOX.pattern} +)?[*_]*(?:AC[ -]?)?(?P<id>\d+\.\d+[a-z]?)[.:)]?[*_]*[.:]? +(?=\S)"
)
_TIGHT_NUMBER = lazy(r"(?P<number>\d{1,3}[a-z]?)[.)、] *(?=[^\d\s])")
_OPENER = lazy(rf"{_WRITTEN_OUT.pattern}|\d{{1,3}}[a-z]?[.)] *(?=[A-Z*])")
_LIST_NUMBER = lazy(r"[ \t>]*(\d{1,9})[.)][ \t]")


@dataclass(slots=True)
class _Section:
    """What stands under one heading."""

    number: str = ""
    """That of the requirement that it is part of."""
    named: bool = False
    """The heading of that requirement has the word for one."""
    title: str = ""
    among: bool = False
    """It stands under a heading of requirements."""
    blocks: list[Block] = field(default_factory=list)


def find_entries(document: Document, blocks: Sequence[Block]) -> tuple[list[Entry], list[Block]]:
    lines = document.text.split("\n")
    entries: list[Entry] = []
    loose: list[Block] = []
    for section in _sections(blocks):
        items = _items(section, lines, loose)
        says_shall = any(promises(block) for _, entry in items for block in entry.blocks)
        titled = section.named and (not section.title or _CRITERIA.search(section.title))
        if says_shall or titled or (section.number and _CRITERIA.search(section.title)):
            entries += _numbered(section.number, items)
        else:
            entries += (entry for number, entry in items if "." in number and section.among)
            loose += (block for _, entry in items for block in entry.blocks)
    return entries, loose


def _sections(blocks: Sequence[Block]) -> Iterator[_Section]:
    above: dict[int, _Section] = {0: _Section()}
    section = above[0]
    for written in blocks:
        is_title = written.kind == "paragraph" and _BOLD_TITLE.fullmatch(written.source.text)
        level = next((at for at, each in above.items() if each.named), max(above) + 1)
        block = written._replace(kind="heading", level=level) if is_title else written
        if block.kind != "heading":
            section.blocks += split_lines(block, _OPENER)
            continue
        yield section
        above = {level: each for level, each in above.items() if level < block.level}
        outer, text = above[max(above)], narrow(block.source.text)
        among = outer.among or (block.level > 1 and bool(_LISTING.search(text)))
        found = _HEADING.match(text)
        if found and (found["noun"] or not outer.named):
            prefix = "NFR" if (found["noun"] or "").upper() == "NFR" else ""
            section = _Section(prefix + found["number"], bool(found["noun"]), among=True)
            section.among = among or section.named
        else:
            section = _Section(outer.number, outer.named, text, among)
        above[block.level] = section
    yield section


def _items(section: _Section, lines: list[str], loose: list[Block]) -> list[tuple[str, Entry]]:
    """List a section's items, each with the number that is written on it, if any."""
    items: list[tuple[str, Entry]] = []
    current: Entry | None = None
    for block in section.blocks:
        number, body = _number(block, lines)
        if current and continues(current, block) and "." not in number and body is block:
            current.blocks.append(block)
        elif number or (promises(block) and (section.among or section.number)):
            current = unnumbered(body)
            current.location = block.source.location
            current.name = number if "." in number else current.name
            items.append((number, current))
        else:
            current = None
            loose.append(block)
    return items


def _number(block: Block, lines: list[str]) -> tuple[str, Block]:
    """Give a block's number, and the block without it."""
    source = block.source
    if block.kind != "paragraph":
        return "", block
    text = narrow(source.text.replace("、", ")"))
    if found := _WRITTEN_OUT.match(text) or _TIGHT_NUMBER.match(text):
        return found[found.lastgroup or 0], block._replace(
            source=source.cut(found.end(), len(text))
        )
    listed = block.opens_item and _LIST_NUMBER.match(lines[source.location.line - 1])
    return (listed[1] if listed else ""), block


def _numbered(requirement: str, items: list[tuple[str, Entry]]) -> Iterator[Entry]:
    """Use the numbers as written; but count bullets, and a list written `1.` all the way down."""
    counted = len({number for number, _ in items}) == 1 and items[0][0] in ("", "1")
    for position, (written, entry) in enumerate(items, 1):
        number = str(position) if counted and entry.blocks[0].opens_item else written
        if requirement and number and "." not in number:
            entry.name = f"{requirement}.{number}"
        yield entry
