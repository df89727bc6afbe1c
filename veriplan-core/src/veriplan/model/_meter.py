"""Holding work to a budget."""

from __future__ import annotations

from contextvars import ContextVar
from time import monotonic

from veriplan._data.claim import Outcome
from veriplan._data.finding import Doubt
from veriplan._data.settings import Budget

last_doubt: ContextVar[Doubt | None] = ContextVar("last_doubt", default=None)
"""That of the latest `GaveUpError`, for a checker that catches one and returns only its words."""


class GaveUpError(Exception):
    """A claim cannot be decided: within its budget, unless `doubt` gives another cause."""

    def __init__(self, reason: str = "", doubt: Doubt = "over-budget") -> None:
        super().__init__(reason)
        self.doubt = doubt
        last_doubt.set(doubt)

    @property
    def outcome(self) -> Outcome:
        return Outcome("unchecked", str(self), doubt=self.doubt)


class Meter:
    """A budget whose clock has started."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._deadline = monotonic() + budget.seconds

    @property
    def seconds_left(self) -> float:
        return self._deadline - monotonic()

    def check(self, states: int = 0) -> None:
        """Give up if time has run out, or a search holds more states than it may."""
        if states > self.budget.max_states:
            raise GaveUpError(
                f"the search passed its limit of {self.budget.max_states:,} states; "
                "raise VERIPLAN_MAX_STATES, or name fewer tasks"
            )
        if monotonic() > self._deadline:
            raise GaveUpError(
                f"the search passed its limit of {self.budget.seconds:g} s; "
                "raise `timeout` in veriplan.yaml, or name fewer tasks"
            )
