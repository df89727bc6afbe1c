"""The two questions that data flow asks of a model.

Can some outcomes happen together? And which of some tasks run beside or before another, found
without trying every pair?
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from veriplan.logic import MEANING
from veriplan.model import Guard, Meter, Model
from veriplan.state import Condition, Value
from veriplan_reductions.outcomes import endings

Span = tuple[int, int]
"""Where a stretch of an index's tasks starts and ends."""
_FEW = 4


def possible(
    model: Model,
    meter: Meter,
    run: Sequence[int],
    *,
    succeed: Sequence[int] = (),
    miss: Sequence[int] = (),
    skip: Sequence[int] = (),
) -> frozenset[int] | None:
    """Find failures under which tasks run, succeed, do not succeed and are skipped, as asked."""
    meter.check()
    if not any(model.guards[task] for tasks in (run, succeed, miss, skip) for task in tasks):
        return None if skip else frozenset(miss)
    if not (miss or skip) and model.chained.issuperset((*run, *succeed)):
        return frozenset()
    if any(model.needs.precedes(other, task) for task in run for other in (*miss, *skip)):
        return None
    guards = [
        Guard(tuple(run), MEANING["skipped"], False),
        Guard(tuple(succeed), MEANING["skipped"] | MEANING["failed"], False),
        Guard(tuple(miss), MEANING["succeeded"], False),
        Guard(tuple(skip), MEANING["done"], False),
    ]
    return endings(model, (), [guard for guard in guards if guard.tasks], meter).get(())


class _Survey(NamedTuple):
    firsts: list[int]
    lasts: list[int]
    any_precedes: Callable[[int], bool]


class TaskIndex:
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

        def ruled_out(span: Span) -> bool:
            return (
                (earlier and not listed_first(self.tasks[span[0]]))
                or self._all_precede(span, task)
                or all(precedes(task, first) for first in self._survey(span).firsts)
            )

        for other in self._search(ruled_out, promising):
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

        def ruled_out(span: Span) -> bool:
            return not self._survey(span).any_precedes(task) or any(
                self._all_precede(span, each) for each in floor
            )

        for other in self._search(ruled_out, promising):
            if precedes(other, task) and not any(precedes(other, each) for each in floor):
                yield other

    def _search(
        self, ruled_out: Callable[[Span], bool], promising: Callable[[Span], bool] | None
    ) -> Iterator[int]:
        spans = [(0, len(self.tasks))]
        while spans:
            low, high = span = spans.pop()
            if high - low <= _FEW:
                yield from reversed(self.tasks[low:high])
            elif (promising is None or promising(span)) and not ruled_out(span):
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


class Cone:
    """The tasks whose outcomes decide whether one runs. Chains of `needs` are never walked."""

    def __init__(self, model: Model, task: int) -> None:
        self.near = frozenset(model.near_cone([task]))
        self.chain_ends = [at for at in self.near if at in model.chained and model.guards[at]]
        self._needed = model.needs.before_any(self.chain_ends)

    def __contains__(self, task: int) -> bool:
        return task in self.near or self._needed(task)


@dataclass(frozen=True, slots=True)
class _Summary:
    """What a search must know of a span of setters to pass it by."""

    tasks: frozenset[int]
    values: frozenset[Value]
    extremes: tuple[Value, Value]
    needed_by: Callable[[int], bool]

    def can_break(self, condition: Condition) -> bool:
        """If any value breaks a comparison, then the least, the most or the compared one does."""
        decisive = (*self.extremes, *(self.values & {condition.value}))
        return not all(map(condition.met_by, decisive))

    def meets(self, cone: Cone) -> bool:
        return not self.tasks.isdisjoint(cone.near) or any(map(self.needed_by, cone.chain_ends))


class Setters(TaskIndex):
    """A *spoiler* is a setter whose value makes a condition false."""

    def __init__(self, model: Model, values: Mapping[int, Value]) -> None:
        super().__init__(model, values)
        self.values = values
        self.doubtful = not model.doubtful.isdisjoint(values)
        self._summaries: dict[Span, _Summary] = {}

    def spoils(self, setter: int, condition: Condition) -> bool:
        return not condition.met_by(self.values[setter])

    def spoilers_beside(self, task: int, condition: Condition) -> Iterator[int]:
        found = self.beside(task, promising=lambda span: self._summary(span).can_break(condition))
        return (each for each in found if self.spoils(each, condition))

    def that_matter(
        self, task: int, condition: Condition, cone: Cone, floor: Sequence[int]
    ) -> Iterator[int]:
        """Yield the spoilers and the setters in the cone, as `before` would."""

        def promising(span: Span) -> bool:
            summary = self._summary(span)
            return summary.can_break(condition) or summary.meets(cone)

        found = self.before(task, floor, promising=promising)
        return (each for each in found if self.spoils(each, condition) or each in cone)

    def _summary(self, span: Span) -> _Summary:
        if span not in self._summaries:
            tasks = self.tasks[slice(*span)]
            values = frozenset(self.values[task] for task in tasks)
            extremes, needed_by = (min(values), max(values)), self._model.needs.after_any(tasks)
            self._summaries[span] = _Summary(frozenset(tasks), values, extremes, needed_by)
        return self._summaries[span]
