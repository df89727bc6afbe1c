"""From a report to the edits of text that would mend it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from veriplan._data.edits import AddNote
from veriplan._data.plan import Plan
from veriplan._data.report import ChangeReport
from veriplan._data.requirements import Requirement
from veriplan._data.tasks import Task
from veriplan._data.text_edits import Mend, TextEdit
from veriplan_plans.checks.suggest import Suggester
from veriplan_plans.fix.numbers import number_tasks
from veriplan_plans.markdown.notes import note_end
from veriplan_plans.sentences.opaque import hide_opaque
from veriplan_plans.sentences.tokens import narrow
from veriplan_plans.sentences.words import NOT_SLIPS, SHOUTED

_REAL_WORDS = NOT_SLIPS | {"could", "would", "shoulder", "aft", "within", "musts"}


def mends(report: ChangeReport) -> list[Mend]:
    """List the safe fixes. None weakens or deletes a requirement, or picks a task by likeness."""
    return (
        [*corrections(report), *number_tasks(report.plan), *notes(report)]
        if readable(report)
        else []
    )


def readable(report: ChangeReport) -> bool:
    """What is hidden might hold the very id or claim that an edit would clash with."""
    hidden = any(finding.code == "unclosed-block" for finding in report.plan.findings)
    return not (report.plan.change.errors or hidden)


def suggested_tasks(plan: Plan, text: str) -> list[Task]:
    """Find the tasks whose descriptions match some words, best first. A match is only an offer."""
    return Suggester(plan.tasks).matches(text)


def corrections(report: ChangeReport) -> Iterator[Mend]:
    for requirement in report.plan.requirements:
        yield from _slips(requirement)


def _slips(requirement: Requirement) -> Iterator[Mend]:
    """Correct a keyword, but never a real word: `now` may be `not`, and may be `now`."""
    for statement in requirement.statements:
        if not (statement.refusal and statement.refusal.slip):
            continue
        written, right = statement.refusal.slip
        if right.lower() not in SHOUTED or written.lower() in _REAL_WORDS:
            continue
        word = re.compile(rf"(?<![A-Za-z0-9]){re.escape(written)}(?![A-Za-z0-9])")
        spots = (
            passage.locate(found.start())
            for passage in requirement.body
            for found in word.finditer(hide_opaque(passage.text))
        )
        if spot := next((each for each in spots if each >= statement.location), None):
            edit = TextEdit(spot, replace(spot, column=spot.column + len(written)), right)
            yield Mend(f"correct `{written}` to `{right}`", statement.location, (edit,))


def notes(report: ChangeReport) -> Iterator[Mend]:
    """Offer the fixes that only add notes. Moving a task or dropping a note is for its author."""
    for item in report.requirements:
        for result in item.claims:
            fix = result.fix
            if fix and fix.edits and result.claim.binding:
                edits = [_note(each) if isinstance(each, AddNote) else None for each in fix.edits]
                if all(edits):
                    yield Mend(fix.text, result.claim.location, tuple(filter(None, edits)))


def _note(edit: AddNote) -> TextEdit | None:
    """Extend the task's note with that key, or join its other notes, or else add parentheses."""
    source, names = edit.task.source, ", ".join(edit.names)
    if source is None:
        return None
    text = narrow(source.text)
    offsets = {source.locate(at): at for at in range(len(text))} if edit.task.notes else {}
    own = [note for note in edit.task.notes if note.location in offsets]
    alike = [note for note in own if note.key == edit.key]
    if not own:
        at, addition = len(text), f" ({edit.key}: {names})"
    else:
        start = offsets[(alike or own)[-1].location]
        at, addition = note_end(text, start), f", {names}" if alike else f"; {edit.key}: {names}"
    return TextEdit(source.locate(at), source.locate(at), addition)
