"""The tasks that set one variable, searched by their values as well as their order."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from veriplan.model import Model
from veriplan.state import Condition, Value
from veriplan_sim._flow.crowd import Crowd, Span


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
        telling = (*self.extremes, *(self.values & {condition.value}))
        return not all(map(condition.met_by, telling))

    def meets(self, cone: Cone) -> bool:
        return not self.tasks.isdisjoint(cone.near) or any(map(self.needed_by, cone.chain_ends))


class Setters(Crowd):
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
