"""The safe fixes, and tasks that a phrase may mean, as code actions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from lsprotocol import types

from veriplan import Location, Passage, Plan, Task
from veriplan_lsp._workspace import Snapshot, end_of, sentences_of
from veriplan_plans.checks.suggest import Suggester
from veriplan_plans.markdown.running_text import visible
from veriplan_plans.text_edits import TextEdit

_PHRASE_END = re.compile(
    r"\b(?:shall|must|should|before|after|until|if|then|concurrently)\b|[,;]|\Z", re.IGNORECASE
)
_WORD = re.compile(r"[^\W\d_]{3,}")
_STEM = 5
_MOST_SENTENCES = 10
"""Each is compared with every task, and a selection may be the whole file."""


class _Offer(NamedTuple):
    title: str
    about: Location
    """Where the diagnostic that it fixes starts."""
    edits: Sequence[TextEdit]
    safe: bool


class _Selection:
    """The selected lines of one file, and the sentences of its requirements."""

    def __init__(self, plan: Plan, start: Location, end: Location) -> None:
        self._start, self._end = start, end
        self.sentences = {
            location: sentence
            for item in plan.requirements
            if item.location.file == start.file
            for location, sentence in sentences_of(item).items()
        }

    def touches(self, location: Location) -> bool:
        """Whether it has that line, or any of the sentence that starts there."""
        last = end_of(self.sentences.get(location)) or location
        overlaps = location.line <= self._end.line and self._start.line <= last.line
        return location.file == self._start.file and overlaps


def actions(
    snapshot: Snapshot,
    start: Location,
    end: Location,
    shown: Sequence[types.Diagnostic],
    *,
    versioned: bool,
) -> list[types.CodeAction]:
    """List what can be done on the lines from `start` to `end`."""
    selection = _Selection(snapshot.plan, start, end)
    ours: dict[tuple[str, int], list[types.Diagnostic]] = {}
    for each in shown:
        if each.source == "veriplan":
            ours.setdefault((start.file, each.range.start.line + 1), []).append(each)

    def action(offer: _Offer) -> types.CodeAction:
        causes = [each.splitlines()[0] for each in snapshot.warnings(offer.edits)]
        return types.CodeAction(
            title=offer.title[:1].upper() + offer.title[1:] + "".join(f" ({c})" for c in causes),
            kind=types.CodeActionKind.QuickFix,
            diagnostics=ours.get((offer.about.file, offer.about.line)),
            is_preferred=offer.safe and not causes,
            edit=snapshot.edit(offer.edits, versioned=versioned),
        )

    return list(map(action, (*_fixes(snapshot, selection), *_namings(snapshot.plan, selection))))


def _fixes(snapshot: Snapshot, selection: _Selection) -> Iterator[_Offer]:
    for fix in snapshot.safe_fixes:
        if any(map(selection.touches, (fix.location, *(edit.start for edit in fix.edits)))):
            yield _Offer(fix.title, fix.location, fix.edits, safe=True)


def _namings(plan: Plan, selection: _Selection) -> Iterator[_Offer]:
    """Offer to name the tasks that the first few selected sentences may mean."""
    selected = (
        statement
        for item in plan.requirements
        for statement in item.statements
        if statement.location in selection.sentences
        and (selection.touches(statement.location) or selection.touches(item.location))
    )
    for statement in islice(selected, _MOST_SENTENCES):
        named = {name for ref in statement.mentions for name in (ref.first, ref.last)}
        for task, spot in _suggestions(plan, selection.sentences[statement.location]):
            if task.id not in named:
                title = f'Name {task.label} "{task.text}"'
                edit = TextEdit(spot, spot, f" ({task.label})")
                yield _Offer(title, statement.location, [edit], safe=False)


def _suggestions(plan: Plan, sentence: Passage) -> Iterator[tuple[Task, Location]]:
    """Pair each task that a phrase may mean with the end of the words that match it."""
    text, start = visible(sentence.text), 0
    for cut in _PHRASE_END.finditer(text):
        words = list(_WORD.finditer(text, start, cut.start()))
        for task in Suggester(plan.tasks).matches(text[start : cut.start()]) if words else ():
            stems = {word[:_STEM] for word in _WORD.findall(task.text.lower())} - {"the", "and"}
            matching = [word for word in words if word[0][:_STEM].lower() in stems]
            yield task, sentence.locate((matching or words)[-1].end())
        start = cut.end()
