"""Trying moves on the text until none is left."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

from veriplan import Change, Verifier
from veriplan_plans.text_edits import TextEdit, edited_change
from veriplan_sim._optimize import moves
from veriplan_sim._optimize.moves import describe, describe_added, edits_for
from veriplan_sim._optimize.safety import Version

_LOOSENERS: tuple[Callable[[Version], Iterable[moves.Move]], ...] = (
    moves.needless_notes,
    partial(moves.neighbours, only_if_enough=True),
    moves.phases,
    partial(moves.neighbours, only_if_enough=False),
    moves.headings,
)
_WORK = 50_000
"""Tasks to check again in tries that fail. Without a limit, halving takes quadratic time."""


@dataclass(frozen=True, slots=True)
class Proposal:
    """Edits that were checked as one, on the text that the earlier proposals left."""

    same_runs: bool
    steps: tuple[str, ...]
    edits: Mapping[str, Sequence[TextEdit]]
    """By file."""


class Search:
    """Optimizes one change. It ends only when a whole round finds nothing, as a second run will."""

    def __init__(self, change: Change, verify: Callable[[Change], Verifier]) -> None:
        self._verify, self._work_left = verify, _WORK
        self.first = self.last = Version(verify(change))
        self.proposals: list[Proposal] = []
        self.refused: dict[str, str] = {}
        """The moves that failed their check in the last round, with the reason."""
        while not self.first.model.doubtful and self._round():
            pass

    def _round(self) -> bool:
        made, self.refused = len(self.proposals), {}
        self._try(list(moves.implied(self.last)), same_runs=True)
        for find in _LOOSENERS:
            if self.last.data and not self.last.doubts:
                self._try(list(find(self.last)), same_runs=False)
        return len(self.proposals) > made

    def _try(self, batch: Sequence[moves.Move], *, same_runs: bool) -> None:
        """Take all of the moves, or else the first half that is safe, or half of that."""
        pending = [batch] if batch else []
        while pending:
            part = pending.pop()
            if (objection := self._take(part, same_runs=same_runs)) is None:
                return  # The text has changed, so the next round finds the others afresh.
            plan, half = self.last.plan, len(part) // 2
            self._work_left -= len(plan.tasks)
            if half and self._work_left > 0:
                pending += part[half:], part[:half]
            elif half:
                steps = f"{describe(plan, part[0])}, and {len(part) - 1:,} more"
                why = objection or "they gain nothing"
                self.refused[steps] = f"too many to try one by one; taken together, {why}"
            elif objection:
                self.refused[describe(plan, part[0])] = objection

    def _take(self, batch: Sequence[moves.Move], *, same_runs: bool) -> str | None:
        """Make the moves and return None, or say why not: "" if they gain nothing."""
        old, change = self.last, self.last.plan.change
        if not change.task_files:
            return "only a plan in Markdown can be edited"
        added = {} if same_runs else moves.waits_to_add(old, batch)
        if added is None:
            return "a task that must be waited for has no id"
        edits = edits_for(old.plan, batch, added)
        if (edited := edited_change(change, list(chain(*edits.values())))) == change:
            return "its text cannot be edited safely"
        new = Version(self._verify(edited))
        for earlier in dict.fromkeys((old, self.first)):
            exact = same_runs and (earlier is old or bool(earlier.doubts))
            if objection := earlier.objection(new, same_runs=exact):
                return objection
        if not same_runs and new.before == old.before:
            return ""
        steps = (*(describe(old.plan, move) for move in batch), *describe_added(old.plan, added))
        self.proposals.append(Proposal(same_runs, steps, edits))
        self.last = new
        return None
