"""Finding a fix, by trying edits on a copy of the plan."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from time import monotonic

from veriplan._data.claim import Claim
from veriplan._data.edits import Edit, Fix, MarkConcurrent, Move
from veriplan._data.names import listing
from veriplan.logic import Atom, Eventually, Some, all_of
from veriplan.model import Model
from veriplan_plans.fix.apply import edited
from veriplan_plans.fix.candidates import candidates, rewording
from veriplan_plans.fix.story import Violation

Holds = Callable[[Model, Claim], bool]

_LEAST_WORK = 60_000
_MOST_SECONDS = 30


class Repairer:
    """Tries fixes for one plan.

    A trial costs as much as the whole check, so the work is rationed, counted in tasks and claims.
    A plan of a usual size gets a fix for every violation, and a huge one for its first few.
    """

    def __init__(self, model: Model, claims: Callable[[], Sequence[Claim]], holds: Holds) -> None:
        self._model = model
        self._claims = claims
        self._holds = holds
        self._work_left = max(_LEAST_WORK, 4 * len(model.plan.tasks))
        self._seconds_left: float = _MOST_SECONDS

    @cached_property
    def _holding(self) -> list[Claim]:
        return [claim for claim in self._claims() if self._holds(self._model, claim)]

    def fix(self, violation: Violation) -> Fix:
        claim = violation.claim
        conflict = None
        for edits in filter(None, candidates(violation)):
            if self._work_left <= 0 or self._seconds_left <= 0:
                return Fix(
                    "none was tried; mend the violations above and check again", claim.location
                )
            started = monotonic()
            broken = next(self._objections(claim, edits), None)
            self._seconds_left -= monotonic() - started
            if broken is None:
                first = edits[0]
                place = first.phase if isinstance(first, MarkConcurrent) else first.task
                return Fix(
                    listing([str(edit) for edit in edits], most=50), place.location, tuple(edits)
                )
            conflict = conflict or (None if broken is claim else broken)
        text = rewording(violation)
        if conflict:
            text += f" (the edit that would mend it breaks the claim at {conflict.location})"
        return Fix(text, claim.location)

    def trial(self, edits: Sequence[Edit]) -> Model | None:
        """Try another's edits, out of the same ration."""
        if self._work_left <= 0:
            return None
        after = Model(edited(self._model.plan, edits))
        self._work_left -= len(after.plan.tasks) + len(self._holding)
        sound = len(after.doubtful) <= len(self._model.doubtful)
        return after if sound and all(self._holds(after, each) for each in self._holding) else None

    def _objections(self, claim: Claim, edits: Sequence[Edit]) -> Iterator[Claim]:
        """Yield the claims that speak against some edits, the one to mend first."""
        before = self._model
        after = Model(edited(before.plan, edits))
        self._work_left -= len(before.plan.tasks)
        if (
            len(after.doubtful) > len(before.doubtful)
            or (any(isinstance(edit, Move) for edit in edits) and not _same_names(before, after))
            or not self._holds(after, claim)
            or not self._still_runs(after, claim)
        ):
            yield claim
        for other in self._holding:
            self._work_left -= 1
            if not self._holds(after, other):
                yield other

    def _still_runs(self, after: Model, claim: Claim) -> bool:
        """An edit must not mend a claim by keeping its tasks from ever running."""
        reachable = all_of(Some(Eventually(Atom("active", name))) for name in claim.tasks)
        probe = Claim(
            claim.text, claim.location, "global", "", tasks=claim.tasks, formula=reachable
        )
        return self._holds(after, probe) or not self._holds(self._model, probe)


def _same_names(before: Model, after: Model) -> bool:
    """Moving a task must not empty a phase or a group."""
    same_phases = len(before.plan.phases) == len(after.plan.phases)
    return same_phases and len(before.leaves) == len(after.leaves)
