"""What a rule is, and what it reads: the sentences of a plan, each in its zone."""

from __future__ import annotations

import re
import string
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from veriplan import Document, InputError, Passage, Plan, Requirement
from veriplan_plans.markdown.running_text import paragraphs, sentences, visible
from veriplan_plans.sentences.opaque import OPAQUE

Zone = Literal["requirement", "task", "document", "step"]

WORD = re.compile(rf"[\w{OPAQUE}]+(?:[-'’./][\w{OPAQUE}]+)*")
DUTY = re.compile(r"\b(?:shall|must|should)\b", re.IGNORECASE)
_QUOTE_LIMIT = 70
_SPACES = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_SCAFFOLD = re.compile(r"[*_]*(?:GIVEN|WHEN|THEN|AND|BUT)(?![^\W_])[*_:,]*", re.IGNORECASE)
_TASK_ID = re.compile(r"(?:[*_]*T?\d[\w.*:]*\s+)?(?:\[\w+\]\s*)*")
_STEP_LINE = re.compile(r"\n(?=[*_]*(?:GIVEN|WHEN|THEN|AND|BUT)\b)")
_HEADING = re.compile(r"#{1,6}\s")
_NAMES_TASK = re.compile(r"\b(?:T|task )\d", re.IGNORECASE)
_MODAL = re.compile(r"\b(?:SHALL|MUST|SHOULD)\b")
_KEYWORD = re.compile(r"\b(?:BEFORE|AFTER|CONCURRENTLY|AT MOST ONE|IF|ALWAYS|WITHIN)\b")


class Sentence(NamedTuple):
    source: Passage
    text: str
    """`source.text` with the same offsets, less code, quotations, link targets and emphasis."""
    zone: Zone
    before: str
    """The sentence or step before it that a pronoun could point to, if any."""

    def quote(self, start: int = 0, end: int | None = None) -> str:
        """Give some of the author's own words, on one line and not too many."""
        words = " ".join(self.source.text[start:end].replace("**", "").split()).strip(" ,;:.")
        if len(words) > _QUOTE_LIMIT:
            words = words[:_QUOTE_LIMIT].rsplit(" ", 1)[0] + " …"
        return words


class Preview(NamedTuple):
    """A paragraph before the costly work of splitting it and hiding its code."""

    text: str
    words: list[str]
    """Its `plain_words`."""
    zone: Zone
    max_words: int


class Context(NamedTuple):
    """What rules know beyond one sentence."""

    max_words: int
    names: dict[str, tuple[str, Sentence]]
    """For each thing, the first name that the change's requirements gave it, and where."""
    told: set[str]
    """The other names that have been reported: once is enough."""


class Advice(NamedTuple):
    start: int
    end: int
    """The offsets of the words at fault."""
    message: str
    directive: str


class Rule(NamedTuple):
    code: str
    reason: str
    bad: str
    good: str
    zones: tuple[Zone, ...]
    find: Callable[[Sentence, Context], Iterator[Advice]]
    cue: Callable[[Preview], bool] = lambda _: True
    """A quick test that is true of every paragraph in which `find` could find something."""


def plain_words(text: str) -> list[str]:
    """Split text into ASCII words in lower case, several times faster than a pattern can."""
    return text.encode("ascii", "replace").lower().translate(_SPACES).decode().split()


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Paragraph(NamedTuple):
    source: Passage
    zone: Zone
    before: str = ""
    """The text above it that a pronoun could point to."""

    def sentences(self) -> Iterator[Sentence]:
        """Yield its sentences, less those with a task, a modal and a keyword in capitals."""
        before = visible(self.before).replace("*", " ")
        parts = _steps(self.source) if self.zone == "step" else (self.source,)
        for source in (each for part in parts for each in sentences(part)):
            text = visible(source.text).replace("*", " ")
            if not (_KEYWORD.search(text) and _MODAL.search(text) and _NAMES_TASK.search(text)):
                yield Sentence(source, text, self.zone, before)
            before = text


def of_requirement(requirement: Requirement) -> Iterator[Paragraph]:
    yield from _in_turn(requirement.body, "requirement")
    for scenario in requirement.scenarios:
        yield from _in_turn(scenario.steps, "step")


def of_tasks(plan: Plan) -> Iterator[Paragraph]:
    """Yield the tasks that are still to do: it is too late to reword the others."""
    for task in plan.tasks:
        if task.source and not task.checked:
            yield Paragraph(_without(_TASK_ID, task.source), "task")


def of_document(document: Document) -> Iterator[Paragraph]:
    """Yield nothing for a file that is nested too deeply: advice must not fail a check."""
    lines = document.text.split("\n")
    with suppress(InputError):
        for paragraph in paragraphs(document):
            # A pronoun may point to the paragraph or the code above, but not past a heading.
            at = paragraph.anchors[0][1] - 2
            while at >= 0 and not lines[at].strip():
                at -= 1
            above = lines[at] if at >= 0 and not _HEADING.match(lines[at]) else ""
            yield Paragraph(paragraph, "document", above)


def _in_turn(passages: Iterable[Passage], zone: Zone) -> Iterator[Paragraph]:
    before = ""
    for passage in passages:
        yield Paragraph(passage, zone, before)
        before = passage.text


def _steps(paragraph: Passage) -> Iterator[Passage]:
    start = 0
    for found in _STEP_LINE.finditer(paragraph.text):
        yield _without(_SCAFFOLD, paragraph.cut(start, found.start()))
        start = found.end()
    yield _without(_SCAFFOLD, paragraph.cut(start, len(paragraph.text)) if start else paragraph)


def _without(lead: re.Pattern[str], passage: Passage) -> Passage:
    found = lead.match(passage.text)
    return passage.cut(found.end(), len(passage.text)) if found else passage
