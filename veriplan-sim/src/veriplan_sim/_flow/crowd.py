"""Finding which of some tasks run beside or before another, without trying every pair."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from veriplan.model import Model

_Span = tuple[int, int]
_FEW = 4


class Crowd:
    """Tasks in the plan's order. A search halves them, and drops each half that cannot answer."""

    def __init__(self, model: Model, tasks: Iterable[int]) -> None:
        self._model = model
        self.tasks = model.in_order(tasks)
        self._ends: dict[_Span, tuple[list[int], list[int], Callable[[int], bool]]] = {}
        self._over: dict[tuple[_Span, tuple[int, ...]], bool] = {}

    def beside(self, task: int, *, earlier: bool = False) -> Iterator[int]:
        """Yield those with no order to `task`; with `earlier`, only those listed before it."""
        precedes = self._model.precedes

        def listed_first(other: int) -> bool:
            return self._model.in_order((task, other))[0] != task

        def hopeless(span: _Span) -> bool:
            return (
                (earlier and not listed_first(self.tasks[span[0]]))
                or self._all_precede(span, task)
                or all(precedes(task, first) for first in self._survey(span)[0])
            )

        for other in self._search(hopeless):
            ordered = other == task or precedes(other, task) or precedes(task, other)
            if not ordered and (not earlier or listed_first(other)):
                yield other

    def before(self, task: int, floor: Sequence[int] = ()) -> Iterator[int]:
        """Yield those that precede `task`, latest first, but none that precedes one of `floor`.

        The caller may add to `floor` on the way.
        """
        precedes = self._model.precedes

        def hopeless(span: _Span) -> bool:
            return not self._survey(span)[2](task) or any(
                self._all_precede(span, each) for each in floor
            )

        for other in self._search(hopeless):
            if precedes(other, task) and not any(precedes(other, each) for each in floor):
                yield other

    def _search(self, hopeless: Callable[[_Span], bool]) -> Iterator[int]:
        spans = [(0, len(self.tasks))]
        while spans:
            low, high = span = spans.pop()
            if high - low <= _FEW:
                yield from reversed(self.tasks[low:high])
            elif not hopeless(span):
                middle = (low + high) // 2
                spans += (low, middle), (middle, high)

    def _survey(self, span: _Span) -> tuple[list[int], list[int], Callable[[int], bool]]:
        """Find a span's first tasks, its last, and a test of whether any precedes a task."""
        if span not in self._ends:
            tasks, order = self.tasks[slice(*span)], self._model.order
            follows, leads = order.after_any(tasks), order.before_any(tasks)
            firsts = [each for each in tasks if not follows(each)]
            self._ends[span] = firsts, [each for each in tasks if not leads(each)], follows
        return self._ends[span]

    def _all_precede(self, span: _Span, task: int) -> bool:
        key = span, self._model.waits[task]  # The tasks of a wide phase share one answer.
        if key not in self._over:
            lasts = self._survey(span)[1]
            self._over[key] = all(self._model.precedes(last, task) for last in lasts)
        return self._over[key]
