"""Where a change writes the ids of its tasks, and giving a task another."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

from veriplan import Document, Finding, InputError, Location, Passage, Plan, Ref, UnresolvedError
from veriplan.wording import label, narrow, read_id
from veriplan_plans.markdown.blocks import outline
from veriplan_plans.markdown.parse import parse
from veriplan_plans.markdown.running_text import sentences
from veriplan_plans.markdown.spec import delta_of
from veriplan_plans.markdown.tasks import ID
from veriplan_plans.sentences import formulas, tokens
from veriplan_plans.sentences.tokens import DOTTED
from veriplan_plans.text_edits import TextEdit, edited_change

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
                found = tokens.ids_in(sentence.text)
                yield from (_mention(sentence, *it) for it in found if it[3].first[0].isdigit())
        elif block.language in formulas.LOGICS:
            source = block.source
            yield from (_mention(source, *each) for each in formulas.ids_in(source.text))


def rename(plan: Plan, old: str, new: str) -> list[TextEdit]:
    """Give a task another id everywhere. Raise `InputError` if that could change any meaning."""
    written, new = new, read_id(new)
    if not NUMBER.fullmatch(new):
        raise InputError(f"`{written}` is not a task id", "Write it like 2.3, 2.3a or T003.")
    if plan.change.errors or any(each.code == "unclosed-block" for each in plan.findings):
        raise InputError("part of this change cannot be read", "Fix that first.")
    plan.directory.require(old)
    if new == old:
        return []
    before = mentions(plan)
    if not any(each.id == old and each.defines for each in before):
        fix = f"Write its id after the box, as in `- [ ] T{old} Task`."
        raise InputError(f"{label(old)} has its id from its list's numbering", fix)
    if taken := next((each for each in before if each.id == new), None):
        raise InputError(f"{label(new)} is already in use", "Choose another id.", taken.start)
    lines = {each.path: narrow(each.text).split("\n") for each in plan.change.documents}
    edits = [
        _respell(each, lines[each.start.file][each.start.line - 1], new)
        for each in before
        if each.id == old
    ]
    keys = frozenset(note.key for task in plan.tasks for note in task.notes)
    renamed = parse(edited_change(plan.change, edits), keys)
    after = mentions(renamed)
    if [each.id for each in after] != [new if each.id == old else each.id for each in before]:
        message = f"{label(new)} would not be read as a task wherever {label(old)} is now"
        raise InputError(message, "Choose an id like 2.3.")
    for was, now in zip(before, after, strict=True):
        if _covered(plan, was.ref) != _covered(renamed, now.ref):
            fix = "Write that range as a list first, or choose another id."
            raise InputError(f"this would change what the range {was.ref} covers", fix, was.start)
    _keep_unread(parse(plan.change, keys), renamed, old)
    return edits


def _keep_unread(plan: Plan, renamed: Plan, old: str) -> None:
    """Words that are left with the old id name no task, so their warning would be lost."""

    def line(finding: Finding) -> Location | None:
        return finding.location and replace(finding.location, column=1)

    kept = set(map(line, renamed.unread))
    if lost := next((each for each in plan.unread if line(each) not in kept), None):
        message = f"this text names {label(old)}, but is not read, so it would not be renamed"
        raise InputError(message, lost.fix or "Fix that first.", lost.location)


def _respell(mention: Mention, line: str, new: str) -> TextEdit:
    """Keep the underscores of `t1_1`, and mark an id with no dot so that it stays an id."""
    start, end = mention.start.column - 1, mention.end.column - 1
    if "_" in line[start:end]:
        new = new.replace(".", "_")
    elif "." not in new and line[start - 1 : start].lower() != "t":
        new = f"T{new}"
    return TextEdit(mention.start, mention.end, new)


def _covered(plan: Plan, ref: Ref) -> set[int] | None:
    try:
        return set(plan.directory.all_members(plan.directory.resolve(ref)))
    except UnresolvedError:
        return None
