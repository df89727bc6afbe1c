"""One heading of a task list: its number, its title and its markers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from veriplan import Finding, Location, Ref, Rule
from veriplan.wording import narrow, within_edits
from veriplan_plans.markdown.blocks import Block
from veriplan_plans.markdown.notes import read_targets
from veriplan_plans.markdown.tasks import Draft
from veriplan_plans.sentences.opaque import hide_code
from veriplan_plans.sentences.patterns import lazy

_NUMBER = lazy(
    r"(?:phase\s*(\d+[a-z]?)(?!\.\d)\b"
    r"|(\d{1,4})(?=[.):]?(?:\s|$)|[.,]\D))[\s.,):–—-]*",
    re.IGNORECASE,
)
_BRACKETS = lazy(r"\\?\[([^\[\]]*?)\\?\](?![(])")
_CONCURRENT = ("concurrent", "parallel")
_CONCURRENT_WORD = lazy(r"\b(?:concurrent(?:ly)?|parallel)\b", re.IGNORECASE)
_WAITING = lazy(
    r"[(\[] ?(?:after|needs|depends(?: on)?|on-failure):? ?(?:phases? )?(?:t?\d|none\b)"
    r"|after ?: ?(?:\d|none\b)",
    re.IGNORECASE,
)
_OTHER_MARKER = lazy(r"\[(?:p|unordered|any order)\]|(?:\s[-–—]+ |<)(?:concurrent|parallel)>?$")
"""Other ways to write `[concurrent]`, with a task's `[P]` among them."""
_BRACKETED = lazy(r"(?=[\[{]([^\]}]{1,60})|\(([^)]{1,60}))|(\S{1,20})[\]}]")


CONCURRENT_HINT = Rule(
    code="concurrent-hint",
    severity="info",
    cause="A heading has the word, but not the marker `[concurrent]`.",
    reason="Without the marker its tasks run one after another.",
    fix="Add the marker, if they can run at once.",
    place="tasks",
    bad="## 1. Concurrent work\n- [ ] 1.1 Build\n- [ ] 1.2 Ship",
    good="## 1. Work [concurrent]\n- [ ] 1.1 Build\n- [ ] 1.2 Ship",
)


@dataclass(slots=True)
class Section:
    """A heading, and what stands between it and the next."""

    location: Location
    level: int = 7
    heading: str = ""
    title: str = ""
    number: str | None = None
    concurrent: bool = False
    after: tuple[Ref, ...] | None = None
    block: Block | None = None
    remarks: list[Finding] = field(default_factory=list)
    slips: list[str] = field(default_factory=list)
    """What was probably meant as a marker, and why it is none."""
    covers: list[Location] = field(default_factory=list)
    """The tasks under it and under its subheadings."""
    above: tuple[Section, ...] = ()
    blocks: list[Block] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)

    @property
    def marked(self) -> bool:
        return self.concurrent or self.after is not None


def read_heading(block: Block) -> Section:
    text, location = narrow(block.source.text), block.source.location
    section = Section(location, block.level, block=block)
    pieces, done = [], 0
    # Markers are often set as code, to keep their brackets from looking like a link.
    unquoted = re.sub(r"`(\[[^`]{0,200}\])`", r" \1 ", text)
    for bracket in _BRACKETS.finditer(hide_code(unquoted)):
        if _read_markers(bracket[1].lower().strip(), section):
            pieces.append(unquoted[done : bracket.start()])
            done = bracket.end()
    rest = "".join((*pieces, unquoted[done:])) if pieces else text
    section.heading = " ".join(rest.replace("**", "").split())
    numbered = _NUMBER.match(section.heading)
    section.number = (numbered[1] or numbered[2]).lower() if numbered else None
    section.title = section.heading[numbered.end() if numbered else 0 :]
    section.slips += _near_markers(hide_code(section.heading.lower()))
    if not section.concurrent and not section.slips and _CONCURRENT_WORD.search(section.title):
        message = "this heading speaks of concurrency, but its tasks run one after another"
        fix = "If they may run at once, add [concurrent] to the heading."
        section.remarks.append(
            CONCURRENT_HINT.finding(message, location, fix, evidence="heuristic")
        )
    return section


def _near_markers(text: str) -> Iterator[str]:
    """Find a marker with a slip in its word, its colon or its brackets."""
    for found in _BRACKETED.finditer(text):
        words = found[found.lastindex or 0]
        # In square brackets the first word decides. `(parallel uploads)` is only a title.
        first = re.split(r"[\s:;,]", words.strip())[0] if found[1] else words
        spellings = (first, words, text[found.start() :][:20])
        for letters in (re.sub(r"[^a-z]", "", each.partition(":")[0]) for each in spellings):
            waits = within_edits(letters, "after", 1) and re.search(r"\d|no|:", words)
            if waits or any(within_edits(letters, each, 2) for each in _CONCURRENT):
                yield f"[{words.strip('[(')}] is not a marker, so it changes nothing"
    if other := _OTHER_MARKER.search(text):
        yield f'"{other[0].strip()}" is not a marker of a heading, so it changes nothing'
    if _WAITING.search(text):
        yield "what this heading says it waits for is read as text, so it changes nothing"


def _read_markers(text: str, section: Section) -> bool:
    """Take in what one pair of brackets holds, if it holds nothing but markers."""
    concurrent, after = False, None
    for part in re.split(r";|,(?= ?[ac]|\s?par)", " ".join(text.split())):
        key, _, value = map(str.strip, part.partition(":"))
        if key in _CONCURRENT and not value:
            concurrent = True
        elif key == "after" and (value == "none" or read_targets(value, phases=True)):
            after = read_targets(value, phases=True)
        else:
            return False
    section.concurrent |= concurrent
    if after is not None:
        section.after = (*(section.after or ()), *after)
    return True
