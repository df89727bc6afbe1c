"""Holding work to a budget."""

from __future__ import annotations

from contextvars import ContextVar
from time import monotonic, process_time

from veriplan._data.claim import Outcome
from veriplan._data.finding import Doubt
from veriplan._data.settings import Budget

_PAUSE = 0.1
"""Seconds between looks at time and memory."""
_MOST_MEMORY = 850 << 20
"""What one search may add to the process, which leaves room below 1 GB for the plan."""
OUT_OF_MEMORY = "the search ran out of memory, of which it may use 1 GB; name fewer tasks"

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
    """A budget whose clock has started. It counts CPU time, so a busy machine changes nothing."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._deadline = process_time() + budget.seconds
        self._due = monotonic() + min(budget.seconds, _PAUSE)
        self._memory: int | None = None

    @property
    def seconds_left(self) -> float:
        return self._deadline - process_time()

    def check(self, states: int = 0) -> None:
        """Give up if time or memory has run out, or a search holds more states than it may."""
        if states > self.budget.max_states:
            raise GaveUpError(
                f"the search passed its limit of {self.budget.max_states:,} states; "
                "raise VERIPLAN_MAX_STATES, or name fewer tasks"
            )
        if monotonic() < self._due:  # This clock is far quicker to read than the others.
            return
        if (left := self.seconds_left) <= 0:
            raise GaveUpError(
                f"the search passed its limit of {self.budget.seconds:g} s; "
                "raise `timeout` in veriplan.yaml, or name fewer tasks"
            )
        if self.budget.seconds - left > _PAUSE:
            import psutil  # noqa: PLC0415

            held = psutil.Process().memory_info().rss
            self._memory = self._memory or held
            if held - self._memory > _MOST_MEMORY:
                raise GaveUpError(OUT_OF_MEMORY)
        self._due = monotonic() + min(left, _PAUSE)
