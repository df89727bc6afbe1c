"""From the blocks of a spec to requirements."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, cast

from veriplan import (
    CodeBlock,
    Directory,
    Finding,
    Operation,
    Passage,
    Requirement,
    Retired,
    Rule,
    Scenario,
    Unread,
)
from veriplan.wording import within_edits
from veriplan_plans.markdown.blocks import Block
from veriplan_plans.markdown.notes import ONLY_TEXT
from veriplan_plans.markdown.statements import (
    Body,
    read_block,
    stray_claims,
    unread_code,
    with_implied,
)
from veriplan_plans.markdown.tasks import checkbox
from veriplan_plans.sentences.examples import TWO_TASKS
from veriplan_plans.sentences.formulas import LOGICS
from veriplan_plans.sentences.patterns import lazy

_REQUIREMENT = lazy(r"[*_]*requirement[*_]*\s*[:：](?:\*\*(?=\s))?\s*", re.IGNORECASE)
_NEAR_REQUIREMENT = lazy(
    r"[*_]*req(?:u[a-z]{2,7}nt)?[ *_]{0,4}[\d.-]{0,9} ?[:：]|requirement(?!s\b)", re.IGNORECASE
)
_HEADING_AS_TEXT = lazy(
    r"^(?:[^\n`]{0,4}#[^\n`]{0,4}|\*\*)requirement\** ?[:：]", re.IGNORECASE | re.MULTILINE
)
_SCENARIO = lazy(r"[*_]*scenario\b[*_]*\s*[:：]?[*_]*\s*", re.IGNORECASE)
_DELTA = lazy(r"[*_]*(added|modified|removed|renamed)\s+requirements?\b", re.IGNORECASE)
_RETIRING = lazy(r"(?:(FROM|TO):\s*)?`?###\s*Requirement:([^`\n]+)", re.IGNORECASE)


_RETIRING_OPERATIONS = ("REMOVED", "RENAMED")
_WRITE_HEADING = f"Write it as `### Requirement: Title`. {ONLY_TEXT}"


@dataclass(slots=True)
class _Section:
    title: Passage
    operation: Operation | None
    body: list[Block] = field(default_factory=list)
    scenarios: list[tuple[Passage, list[Block]]] = field(default_factory=list)


class _Loose(NamedTuple):
    """A block outside every requirement."""

    block: Block
    operation: Operation | None
    among_requirements: bool = False
    lost: bool = False
    """It stands under a heading that was meant to start one, which is reported in its place."""


HIDDEN_REQUIREMENT = Rule(
    code="hidden-requirement",
    cause="OpenSpec will not see a requirement, for its file, its section or its heading.",
    reason="It is left out when OpenSpec archives. If veriplan misses it too, it is a blocker.",
    fix="Write `### Requirement:` under a delta heading, or a standing `## Requirements`.",
    place="spec",
    tasks=TWO_TASKS,
    bad="## ADDED Requirements\n#### Requirement: Order\nT1.1 SHALL complete BEFORE T1.2.",
    good="## ADDED Requirements\n### Requirement: Order\nT1.1 SHALL complete BEFORE T1.2.",
    baseline=True,
    advice=True,
)


DUPLICATE_REQUIREMENT = Rule(
    code="duplicate-requirement",
    severity="warning",
    cause="Two requirements have one id; the second gets `#2`.",
    reason="Links and reports tell requirements apart by their titles.",
    fix="Give one of them a new title.",
    place="spec",
    tasks=TWO_TASKS,
    bad=(
        "### Requirement: Order\n"
        "T1.1 SHALL complete BEFORE T1.2.\n"
        "### Requirement: Order\n"
        "T1.1 SHALL ALWAYS run."
    ),
    good=(
        "### Requirement: Order\n"
        "T1.1 SHALL complete BEFORE T1.2.\n"
        "### Requirement: Build\n"
        "T1.1 SHALL ALWAYS run."
    ),
)


class SpecReader:
    """Collects the requirements of a change's specs."""

    def __init__(self, directory: Directory, *, standing: bool) -> None:
        self.requirements: list[Requirement] = []
        self.retired: list[Retired] = []
        self.findings: list[Finding] = []
        self._directory = directory
        self._standing = standing
        self._ids: Counter[str] = Counter()

    def read(self, capability: str, blocks: Sequence[Block]) -> None:
        sections, loose = _split(blocks)
        for section in sections:
            if section.operation in _RETIRING_OPERATIONS:
                loose += [_Loose(block, section.operation) for block in section.body]
                if section.operation == "REMOVED":
                    title = section.title
                    self.retired.append(Retired(capability, title.text, title.location))
            else:
                self.requirements.append(self._requirement(capability, section))
                steps = (block for _, blocks in section.scenarios for block in blocks)
                for block in (*section.body, *steps):
                    self.findings += _lost_headings(block)
                    self.findings += unread_code(block, self._directory, any_shall=True)
        self.retired += _retired(
            capability, [it for it in loose if it.operation in _RETIRING_OPERATIONS]
        )
        for each in loose:
            self.findings += self._unread(each)

    def _unread(self, loose: _Loose) -> Iterator[Finding]:
        block, retiring = loose.block, loose.operation in _RETIRING_OPERATIONS
        if block.kind == "heading" and _REQUIREMENT.match(block.source.text):
            message = f"neither OpenSpec nor veriplan sees a requirement at level {block.level}"
            unread = None if retiring else Unread("claim")
            place = block.source.location
            yield HIDDEN_REQUIREMENT.finding(message, place, _WRITE_HEADING, unread=unread)
        elif block.kind == "heading" and not retiring:
            yield _misspelt(block.source)
        elif not (retiring or loose.lost or checkbox(block)):
            any_shall = loose.among_requirements
            yield from _lost_headings(block)
            yield from unread_code(block, self._directory, any_shall=any_shall)
            yield from stray_claims(block, self._directory, any_shall=any_shall)

    def _requirement(self, capability: str, section: _Section) -> Requirement:
        title, location = section.title.text, section.title.location
        name = f"{capability}::{title}"
        self._ids[name] += 1
        if self._ids[name] > 1:
            name += f"#{self._ids[name]}"
            message = f'a requirement above is also called "{title}", so this one is {name}'
            fix = "Give it a title of its own."
            self.findings.append(
                DUPLICATE_REQUIREMENT.finding(message, location, fix, requirement=name)
            )
        formulas = [
            block
            for _, blocks in section.scenarios
            for block in blocks
            if block.kind == "fenced"
            and (block.language in LOGICS or within_edits(block.language, "constraint", 2))
        ]
        body = Body(name, section.title, section.body, self._directory)
        for block in formulas:
            binding = not body.optional
            lines = read_block(block.source, block.language) if block.language in LOGICS else ()
            body.statements += (replace(each, binding=binding) for each in lines)
        self.findings += body.findings
        requirement = Requirement(
            id=name,
            title=title,
            capability=capability,
            location=location,
            operation=section.operation,
            statements=tuple(body.statements),
            body=tuple(block.source for block in section.body if block.kind == "paragraph"),
            blocks=tuple(
                CodeBlock(block.language, block.source)
                for block in (*section.body, *formulas)
                if block.kind == "fenced"
            ),
            scenarios=tuple(
                Scenario(
                    it.text, it.location, tuple(b.source for b in steps if b.kind == "paragraph")
                )
                for it, steps in section.scenarios
            ),
            optional=body.optional,
        )
        # In a standing spec, a claim about tasks is history.
        return requirement if self._standing else with_implied(requirement, self._directory)


MISSPELT_REQUIREMENT = Rule(
    code="misspelt-requirement",
    severity="blocker",
    cause=("A heading is nearly `### Requirement: Title`, so what is under it is not checked."),
    reason="A slip in one heading would hide a whole requirement.",
    fix="Correct the heading.",
    place="spec",
    tasks=TWO_TASKS,
    bad="### Requirment: Order\nT1.1 SHALL complete BEFORE T1.2.",
    good="### Requirement: Order\nT1.1 SHALL complete BEFORE T1.2.",
    baseline=True,
)


def _misspelt(heading: Passage) -> Finding:
    message = "this heading starts no requirement, so what is under it is unchecked"
    place, unread = heading.location, Unread("claim")
    return MISSPELT_REQUIREMENT.finding(message, place, _WRITE_HEADING, unread=unread)


def _lost_headings(block: Block) -> Iterator[Finding]:
    text = block.source.text
    if block.kind in ("paragraph", "indented") and (":" in text or "：" in text):
        for found in _HEADING_AS_TEXT.finditer(text):
            line = text[found.end() :].partition("\n")[0]
            if "#" in found[0] or not re.search(r"\b(?:SHALL|MUST|SHOULD)\b", line):
                yield _misspelt(block.source.cut(*found.span()))


def delta_of(heading: str) -> Operation | None:
    """Read a heading such as `ADDED Requirements`."""
    found = _DELTA.match(heading)
    return cast("Operation", found[1].upper()) if found else None


def _after(found: re.Match[str], source: Passage) -> Passage:
    bold = found[0].count("**") == 1 and source.text.endswith("**")
    return source.cut(found.end(), len(source.text) - 2 * bold)


def _split(blocks: Sequence[Block]) -> tuple[list[_Section], list[_Loose]]:
    """Sort blocks into requirements, and those outside any, near misses of a heading too."""
    sections: list[_Section] = []
    loose: list[_Loose] = []
    operation: Operation | None = None
    current: _Section | None = None
    steps: list[Block] | None = None
    scenario_level = 0
    listing = lost = False  # Under `## Requirements`; under a heading that is reported.
    for block in blocks:
        text = block.source.text
        if block.kind != "heading":
            if current:
                (current.body if steps is None else steps).append(block)
            else:
                loose.append(_Loose(block, operation, listing or bool(operation), lost))
        elif current and block.level > 1 and (found := _SCENARIO.match(text)):
            steps, scenario_level = [], block.level
            current.scenarios.append((_after(found, block.source), steps))
        elif (near := _is_near_requirement(text)) or block.level <= 3:
            current, steps, lost = None, None, False
            found = _REQUIREMENT.match(text)
            if (delta := delta_of(text)) or (block.level <= 2 and not near):
                operation, listing = delta, text.strip("*_ ").lower() == "requirements"
            elif block.level == 3 and (found or listing):
                current = _Section(
                    _after(found, block.source) if found else block.source, operation
                )
                sections.append(current)
            elif lost := near:
                loose.append(_Loose(block, operation))
        elif block.level <= scenario_level:
            steps = None
    return sections, loose


def _is_near_requirement(heading: str) -> bool:
    if _REQUIREMENT.match(heading):
        return True
    word, colon, _ = heading[:20].partition(":")
    letters = re.sub(r"[^a-z]", "", word.lower())
    slip = colon and letters != "requirements" and within_edits(letters, "requirement", 2)
    titled = letters == "requirements" and heading[len(word) + 1 :].strip()
    return bool(slip or titled or _NEAR_REQUIREMENT.match(heading))


def _retired(capability: str, blocks: list[_Loose]) -> Iterator[Retired]:
    old = None
    for block, operation, *_ in blocks:
        for found in _RETIRING.finditer(block.source.text) if block.kind == "paragraph" else ():
            side, title = (found[1] or "").upper(), found[2].strip()
            if operation == "REMOVED":
                yield Retired(capability, title, block.source.locate(found.start()))
            elif side == "FROM":
                old = title, block.source.locate(found.start())
            elif side == "TO" and old:
                yield Retired(capability, *old, successor=title)
                old = None
