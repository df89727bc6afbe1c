"""Where a change writes the ids of its tasks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

from veriplan._data.names import Ref
from veriplan._data.plan import Plan
from veriplan._data.source import Document, InputError, Location, Passage
from veriplan_plans.markdown.blocks import outline
from veriplan_plans.markdown.sentences import sentences
from veriplan_plans.markdown.spec import delta_of
from veriplan_plans.markdown.tasks import ID
from veriplan_plans.sentences import formulas, tokens
from veriplan_plans.sentences.tokens import DOTTED, narrow

NUMBER = re.compile(rf"{DOTTED}|\d+[a-z]?", re.IGNORECASE)
_NOTE = re.compile(r"[^;)]*")


@dataclass(frozen=True, slots=True)
class Mention:
    """A task's id as written, without any `T` or `task` before it. The task may not exist."""

    id: str
    start: Location
    end: Location
    ref: Ref
    """The reference that it is, or the range that it is an end of."""
    defines: bool = False
    """It is the id on the task's own line."""


def mentions(plan: Plan) -> list[Mention]:
    """Find the ids on tasks and in notes, sentences, headings and formulas, in file order."""
    found = list(_in_tasks(plan))
    for document in plan.change.documents:
        if document.path.endswith(".md"):
            found += _in_text(document)
    first = {each.start: each for each in reversed(found)}
    return [first[start] for start in sorted(first)]


def _mention(source: Passage, start: int, end: int, name: str, ref: Ref | None = None) -> Mention:
    return Mention(name, source.locate(start), source.locate(end), ref or Ref(name))


def _ends(ref: Ref) -> tuple[str, ...]:
    return (ref.first, ref.last) if ref.last else (ref.first,)


def _in_tasks(plan: Plan) -> Iterator[Mention]:
    for document in plan.change.task_files:
        yield from _in_task_file(plan, document)


def _in_task_file(plan: Plan, document: Document) -> Iterator[Mention]:
    """Find each task's own id, and the ids in its notes, which need no `T`."""
    starts = list(accumulate((len(line) + 1 for line in document.text.split("\n")), initial=0))
    anchors = tuple((start, line, 1) for line, start in enumerate(starts, 1))
    whole = Passage(narrow(document.text), document.path, anchors)
    for task in (each for each in plan.tasks if each.location.file == document.path):
        if task.id and task.source and (numbered := ID.match(narrow(task.source.text))):
            yield replace(_mention(task.source, *numbered.span("id"), task.id), defines=True)
        for note in task.notes:
            part = _NOTE.match(
                whole.text, starts[note.location.line - 1] + note.location.column - 1
            )
            numbers = NUMBER.finditer(whole.text, *part.span()) if part else ()
            named = [(name, ref) for ref in note.targets for name in _ends(ref)]
            for found, (name, ref) in zip(numbers, named, strict=False):
                if found[0].lower() == name:
                    yield _mention(whole, *found.span(), name, ref)


def _in_text(document: Document) -> Iterator[Mention]:
    try:
        blocks = outline(document).blocks
    except InputError:
        return
    retired = False  # The ids in a removed requirement are those of an earlier plan.
    for block in blocks:
        if block.kind == "heading" and block.level <= 2:
            retired = delta_of(block.source.text) in ("REMOVED", "RENAMED")
        if retired:
            continue
        if block.kind in ("heading", "paragraph"):
            for sentence in sentences(block.source):
                yield from (_mention(sentence, *each) for each in tokens.ids_in(sentence.text))
        elif block.language in formulas.LOGICS:
            source = block.source
            yield from (_mention(source, *each) for each in formulas.ids_in(source.text))
