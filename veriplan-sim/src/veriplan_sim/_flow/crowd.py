"""Finding which of some tasks run beside or before another, without trying every pair."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from veriplan.model import Model

Span = tuple[int, int]
"""Where a stretch of a crowd's tasks starts and ends."""
_FEW = 4


class _Survey(NamedTuple):
    firsts: list[int]
    lasts: list[int]
    any_precedes: Callable[[int], bool]


class Crowd:
    """Tasks in the plan's order. A search halves them, and drops each half that cannot answer.

    A caller that wants only some of the tasks can say which spans are `promising`.
    """

    def __init__(self, model: Model, tasks: Iterable[int]) -> None:
        self._model = model
        self.tasks = model.in_order(tasks)
        self._surveys: dict[Span, _Survey] = {}
        self._over: dict[tuple[Span, tuple[int, ...]], bool] = {}

    def beside(
        self, task: int, *, earlier: bool = False, promising: Callable[[Span], bool] | None = None
    ) -> Iterator[int]:
        """Yield those with no order to `task`; with `earlier`, only those listed before it."""
        precedes = self._model.precedes

        def listed_first(other: int) -> bool:
            return self._model.in_order((task, other))[0] != task

        def hopeless(span: Span) -> bool:
            return (
                (earlier and not listed_first(self.tasks[span[0]]))
                or self._all_precede(span, task)
                or all(precedes(task, first) for first in self._survey(span).firsts)
            )

        for other in self._search(hopeless, promising):
            ordered = other == task or precedes(other, task) or precedes(task, other)
            if not ordered and (not earlier or listed_first(other)):
                yield other

    def before(
        self,
        task: int,
        floor: Sequence[int] = (),
        *,
        promising: Callable[[Span], bool] | None = None,
    ) -> Iterator[int]:
        """Yield those that precede `task`, latest first, but none that precedes one of `floor`.

        The caller may add to `floor` on the way.
        """
        precedes = self._model.precedes

        def hopeless(span: Span) -> bool:
            return not self._survey(span).any_precedes(task) or any(
                self._all_precede(span, each) for each in floor
            )

        for other in self._search(hopeless, promising):
            if precedes(other, task) and not any(precedes(other, each) for each in floor):
                yield other

    def _search(
        self, hopeless: Callable[[Span], bool], promising: Callable[[Span], bool] | None
    ) -> Iterator[int]:
        spans = [(0, len(self.tasks))]
        while spans:
            low, high = span = spans.pop()
            if high - low <= _FEW:
                yield from reversed(self.tasks[low:high])
            elif (promising is None or promising(span)) and not hopeless(span):
                middle = (low + high) // 2
                spans += (low, middle), (middle, high)

    def _survey(self, span: Span) -> _Survey:
        if span not in self._surveys:
            tasks, order = self.tasks[slice(*span)], self._model.order
            follows, leads = order.after_any(tasks), order.before_any(tasks)
            firsts = [each for each in tasks if not follows(each)]
            lasts = [each for each in tasks if not leads(each)]
            self._surveys[span] = _Survey(firsts, lasts, follows)
        return self._surveys[span]

    def _all_precede(self, span: Span, task: int) -> bool:
        key = span, self._model.waits[task]  # The tasks of a wide phase share one answer.
        if key not in self._over:
            lasts = self._survey(span).lasts
            self._over[key] = all(self._model.precedes(last, task) for last in lasts)
        return self._over[key]
