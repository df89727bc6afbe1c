"""Giving a task another id, wherever the change writes it."""

from __future__ import annotations

from dataclasses import replace

from veriplan._data.directory import UnresolvedError
from veriplan._data.finding import Finding
from veriplan._data.names import Ref, label
from veriplan._data.plan import Plan
from veriplan._data.source import InputError, Location
from veriplan._data.text_edits import TextEdit, edited_change
from veriplan_plans.fix.mentions import NUMBER, Mention, mentions
from veriplan_plans.markdown.parse import veriplan_parse
from veriplan_plans.sentences.tokens import narrow, read_id


def rename(plan: Plan, old: str, new: str) -> list[TextEdit]:
    """Give a task another id everywhere. Raise `InputError` if that could change any meaning."""
    written, new = new, read_id(new)
    if not NUMBER.fullmatch(new):
        raise InputError(f"`{written}` is not a task id", "Write it like 2.3, 2.3a or T003.")
    if plan.change.errors or any(each.code == "unclosed-block" for each in plan.findings):
        raise InputError("part of this change cannot be read", "Mend that first.")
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
    renamed = veriplan_parse(edited_change(plan.change, edits), keys)
    after = mentions(renamed)
    if [each.id for each in after] != [new if each.id == old else each.id for each in before]:
        message = f"{label(new)} would not be read as a task wherever {label(old)} is now"
        raise InputError(message, "Choose an id like 2.3.")
    for was, now in zip(before, after, strict=True):
        if _covered(plan, was.ref) != _covered(renamed, now.ref):
            fix = "Write that range as a list first, or choose another id."
            raise InputError(f"this would change what the range {was.ref} covers", fix, was.start)
    _keep_unread(veriplan_parse(plan.change, keys), renamed, old)
    return edits


def _keep_unread(plan: Plan, renamed: Plan, old: str) -> None:
    """Words that are left with the old id name no task, so their warning would be lost."""

    def line(finding: Finding) -> Location | None:
        return finding.location and replace(finding.location, column=1)

    kept = set(map(line, renamed.unread))
    if lost := next((each for each in plan.unread if line(each) not in kept), None):
        message = f"this text names {label(old)}, but is not read, so it would not be renamed"
        raise InputError(message, lost.fix or "Mend that first.", lost.location)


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
