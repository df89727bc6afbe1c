"""Reading a feature's task list: Markdown's reader, and what these formats write beyond it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from veriplan import (
    Change,
    Document,
    Finding,
    Note,
    Passage,
    Phase,
    Plan,
    Requirement,
    Task,
    Unread,
)
from veriplan.wording import narrow
from veriplan_plans.markdown.blocks import Block, outline
from veriplan_plans.markdown.notes import DATA_KEYS, MISSPELT_NOTE, read_targets
from veriplan_plans.markdown.phases import CONCURRENT_HINT, read_phases, refuse_too_many_tasks
from veriplan_plans.markdown.tasks import MISPLACED_TASK, Prose, checkbox, id_of
from veriplan_plans.markdown.unread_tasks import ORDER_IN_WORDS, UnreadTasks
from veriplan_plans.sentences.opaque import hide_code
from veriplan_plans.sentences.patterns import lazy
from veriplan_plans.sentences.tokens import DASHES

_ID = r"(?:t\d+(?:\.\d+)*[a-z]?|\d+(?:\.\d+)+[a-z]?|tasks? \d+(?:\.\d+)*)(?![\w%]|\.\d)"
_DEPENDS = lazy(
    r"(?:\b(?<!not )(?<!n't )(?:depends(?: on)?|dependenc(?:y|ies)|blocked by|prerequisites?)"
    r"|(?:^|(?<=[(;:*] )|(?<=\())(?:requires|after)(?= t(?:ask)?s? ?\d)|依[赖賴存]于?)[*_: ]*"
    rf"(?P<ids>{_ID}(?:(?:,? and |, ?| ?[&+{DASHES}] ?| through )(?:{_ID}|\d+(?=[,_)]|$)))*)",
    re.IGNORECASE,
)
_QUALIFIED = lazy(
    r"(?i) or\b|'s| (?:has )?fail| (?:must|should|can|blocks?|before|depends)\b| ?[→>]"
)
"""What makes the ids before it part of some other statement."""
_ORDER_LABEL = lazy(r"(?i)(\*(?:dependenc(?:y|ies)|prerequisites?|depends on)\**):")
_CHECKLIST = lazy(
    r"(?i)checklist|criteri|definition of done|metrics|gates?\b|チェック|基準|检查|清单|验收"
)
_PROSE = lazy(
    r"(?i)[\W\d]*(?:(?:task |phase )?dependenc|(?:parallel )?execution (?:order|flow|examples?)"
    r"|parallel (?:examples?|execution|opportunit)|implementation strategy|notes\W*$|format\b"
    r"|path conventions|task generation rules|(?:task )?summary\W*$|overview\W*$"
    r"|(?:requirements? )?(?:coverage(?: matrix)?|traceability(?: matrix)?)\W*$"
    r"|dépendances|dependências|abhängigkeiten|зависимости|의존성"
    r"|(?:依[赖賴存]|相依)(?:[与與和及と]|关系|關係|関係|性)|(?:实[施现]|實[施作現]|実装)(?:策略|戦略)"
    r"|(?:notas|备注|備註|注意事[项項]|примечания)\W*$)"
)
"""The headings of the templates' prose, which agents also translate."""


class TaskReader:
    """Reads one feature's tasks. A format says what else it writes in `blocks` and `arrange`."""

    def __init__(self, note_keys: frozenset[str]) -> None:
        self._keys = DATA_KEYS | note_keys
        self.findings: list[Finding] = []

    def blocks(self, blocks: Sequence[Block]) -> Iterable[Block]:
        """Adapt a file's blocks, before Markdown's reader takes them."""
        return blocks

    def arrange(self, phases: tuple[Phase, ...], blocks: Sequence[Block]) -> tuple[Phase, ...]:
        """Adapt the phases that it gave. `blocks` are those of the whole file."""
        return phases

    def reviewed(self, requirement: Requirement) -> Requirement:
        """Refuse the claims that the model of this format would get wrong."""
        return requirement

    def has_id(self, text: Passage) -> bool:
        return bool(id_of(text))

    def is_text(self, _prose: Prose) -> bool:
        """Whether this is only text in this format, however like a task it looks."""
        return False

    def read(self, change: Change) -> tuple[Phase, ...]:
        files: dict[Document, Sequence[Block]] = {}
        whole: list[Block] = []
        for document in change.task_files:
            refuse_too_many_tasks(document)
            blocks, hidden = outline(document)
            self.findings += (replace(each, unread=Unread("task", tasks=())) for each in hidden)
            files[document] = list(self.blocks(list(self._work(blocks))))
            whole += blocks
        phases, noticed, prose = read_phases(files, self._keys)
        plan = Plan(change, self.arrange(each_task(phases, _with_dependencies), whole))
        prose = [_without_labels(each) for each in prose if not self.is_text(each)]
        unread = UnreadTasks(plan, self._keys).findings(prose)
        self.findings += _worth_saying((*noticed, *unread), plan, prose)
        return plan.phases

    def _work(self, blocks: Sequence[Block]) -> Iterator[Block]:
        """Leave out checklists and the template's prose, unless they hold a task with a new id."""
        seen: set[str] = set()
        numbered = any(map(self._id, blocks))
        aside = 0  # The level of the heading that opened such a section.
        for section in _sections(blocks):
            heading = section[0]
            ids = set(filter(None, map(self._id, section)))
            if heading.kind == "heading" and not 0 < aside < heading.level:
                text = heading.source.text
                is_aside = _PROSE.match(text) or (numbered and not ids and _CHECKLIST.search(text))
                aside = heading.level if is_aside and heading.level > 1 else 0
            has_tasks = ids - seen if numbered else any(map(checkbox, section))
            if has_tasks or not aside:
                seen |= ids
                yield from section

    def _id(self, block: Block) -> str | None:
        if name := heading_id(block):
            return name
        if not (box := checkbox(block)):
            return None
        text = block.source.cut(box.end(), len(block.source.text))
        if found := id_of(text):
            return found["id"]
        return text.text.split()[0] if self.has_id(text) else None


def heading_id(block: Block) -> str | None:
    """Give the id of a task that is written as a heading: `### T012: Title`."""
    found = id_of(block.source) if block.kind == "heading" else None
    return found["id"] if found and found["lead"] else None


def _without_labels(prose: Prose) -> Prose:
    """`**Dependencies**:` is no slip for a note. What follows is still held to the plan."""
    text = _ORDER_LABEL.sub(r"\1 ", prose.source.text)
    return prose._replace(source=replace(prose.source, text=text))


def _sections(blocks: Sequence[Block]) -> list[list[Block]]:
    sections: list[list[Block]] = []
    for block in blocks:
        if block.kind == "heading" or not sections:
            sections.append([])
        sections[-1].append(block)
    return sections


def each_task(phases: Iterable[Phase], change: Callable[[Task], Task]) -> tuple[Phase, ...]:
    """Copy phases with a change made to every task."""

    def changed(task: Task) -> Task:
        return change(
            replace(task, subtasks=tuple(map(changed, task.subtasks))) if task.subtasks else task
        )

    return tuple(replace(phase, tasks=tuple(map(changed, phase.tasks))) for phase in phases)


def passages(task: Task) -> tuple[Passage, ...]:
    """List a task's own line and its bullets."""
    return (task.source, *task.bullets) if task.source else task.bullets


def _with_dependencies(task: Task) -> Task:
    """Read `depends on T012` wherever it stands in a task, and whatever follows it."""
    notes = list(task.notes)
    for passage in passages(task):
        for found in _DEPENDS.finditer(hide_code(narrow(passage.text))):
            known = {ref for note in notes for ref in note.targets}
            refs = read_targets(found["ids"].replace("+", ","))
            own = any(ref.first == task.id for ref in refs)
            about_another = re.search(r"\bT\d+\w? $", passage.text[2 : found.start()])
            qualified = _QUALIFIED.match(found.string, found.end())
            if not (known.issuperset(refs) or own or about_another or qualified):
                notes.append(Note("after", found["ids"], passage.locate(found.start()), refs))
    return replace(task, notes=tuple(notes)) if len(notes) > len(task.notes) else task


def _worth_saying(
    findings: Iterable[Finding], plan: Plan, prose: Sequence[Prose]
) -> Iterator[Finding]:
    """Drop what is amiss only in OpenSpec's way of writing, where nothing was lost."""
    parallel = {task.location for task in plan.tasks if task.parallel}
    headings = {it.source.location.line: it for it in prose if it.kind == "heading"}
    for finding in findings:
        if finding.rule in (MISSPELT_NOTE, MISPLACED_TASK, CONCURRENT_HINT) and not finding.unread:
            continue
        tasks = (finding.unread.tasks or ()) if finding.unread else ()
        on_heading = finding.location and finding.location.line in headings
        says_parallel = "is not a marker" in finding.message or (
            on_heading and finding.rule is ORDER_IN_WORDS
        )
        if not (says_parallel and tasks and parallel.issuperset(tasks)):
            yield finding
