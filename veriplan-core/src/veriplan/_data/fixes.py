"""Fixes: what a report says of one, who finds it, and edits to the text of a file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from veriplan._data.source import Change, Document, Location

if TYPE_CHECKING:
    from veriplan._data.claim import Claim, Step
    from veriplan.model import Model

Trial = Callable[[Sequence[Any]], "Model | None"]
"""Makes edits on a copy of the plan, and gives its model; None if they break a claim or a link."""


@dataclass(frozen=True, slots=True)
class Cause:
    """The line of the plan that lets a violation happen."""

    text: str
    location: Location


@dataclass(frozen=True, slots=True)
class Fix:
    """What to do about a violation."""

    text: str
    location: Location
    edits: tuple[object, ...] = ()
    """Tried on a copy of the plan: they fix the claim and break no other. Empty for advice."""


class Fixer:
    """Explains and fixes the violations of one plan. Override what you can do better."""

    def story(self, claim: Claim, trace: Sequence[Step]) -> str:
        """Tell the steps of a replayed counterexample that matter. Some claims have no trace."""
        return "a run of the plan breaks it" if trace else "the plan does not keep it"

    def cause(self, claim: Claim, trace: Sequence[Step]) -> Cause | None:
        """Find the line that lets it happen."""

    def fix(self, claim: Claim, trace: Sequence[Step]) -> Fix | None:
        """Find a fix. This may be slow: it is called only for a fix that is shown."""

    def trial(self, edits: Sequence[Any]) -> Model | None:
        """Serve as the `trial` of `veriplan_check`."""


@dataclass(frozen=True, slots=True)
class TextEdit:
    """Put `text` in place of what lies from `start` up to `end`, which are in one file."""

    start: Location
    end: Location
    text: str


def apply_edits(text: str, edits: Iterable[TextEdit]) -> str:
    """Make edits that do not overlap, in a text with any line ends."""
    starts = [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n", text))]
    pieces: list[str] = []
    done = 0
    for edit in sorted(edits, key=lambda edit: edit.start):
        start, end = (starts[each.line - 1] + each.column - 1 for each in (edit.start, edit.end))
        pieces += text[done:start], edit.text
        done = end
    return "".join((*pieces, text[done:]))


def edited_change(change: Change, edits: Sequence[TextEdit]) -> Change:
    """Copy a change with edits made in any of its files."""

    def edited(document: Document) -> Document:
        own = [edit for edit in edits if edit.start.file == document.path]
        return Document(document.path, apply_edits(document.text, own)) if own else document

    return replace(
        change,
        tasks=change.tasks and edited(change.tasks),
        more_tasks=tuple(map(edited, change.more_tasks)),
        specs=tuple((capability, edited(spec)) for capability, spec in change.specs),
        others=tuple(map(edited, change.others)),
    )
