"""From numbered entries, such as `FR-001` or a criterion, to requirements."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from veriplan import (
    CodeBlock,
    Directory,
    Document,
    Finding,
    InputError,
    Location,
    Passage,
    Requirement,
    Statement,
    Unread,
)
from veriplan_plans.markdown.blocks import Block, outline
from veriplan_plans.markdown.spec import DUPLICATE_REQUIREMENT
from veriplan_plans.markdown.statements import Body, stray_claims, unread_code
from veriplan_plans.sentences.opaque import hide_opaque
from veriplan_plans.sentences.patterns import lazy

_PROMISE = lazy(r"(?<![A-Za-z])(?:SHALL|MUST)(?![A-Za-z])")
_LABEL = lazy(r"\*\*([^*\n]{3,60}?):?\*\*:?\s")
_TITLE_WORDS = 8
_MOVE_IT = "Make it a numbered requirement. If it is only text, put it in a code span."


@dataclass(slots=True)
class Entry:
    """A requirement as its file has it."""

    name: str
    location: Location
    blocks: list[Block] = field(default_factory=list)


EntryFinder = Callable[[Document, Sequence[Block]], tuple[list[Entry], list[Block]]]
"""Sorts a spec's blocks into entries, and those outside any."""


def promises(block: Block) -> bool:
    return block.kind == "paragraph" and bool(_PROMISE.search(hide_opaque(block.source.text)))


def unnumbered(block: Block) -> Entry:
    """Make an entry of a promise that stands among requirements with no id, so it is not lost."""
    text = block.source.text
    words = (found[1] if (found := _LABEL.match(text)) else re.sub(r"[*`]", "", text)).split()
    return Entry(" ".join(words[:_TITLE_WORDS]).rstrip(".,:;"), block.source.location, [block])


def split_lines(block: Block, opener: re.Pattern[str]) -> Iterator[Block]:
    """Split a paragraph at each line that opens an entry, which Markdown runs together."""
    source = block.source
    starts = [at for at, _, _ in source.anchors[1:] if opener.match(source.text, at)]
    if block.kind != "paragraph" or not starts:
        yield block
        return
    for start, end in zip((0, *starts), (*starts, len(source.text)), strict=True):
        yield block._replace(source=source.cut(start, end))


def continues(entry: Entry, block: Block) -> bool:
    """Whether a block is nested in an entry, or is the code or the list that it leads in to."""
    first = entry.blocks[0]
    if block.kind != "paragraph":
        return block.kind != "heading"
    return block.level > first.level or (0 < block.level == first.level and not block.opens_item)


def read_specs(
    feature: str,
    specs: Sequence[Document],
    find_entries: EntryFinder,
    directory: Directory,
    findings: list[Finding],
    errors: list[InputError],
) -> list[Requirement]:
    """Read the requirements, and add to `findings` and `errors` what is amiss."""
    found: dict[str, Requirement] = {}
    for document in specs:
        try:
            blocks, hidden = outline(document)
        except InputError as error:
            errors.append(error)
            continue
        findings += (replace(each, unread=Unread("claim")) for each in hidden)
        entries, loose = find_entries(document, blocks)
        for entry in entries:
            name = f"{feature}::{entry.name}"
            if first := found.get(name):
                name = next(it for at in count(2) if (it := f"{first.id}#{at}") not in found)
                findings.append(_doubled(entry, first, name))
            found[name] = _requirement(feature, name, entry, directory, findings)
        for block in loose:
            if block.kind == "fenced" or re.search(r"\b(?:T|(?i:task) )\d", block.source.text):
                strays = stray_claims(block, directory, any_shall=False)
                findings += (each.changed(fix=_MOVE_IT) for each in strays)
            findings += unread_code(block, directory, any_shall=True)
    return list(found.values())


def _without_foreign_tasks(statement: Statement, directory: Directory) -> Statement:
    """Ids restart in each feature, so a sentence about the software may name another's task."""
    if statement.forms or statement.formula or statement.refusal:
        return statement
    return replace(
        statement, mentions=tuple(it for it in statement.mentions if it.first in directory)
    )


def _doubled(entry: Entry, first: Requirement, name: str) -> Finding:
    message = f"{entry.name} is also the id of the requirement on line {first.location.line}"
    fix = f"Give it a number of its own. Until then it is {name}."
    return DUPLICATE_REQUIREMENT.finding(message, entry.location, fix, requirement=name)


def _requirement(
    feature: str, name: str, entry: Entry, directory: Directory, findings: list[Finding]
) -> Requirement:
    place = entry.location
    title = Passage(entry.name, place.file, ((0, place.line, place.column),))
    body = Body(name, title, entry.blocks, directory)
    findings += body.findings
    for block in entry.blocks:
        findings += unread_code(block, directory, any_shall=True)
    paragraphs = tuple(each.source for each in entry.blocks if each.kind == "paragraph")
    statements = [_without_foreign_tasks(each, directory) for each in body.statements]
    if not (statements or body.optional):  # Its id makes it a promise, in whatever language.
        said = next((each for each in paragraphs if each.text), title)
        statements = [Statement(" ".join(said.text.split()), said.location, behavioural=True)]
    return Requirement(
        id=name,
        title=entry.name,
        capability=feature,
        location=place,
        statements=tuple(statements),
        body=paragraphs,
        blocks=tuple(
            CodeBlock(it.language, it.source) for it in entry.blocks if it.kind == "fenced"
        ),
        optional=body.optional,
    )
