"""From the headings of `tasks.md` to phases."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from veriplan._data.finding import Finding
from veriplan._data.limits import MAX_TASKS
from veriplan._data.source import Document, InputError, Location
from veriplan._data.tasks import Phase
from veriplan._grammar.tokens import narrow
from veriplan._parse.headings import Section, read_heading
from veriplan._parse.markdown import BOX, Block
from veriplan._parse.tasks import ID, Draft, checkbox, gather

_BOX_LINE = re.compile(rf"^[ \t>]*(?:[-*+]|\d{{1,9}}[.)])[ \t]*{BOX.pattern}", re.MULTILINE)
_SURE_TASK_LINE = re.compile(
    rf"{_BOX_LINE.pattern}[ \t*]*(?:T\d|\d+\.\d)|^[-*+] {BOX.pattern}", re.MULTILINE
)


def refuse_too_many_tasks(document: Document) -> None:
    """Count without parsing, so that a plan far past the limit is refused at once."""
    if document.text.count("[") > MAX_TASKS:
        for count, found in enumerate(_SURE_TASK_LINE.finditer(document.text)):
            if count == MAX_TASKS:
                raise _too_many(
                    Location(document.path, document.text.count("\n", 0, found.end()) + 1)
                )


def _too_many(location: Location) -> InputError:
    message = f"the plan passes the limit of {MAX_TASKS:,} tasks"
    return InputError(message, "Split it into several changes.", location)


def read_phases(files: Mapping[str, Sequence[Block]]) -> tuple[tuple[Phase, ...], list[Finding]]:
    """Read task files as one plan. A heading reaches no further than its own file."""
    findings: list[Finding] = []
    sections: list[Section] = []
    for file, blocks in files.items():
        findings += _hidden_tasks(blocks)
        sections += _sections(file, blocks, by_heading=not any(map(checkbox, blocks)))
    for section in sections:
        section.drafts += gather(section.blocks)
    sections = _fold_marked(sections, findings)
    numbers = {section.number for section in sections}
    taken = numbers | {outer.number for section in sections for outer in section.above}
    phases = []
    for position, section in enumerate(sections, 1):
        findings += section.remarks
        fallback = f'"{section.title}"' if str(position) in taken else str(position)
        phases.append(
            Phase(
                id=section.number or fallback,
                title=section.title,
                heading=section.heading,
                location=section.location,
                tasks=tuple(draft.finish(findings) for draft in section.drafts),
                concurrent=section.concurrent,
                after=section.after,
                within=tuple(each.number for each in section.above if each.number),
            )
        )
    tasks = [each for phase in phases for task in phase.tasks for each in task.walk()]
    if len(tasks) > MAX_TASKS:
        raise _too_many(tasks[MAX_TASKS].location)
    return tuple(phases), findings


def _sections(file: str, blocks: Sequence[Block], *, by_heading: bool) -> list[Section]:
    sections = [Section(Location(file))]
    open_drafts: list[Draft] = []
    for block in blocks:
        if block.kind != "heading":
            if not by_heading:
                sections[-1].blocks.append(block)
            elif open_drafts and block.opens_item:
                open_drafts[-1].bullets.append(block.source)
            continue
        while open_drafts and open_drafts[-1].depth >= block.level:
            open_drafts.pop()
        if by_heading and (draft := _heading_task(block)):
            (open_drafts[-1].subtasks if open_drafts else sections[-1].drafts).append(draft)
            open_drafts.append(draft)
        elif not open_drafts:
            section = read_heading(block)
            outer = (*sections[-1].above, sections[-1])
            section.above = tuple(each for each in outer if each.level < block.level)
            sections.append(section)
    return sections


def _heading_task(block: Block) -> Draft | None:
    source = block.source
    if box := BOX.match(source.text):
        source = source.cut(box.end(), len(source.text))
    numbered = ID.match(narrow(source.text))
    if numbered and (numbered["lead"] or "." in numbered["id"]):
        return Draft(source, block.level, checked=bool(box and box[1] in ("x", "X")))
    return None


def _fold_marked(sections: list[Section], findings: list[Finding]) -> list[Section]:
    """Keep the sections with tasks. A marker covers the tasks under subheadings too."""
    for section in sections:
        owner = next((outer for outer in section.above if outer.marked), None)
        if owner and section.drafts:
            owner.drafts += section.drafts
            section.drafts = []
        if owner and section.marked:
            message = f"this marker stands inside the marked phase on line {owner.location.line}"
            fix = "Keep the markers on one level of headings."
            findings.append(Finding("nested-marker", "blocker", message, section.location, fix))
    kept = [section for section in sections if section.drafts]
    # `# Phase 1 tasks` above `## 1. Set up` is a title, not a second phase 1.
    for section in kept:
        for outer in section.above:
            if outer.number == section.number and not outer.drafts:
                outer.number = None
    return kept


def _hidden_tasks(blocks: Sequence[Block]) -> Iterator[Finding]:
    for block in blocks:
        if block.kind == "indented" and (found := _BOX_LINE.search(block.source.text)):
            yield Finding(
                code="indented-block",
                severity="warning",
                message="this checkbox is indented so far that Markdown takes it for code",
                location=block.source.locate(found.start()),
                fix="Indent it less to make it a task, or fence it if it is an example.",
            )
