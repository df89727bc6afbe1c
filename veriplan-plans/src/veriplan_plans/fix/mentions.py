"""Where a change writes the ids of its tasks and phases, and giving them others."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import accumulate

from veriplan import (
    ORDER_KEYS,
    Change,
    Document,
    Finding,
    InputError,
    Location,
    Passage,
    Plan,
    Ref,
    UnresolvedError,
)
from veriplan.model import Model, change_settings
from veriplan.wording import PHASE, label, narrow, read_id
from veriplan_plans.fix.editor import Editor
from veriplan_plans.markdown.blocks import Block, outline
from veriplan_plans.markdown.notes import order_note
from veriplan_plans.markdown.parse import parse
from veriplan_plans.markdown.phases import read_heading
from veriplan_plans.markdown.running_text import sentences
from veriplan_plans.markdown.spec import delta_of
from veriplan_plans.markdown.tasks import id_of
from veriplan_plans.sentences import formulas, tokens
from veriplan_plans.sentences.tokens import DOTTED
from veriplan_plans.text_edits import TextEdit, edited_change

NUMBER = re.compile(rf"{DOTTED}|\d+[a-z]?", re.IGNORECASE)
_NOTE = re.compile(r"[^;)]*")
_MARKER = re.compile(
    rf"[\[;,]\s*({'|'.join(ORDER_KEYS)})\s*:((?:(?!,\s*[a-z-]+\s*:)[^;\]\\])*)", re.IGNORECASE
)
_LIST_NUMBER = re.compile(r"[ \t>]*(\d+)[.)]")
_IN_SETTINGS = re.compile(rf"(?<![\w./-])(?:T|[Tt]ask )({DOTTED}|\d+)(?![\w/]|\.\w)")


@dataclass(frozen=True, slots=True)
class Mention:
    """A name as written, without any `T`, `task` or `phase` before it. It may not exist."""

    id: str
    start: Location
    end: Location
    ref: Ref
    """The reference that it is, or the range that it is an end of."""
    defines: Location | None = None
    """If it is a task's or a heading's own number, the task's `location` or its own `start`."""


def mentions(plan: Plan) -> list[Mention]:
    """Find the ids on tasks and in notes, sentences, headings and formulas, in file order."""
    return [each for each in named(plan) if not each.id.startswith(PHASE)]


def named(plan: Plan) -> list[Mention]:
    """Find the mentions of phases too."""
    found = [each for file in plan.change.task_files for each in _in_task_file(plan, file)]
    for document in plan.change.documents:
        if document.path.endswith(".md"):
            found += _in_text(document)
    with suppress(InputError):
        whole = _whole(change_settings(plan.change).document)
        ids = (each for each in _IN_SETTINGS.finditer(whole.text) if each[1] in plan.directory)
        found += (_mention(whole, *each.span(1), each[1]) for each in ids)
    first = {each.start: each for each in reversed(found)}
    return [first[start] for start in sorted(first)]


def _mention(source: Passage, start: int, end: int, name: str, ref: Ref | None = None) -> Mention:
    return Mention(name, source.locate(start), source.locate(end), ref or Ref(name))


def _whole(document: Document) -> Passage:
    starts = accumulate((len(line) + 1 for line in document.text.split("\n")), initial=0)
    anchors = tuple((start, line, 1) for line, start in enumerate(starts, 1))
    return Passage(narrow(document.text), document.path, anchors)


def _blocks(document: Document) -> Iterable[Block]:
    try:
        return outline(document).blocks
    except InputError:
        return ()


def _in_task_file(plan: Plan, document: Document) -> Iterator[Mention]:
    """Find the tasks' and headings' own numbers, and those in notes, which need no `T`."""
    whole, lines = _whole(document), set[int]()
    for task in (each for each in plan.tasks if each.location.file == document.path):
        lines.add(task.location.line)
        own = partial(replace, defines=task.location)
        if task.id and task.source and (numbered := id_of(task.source)):
            yield own(_mention(task.source, *numbered.span("id"), task.id))
        elif task.id and (item := _LIST_NUMBER.match(whole.text, _line(whole, task.location))):
            yield own(_mention(whole, *item.span(1), task.id))
        for note in task.notes:
            if part := _NOTE.match(
                whole.text, _line(whole, note.location) + note.location.column - 1
            ):
                yield from _listed(whole, part.span(), note.targets)
    for block in _blocks(document):
        if block.kind == "heading" and block.source.location.line not in lines:
            yield from _in_heading(block)


def _line(whole: Passage, place: Location) -> int:
    return whole.anchors[place.line - 1][0]


def _listed(source: Passage, span: tuple[int, int], targets: Iterable[Ref]) -> Iterator[Mention]:
    """Pair the numbers in a note's text with the targets that were read from it."""
    ends = ((name, ref) for ref in targets for name in (ref.first, ref.last) if name)
    for found, (name, ref) in zip(NUMBER.finditer(source.text, *span), ends, strict=False):
        if found[0].lower() == name.removeprefix(PHASE):
            yield _mention(source, *found.span(), name, ref)


def _in_heading(block: Block) -> Iterator[Mention]:
    source = replace(block.source, text=narrow(block.source.text))
    number = read_heading(block).number
    if number and (found := re.search(number, source.text, re.IGNORECASE)):
        own = _mention(source, *found.span(), PHASE + number)
        is_title = block.level == 1 and block.source.location.line == 1 and found.start() > 0
        yield own if is_title else replace(own, defines=own.start)
    for marker in _MARKER.finditer(source.text):
        key, value = marker[1].lower(), " ".join(marker[2].lower().split())
        if note := order_note(key, value, source.location, heading=True):
            yield from _listed(source, marker.span(2), note.targets)


def _in_text(document: Document) -> Iterator[Mention]:
    retired = False  # The ids in a removed requirement are those of an earlier plan.
    for block in _blocks(document):
        if block.kind == "heading" and block.level <= 2:
            retired = delta_of(block.source.text) in ("REMOVED", "RENAMED")
        if retired:
            continue
        if block.kind in ("heading", "paragraph"):
            for sentence in sentences(block.source):
                for start, end, number, ref in tokens.ids_in(sentence.text):
                    kind = PHASE if ref.first.startswith(PHASE) else ""
                    yield _mention(sentence, start, end, kind + number, ref)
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
    if new == old or not (task := plan.directory.task(old)):
        return []
    if taken := next((each for each in mentions(plan) if each.id == new), None):
        raise InputError(f"{label(new)} is already in use", "Choose another id.", taken.start)
    keys = frozenset(note.key for task in plan.tasks for note in task.notes)
    edits, renamed = relabel(plan, {task.location: new}, lambda change: parse(change, keys))
    _keep_unread(parse(plan.change, keys), renamed, old)
    return edits


def relabel(
    plan: Plan, names: Mapping[Location, str], read: Callable[[Change], Plan]
) -> tuple[list[TextEdit], Plan]:
    """Give new names to tasks or headings, known by `Mention.defines`, and to all their mentions.

    Return the edits and the plan that they make. That is read again, and must mean the same.
    """
    before, editor = named(plan), Editor(plan)
    counts = Counter(each.id for each in before if each.defines)
    moved = {it.id: names[it.defines] for it in before if it.defines and it.defines in names}
    edits, wanted = list[TextEdit](), list[tuple[Location, str]]()
    for each in before:
        if not each.defines and each.id in moved and counts[each.id] > 1:
            message = f"{label(each.id)} is used twice in this plan, so this could mean either"
            raise InputError(message, "Give the new one a number that is free.", each.start)
        new = names.get(each.defines, each.id) if each.defines else moved.get(each.id, each.id)
        wanted.append((each.start, new))
        edits += editor.renumber(each.start, each.end, new) if new != each.id else ()
    for task in plan.tasks:
        if not task.id and (name := names.get(task.location)):
            wanted.append((task.location, name))
            edits += editor.number(task, name if "." in name else label(name))
    after = read(edited_change(plan.change, edits))
    found = named(after)
    for at, (place, name) in enumerate(sorted(wanted)):
        if [each.id for each in found[at : at + 1]] != [name]:
            message = f"{label(name)} would not be read as a task wherever it is meant"
            raise InputError(message, "Choose an id like 2.3, or reword this.", place)
    _keep_references(plan, after, before, found)
    _keep_runs(plan, after)
    return edits, after


def _keep_references(
    plan: Plan, after: Plan, before: Iterable[Mention], now: Iterable[Mention]
) -> None:
    pairs = zip(*([it for it in side if not it.defines] for side in (before, now)), strict=False)
    for (ref, new), place in {(was.ref, it.ref): was.start for was, it in pairs}.items():
        if (covered := _covered(plan, ref)) == _covered(after, new):
            continue
        if covered is None:
            message = f"{ref} names nothing in this plan, and would come to name something"
            raise InputError(message, "Correct it, or put it in a quotation.", place)
        if ref.last:
            fix = "Write that range as a list first."
            raise InputError(f"this would change what the range {ref} covers", fix, place)
        raise InputError(f"{ref} would come to name other tasks", "Name them one by one.", place)


def _keep_runs(plan: Plan, after: Plan) -> None:
    """The last guard against a mention that was missed, or a line that is now read otherwise."""
    if _runs(Model(plan)) != _runs(Model(after)):
        fix = "Move the tasks back, or change their ids by hand."
        raise InputError("with the new ids, the tasks would not run as they do now", fix)


def _runs(model: Model) -> object:
    """A range lists its tasks by number, so the order within a wait or a guard is dropped."""
    unordered = cache(lambda guard: (frozenset(guard.tasks), guard.statuses, guard.wanted))
    guards = [set(map(unordered, own)) for own in model.guards]
    return model.leaves, [set(each) for each in model.waits], guards


def _keep_unread(plan: Plan, renamed: Plan, old: str) -> None:
    """Words that are left with the old id name no task, so their warning would be lost."""

    def line(finding: Finding) -> Location | None:
        return finding.location and replace(finding.location, column=1)

    kept = set(map(line, renamed.unread))
    if lost := next((each for each in plan.unread if line(each) not in kept), None):
        message = f"this text names {label(old)}, but is not read, so it would not be renamed"
        raise InputError(message, lost.fix or "Fix that first.", lost.location)


def _covered(plan: Plan, ref: Ref) -> set[int] | None:
    try:
        return set(plan.directory.all_members(plan.directory.resolve(ref)))
    except UnresolvedError:
        return None
