"""The sentences of a plan that advice is about, each in its zone."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from veriplan import Document, InputError, Passage, Plan, Requirement
from veriplan_plans.markdown.running_text import paragraphs, sentences, visible
from veriplan_prose._rule import Sentence, Zone

_SCAFFOLD = re.compile(r"[*_]*(?:GIVEN|WHEN|THEN|AND|BUT)(?![^\W_])[*_:,]*", re.IGNORECASE)
_TASK_ID = re.compile(r"(?:[*_]*T?\d[\w.*:]*\s+)?(?:\[\w+\]\s*)*")
_STEP_LINE = re.compile(r"\n(?=[*_]*(?:GIVEN|WHEN|THEN|AND|BUT)\b)")
_HEADING = re.compile(r"#{1,6}\s")
_NAMES_TASK = re.compile(r"\b(?:T|task )\d", re.IGNORECASE)
_MODAL = re.compile(r"\b(?:SHALL|MUST|SHOULD)\b")
_KEYWORD = re.compile(r"\b(?:BEFORE|AFTER|CONCURRENTLY|AT MOST ONE|IF|ALWAYS|WITHIN)\b")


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
