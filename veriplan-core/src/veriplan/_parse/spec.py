"""From the blocks of a spec to requirements."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import cast

from veriplan._data.directory import Directory
from veriplan._data.finding import Finding
from veriplan._data.requirements import CodeBlock, Operation, Requirement, Retired, Scenario
from veriplan._data.source import Passage
from veriplan._parse.markdown import Block
from veriplan._parse.statements import Body, stray_claims
from veriplan._parse.tasks import checkbox

_REQUIREMENT = re.compile(r"[*_]*requirement[*_]*\s*[:：](?:\*\*(?=\s))?\s*", re.IGNORECASE)
_NEAR_REQUIREMENT = re.compile(
    r"[*_]*req(?:u[a-z]{2,7}nt)?[ *_]{0,4}[\d.-]{0,9} ?[:：]|requirement\s", re.IGNORECASE
)
_SCENARIO = re.compile(r"[*_]*scenario\b[*_]*\s*[:：]?[*_]*\s*", re.IGNORECASE)
_DELTA = re.compile(r"[*_]*(added|modified|removed|renamed)\s+requirements?\b", re.IGNORECASE)
_RETIRING = re.compile(r"(?:(FROM|TO):\s*)?`?###\s*Requirement:([^`\n]+)", re.IGNORECASE)


@dataclass(slots=True)
class _Section:
    title: Passage
    operation: Operation | None
    body: list[Block] = field(default_factory=list)
    scenarios: list[tuple[Passage, list[Passage]]] = field(default_factory=list)


class SpecReader:
    """Collects the requirements of a change's specs."""

    def __init__(self, directory: Directory) -> None:
        self.requirements: list[Requirement] = []
        self.retired: list[Retired] = []
        self.findings: list[Finding] = []
        self._directory = directory
        self._ids: Counter[str] = Counter()

    def read(self, capability: str, blocks: Sequence[Block]) -> None:
        sections, loose = _split(blocks)
        for section in sections:
            if section.operation in ("REMOVED", "RENAMED"):
                loose += [(section.operation, block) for block in section.body]
                if section.operation == "REMOVED":
                    title = section.title
                    self.retired.append(Retired(capability, title.text, title.location))
            else:
                self.requirements.append(self._requirement(capability, section))
        retiring = ("REMOVED", "RENAMED")
        self.retired += _retired(capability, [pair for pair in loose if pair[0] in retiring])
        for operation, block in loose:
            if block.kind == "heading" and _REQUIREMENT.match(block.source.text):
                message = f"neither OpenSpec nor veriplan sees a requirement at level {block.level}"
                fix = "Write it as `### Requirement: Title`."
                self.findings.append(
                    Finding("hidden-requirement", "warning", message, block.source.location, fix)
                )
            elif operation in retiring:
                continue
            elif block.kind == "heading":
                message = "this heading starts no requirement, so what is under it is unchecked"
                fix = "Write it as `### Requirement: Title`."
                self.findings.append(
                    Finding("misspelt-requirement", "warning", message, block.source.location, fix)
                )
            elif block.kind == "paragraph" and not checkbox(block):
                self.findings += stray_claims(block, self._directory)

    def _requirement(self, capability: str, section: _Section) -> Requirement:
        title, location = section.title.text, section.title.location
        name = f"{capability}::{title}"
        self._ids[name] += 1
        if self._ids[name] > 1:
            name += f"#{self._ids[name]}"
            message = f'a requirement above is also called "{title}", so this one is {name}'
            fix = "Give it a title of its own."
            self.findings.append(
                Finding(
                    "duplicate-requirement", "warning", message, location, fix, requirement=name
                )
            )
        body = Body(name, section.title, section.body, self._directory)
        self.findings += body.findings
        return Requirement(
            id=name,
            title=title,
            capability=capability,
            location=location,
            operation=section.operation,
            statements=tuple(body.statements),
            body=tuple(block.source for block in section.body if block.kind == "paragraph"),
            blocks=tuple(
                CodeBlock(block.language, block.source)
                for block in section.body
                if block.kind == "fenced"
            ),
            scenarios=tuple(
                Scenario(heading.text, heading.location, tuple(steps))
                for heading, steps in section.scenarios
            ),
            optional=body.optional,
        )


def delta_of(heading: str) -> Operation | None:
    """Read a heading such as `ADDED Requirements`."""
    found = _DELTA.match(heading)
    return cast("Operation", found[1].upper()) if found else None


def _after(found: re.Match[str], source: Passage) -> Passage:
    bold = found[0].count("**") == 1 and source.text.endswith("**")
    return source.cut(found.end(), len(source.text) - 2 * bold)


def _split(blocks: Sequence[Block]) -> tuple[list[_Section], list[tuple[Operation | None, Block]]]:
    """Sort blocks into requirements, and those outside any, near misses of a heading too."""
    sections: list[_Section] = []
    loose: list[tuple[Operation | None, Block]] = []
    operation: Operation | None = None
    current: _Section | None = None
    steps: list[Passage] | None = None
    scenario_level = 0
    for block in blocks:
        text = block.source.text
        if block.kind != "heading":
            if steps is not None:
                steps += [block.source] if block.kind == "paragraph" else []
            elif current:
                current.body.append(block)
            else:
                loose.append((operation, block))
        elif current and block.level > 2 and (found := _SCENARIO.match(text)):
            steps, scenario_level = [], block.level
            current.scenarios.append((_after(found, block.source), steps))
        elif (found := _REQUIREMENT.match(text)) or block.level <= 3:
            current = steps = None
            if found and block.level == 3:
                current = _Section(_after(found, block.source), operation)
                sections.append(current)
            elif found or _NEAR_REQUIREMENT.match(text):
                loose.append((operation, block))
            elif (delta := delta_of(text)) or block.level <= 2:
                operation = delta
        elif block.level <= scenario_level:
            steps = None
    return sections, loose


def _retired(capability: str, blocks: list[tuple[Operation | None, Block]]) -> Iterator[Retired]:
    old = None
    for operation, block in blocks:
        for found in _RETIRING.finditer(block.source.text) if block.kind == "paragraph" else ():
            side, title = (found[1] or "").upper(), found[2].strip()
            if operation == "REMOVED":
                yield Retired(capability, title, block.source.locate(found.start()))
            elif side == "FROM":
                old = title, block.source.locate(found.start())
            elif side == "TO" and old:
                yield Retired(capability, *old, successor=title)
                old = None
