"""Spec Kit's task lines: `- [ ] T012 [P] [US1] Description (depends on T010)`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from veriplan import Note, Passage, Phase, Ref, Task
from veriplan_plans.features.spec import split_lines
from veriplan_plans.features.tasks import TaskReader, each_task, heading_id
from veriplan_plans.markdown.blocks import Block
from veriplan_plans.markdown.tasks import checkbox
from veriplan_plans.sentences.opaque import hide_code
from veriplan_plans.sentences.patterns import lazy

_ODD_ID = lazy(
    r"[*_`\[]*(?:T-?|(?=[A-Z]\d{3}))(?P<id>[A-Z]?\d+[A-Za-z]?(?:[-–_.][A-Za-z0-9]+)*)"
    r"[*_`\]:.]*(?:\s+|$)"
)
"""An id that Markdown's reader does not take: `T033-MIN`, `T-001`, `[T001]`, `D001`."""
_MARKER_IN_RUN = lazy(
    r"(?:`?\\?\[[\w ,-]{1,12}\\?\]`? ?)*?"
    r"(`\[P\]`|\\?\[P\\?\](?!\()|\[P[,/|] ?(?=US\d))"
)
"""`[P]` among the labels that open a task: `[P][US1]`, `[P, US1]`, escaped or in a code span."""
_STORY = lazy(r"\[((?:US ?\d+[a-z]?[ ,/+&]*)+)\]")
_WAITS_FOR_STORY = lazy(r"(?i)\(depends on (?:T\d+(?:, | and ))*(US\d+(?:(?:, | and )US\d+)*)\b")
_FIELD = lazy(r"\*\*[\w ]{2,20}(?::\*\*|\*\*:)")
_LABEL = lazy(r"\*\*[^\n]+")


class SpecKitTasks(TaskReader):
    def has_id(self, text: Passage) -> bool:
        return super().has_id(text) or bool(_ODD_ID.match(text.text))

    def blocks(self, blocks: Sequence[Block]) -> Iterator[Block]:
        """Make a heading of a bold label between two `[P]` tasks, for it ends their group."""
        blocks = list(_with_fields(blocks))
        boxes = [at for at, block in enumerate(blocks) if block.level == 1 and checkbox(block)]
        labels = set()
        for above, below in pairwise(boxes):
            between = range(above + 1, below)
            if all("[P]" in blocks[at].source.text for at in (above, below)) and not any(
                blocks[at].kind == "heading" for at in between
            ):
                labels.update([at for at in between if _is_label(blocks[at])][-1:])
        for at, block in enumerate(blocks):
            yield block._replace(kind="heading", level=6) if at in labels else block

    def arrange(self, phases: tuple[Phase, ...], blocks: Sequence[Block]) -> tuple[Phase, ...]:
        phases = each_task(phases, _with_id_and_marker)
        members: defaultdict[str, list[str]] = defaultdict(list)
        for task in (each for phase in phases for top in phase.tasks for each in top.walk()):
            for story in stories(task):
                members[story] += filter(None, [task.id])
        return each_task(phases, partial(_after_stories, members))


def stories(task: Task) -> list[str]:
    """List the numbers in a task's story labels."""
    labels = _STORY.findall(hide_code(task.text)) if "[US" in task.text else ()
    return [number.lstrip("0") for label in labels for number in re.findall(r"\d+", label)]


def _with_fields(blocks: Sequence[Block]) -> Iterator[Block]:
    """Make bullets of the `**File**: ...` lines under a task that is a heading."""
    under_task = False
    for block in blocks:
        under_task = bool(heading_id(block)) if block.kind == "heading" else under_task
        if not under_task or block.kind != "paragraph" or checkbox(block):
            yield block
            continue
        for line in split_lines(block, _FIELD):
            is_field = _FIELD.match(line.source.text)
            yield line._replace(level=1, opens_item=True) if is_field else line


def _is_label(block: Block) -> bool:
    is_text = block.kind == "paragraph" and not block.level
    return is_text and bool(_LABEL.fullmatch(block.source.text))


def _with_id_and_marker(task: Task) -> Task:
    if not task.id and (found := _ODD_ID.match(task.text)):
        task = replace(task, id=found["id"].lower(), text=task.text[found.end() :])
    if not task.parallel and (found := _MARKER_IN_RUN.match(task.text)):
        bracket = "" if "]" in found[1] else "["
        text = task.text[: found.start(1)] + bracket + task.text[found.end() :]
        task = replace(task, parallel=True, text=text.strip())
    return task


def _after_stories(members: dict[str, list[str]], task: Task) -> Task:
    """Read `(depends on US1)` as a wait for the tasks with that label."""
    if not (task.source and (found := _WAITS_FOR_STORY.search(task.source.text))):
        return task
    others = [each for each in re.findall(r"\d+", found[1]) if each not in stories(task)]
    refs = tuple(Ref(name) for story in others for name in members.get(story, ()))
    note = Note("after", found[1], task.source.locate(found.start(1)), refs)
    return replace(task, notes=(*task.notes, note)) if refs else task
