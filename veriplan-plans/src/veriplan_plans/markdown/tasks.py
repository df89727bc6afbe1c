"""From the blocks under one heading to tasks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from veriplan import Location, Note, Passage, Rule, Task
from veriplan.wording import narrow
from veriplan_plans.markdown.blocks import BOX, Block
from veriplan_plans.markdown.notes import read_notes
from veriplan_plans.sentences.examples import TWO_TASKS
from veriplan_plans.sentences.opaque import hide_code
from veriplan_plans.sentences.patterns import lazy
from veriplan_plans.sentences.tokens import DOTTED
from veriplan_plans.sentences.words import CJK_TASK

ID = lazy(
    rf"[\s*_`]*(?:\[P\][\s*_`]*)?(?P<lead>(?P<noun>task\s+|(?:{CJK_TASK})\s*)?t?)"
    rf"(?P<id>{DOTTED}|(?<=t)\d+[a-z]?|(?(noun)\d+|\d+(?=[.:)])))"
    r"(?P<close>[*_`]*(?:[.:)][*_`]*)?)(?=[\s(\[]|$|[^\x00-\x7f]|(?<=[:*])\w)",
    re.IGNORECASE,
)
_PARALLEL = lazy(r"(?<![\w\]])\[P\](?![(\[])", re.IGNORECASE)
_WIDE_BOX = lazy(r"[［【][ \t]*(?:([xX])[ \t]*)?[］】]")


MISPLACED_TASK = Rule(
    code="misplaced-task",
    severity="warning",
    cause="A task's number does not fit its heading or its indent.",
    reason="If it is its indent that is in doubt, the claims that can see it are unchecked.",
    fix="Move the task, or renumber it.",
    place="tasks",
    bad="- [ ] 1.1 Build\n  - [ ] 1.2 Ship",
    good=TWO_TASKS,
    baseline=True,
)


class Prose(NamedTuple):
    """Text of a task file that is no id, note or marker."""

    source: Passage
    kind: Literal["task", "heading", "loose", "code"]
    own: tuple[Location, ...]
    """The task that it belongs to, or else the tasks under its heading."""
    around: tuple[Location, ...]
    """The tasks that a task or a heading in its place would bear on."""
    opens_task: bool = False


@dataclass(slots=True)
class Draft:
    """A task while its lines are still being gathered."""

    source: Passage
    depth: int
    checked: bool = False
    number: str | None = None
    """That of its list item, which is its id if it has no other."""
    more: list[Passage] = field(default_factory=list)
    bullets: list[Passage] = field(default_factory=list)
    asides: list[Passage] = field(default_factory=list)
    """The paragraphs under a heading that is a task."""
    subtasks: list[Draft] = field(default_factory=list)
    markers: tuple[Note, ...] = ()
    numbered: re.Match[str] | None = field(init=False)
    location: Location = field(init=False)

    def __post_init__(self) -> None:
        self.numbered, self.location = id_of(self.source), self.source.location

    def finish(
        self, keys: frozenset[str], around: tuple[Location, ...], prose: list[Prose]
    ) -> Task:
        """Make the task, and add what is left of its text to `prose`."""
        source, own, numbered = self.source, (self.location,), self.numbered
        first = source.cut(numbered.end(), len(source.text)) if numbered else source
        texts, notes = [], []
        for passage in (first, *self.more):
            text, found, rest = read_notes(passage, keys)
            texts.append(text)
            notes += found
            prose.append(Prose(rest, "task", own, around, opens_task=passage is first))
        for bullet in self.bullets:
            # A bullet's notes are the task's only if it holds nothing but their parentheses.
            text, found, rest = read_notes(bullet, keys)
            alone = re.fullmatch(r"(?:\([^()]*\) ?)*", text)
            notes += found if alone else ()
            prose.append(Prose(rest if alone else bullet, "task", own, around))
        prose += (Prose(each, "task", own, around) for each in self.asides)
        text = " ".join(texts)
        opening = narrow(texts[0])
        if marker := _PARALLEL.search(hide_code(opening)) if "[" in opening else None:
            text = f"{text[: marker.start()].rstrip()} {text[marker.end() :].lstrip()}"
        if numbered and numbered[0].count("**") == 1:
            text = text.replace("**", "", 1)
        text = text.strip()
        return Task(
            id=numbered["id"].lower() if numbered else self.number,
            text=text[2:] if text.startswith(("- ", "– ", "— ")) else text,
            location=own[0],
            checked=self.checked,
            parallel=bool(marker or (numbered and _PARALLEL.search(numbered[0]))),
            notes=tuple(notes),
            subtasks=tuple(draft.finish(keys, around, prose) for draft in self.subtasks),
            bullets=tuple(self.bullets),
            source=source,
            markers=self.markers,
        )


def checkbox(block: Block) -> re.Match[str] | None:
    text = block.source.text
    return (BOX.match(text) or _WIDE_BOX.match(text)) if block.opens_item else None


def id_of(source: Passage) -> re.Match[str] | None:
    """Match a task's id, which Chinese and Japanese lists close with `、`."""
    return ID.match(narrow(source.text.replace("、", ":")))


def gather(blocks: Sequence[Block]) -> tuple[list[Draft], list[Block]]:
    """Nest the checkboxes among some blocks, with their text. Give the other blocks too."""
    top: list[Draft] = []
    loose: list[Block] = []
    open_drafts: list[Draft] = []
    for block in blocks:
        if block.kind != "paragraph":
            loose += [block] if block.kind == "indented" else []
            continue
        while open_drafts and open_drafts[-1].depth + block.opens_item > block.level:
            open_drafts.pop()
        source = block.source
        if box := checkbox(block):
            source = source.cut(box.end(), len(source.text))
            if not open_drafts or id_of(source):
                draft = Draft(source, block.level, checked=box[1] in ("x", "X"))
                (open_drafts[-1].subtasks if open_drafts else top).append(draft)
                open_drafts.append(draft)
                continue
        if open_drafts:
            in_bullet = not box and block.level > open_drafts[-1].depth
            (open_drafts[-1].bullets if in_bullet else open_drafts[-1].more).append(source)
        else:
            loose.append(block)
    return top, loose
