"""The page's pictures: of a plan, and of a counterexample cut down to what one can show.

Phases stand in tiers, and in each phase, tasks that do not wait for each other share a row.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby

from veriplan import ClaimResult, Phase, Plan, Task
from veriplan.model import Model

_MOST_TASKS = 24


@dataclass(frozen=True, slots=True)
class Card:
    position: int
    task: Task
    group: Task | None
    opens: tuple[Task, ...]
    """The groups around it of which it is the first task to be drawn, outermost first."""
    triggers: tuple[str, ...]
    """The tasks whose failure it waits for, as written on it, a group around it or a heading."""
    waits: tuple[str, ...]
    """Its other notes of order and of failure, with those of its groups and headings."""


@dataclass(frozen=True, slots=True)
class Box:
    phase: Phase
    above: Phase | None
    """The phase above it in the file."""
    rows: tuple[tuple[Card, ...], ...]
    left_out: int


@dataclass(frozen=True, slots=True)
class Picture:
    tiers: tuple[tuple[Box, ...], ...]
    drawn: int
    total: int
    forks: bool
    """Some phase has `[after: …]`, so the picture must name what each of them waits for."""


class Layout:
    """The depth of every task, from which any part of the plan can be drawn."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._directory = model.plan.directory
        self._depths = [0] * len(model.waits)
        for node in model.in_order(range(len(model.waits))):
            before = max((self._depths[each] for each in model.waits[node]), default=0)
            self._depths[node] = before + model.is_leaf(node)

    def choose(self, wanted: Iterable[int], most: int) -> set[int]:
        """Take the wanted tasks, then their neighbours in the file, then the first of the rest."""
        wanted = list(dict.fromkeys(wanted))[:most]
        near = (task + side * gap for gap in range(1, most) for task in wanted for side in (-1, 1))
        chosen: set[int] = set()
        for task in chain(wanted, near, self._model.leaves):
            if len(chosen) == most:
                break
            if task >= 0 and self._model.is_leaf(task):
                chosen.add(task)
        return chosen

    def draw(self, chosen: Collection[int]) -> Picture:
        """Put phases whose depths overlap in one tier."""
        tiers: list[list[Box]] = []
        bottom = 0
        for first, last, box in sorted(self._boxes(chosen), key=lambda each: each[0]):
            if first > bottom:
                tiers.append([])
            tiers[-1].append(box)
            bottom = max(bottom, last)
        forks = any(phase.after is not None for phase in self._model.plan.phases)
        return Picture(tuple(map(tuple, tiers)), len(chosen), len(self._model.leaves), forks)

    def _boxes(self, chosen: Collection[int]) -> Iterator[tuple[int, int, Box]]:
        depth = self._depths.__getitem__
        above, opened = None, set[int]()
        for _, tasks in groupby(self._model.leaves, lambda at: id(self._directory.phase(at))):
            members = sorted(tasks, key=depth)
            phase = self._directory.phase(members[0])
            if drawn := [task for task in members if task in chosen]:
                rows = tuple(
                    tuple(self._card(at, opened) for at in row) for _, row in groupby(drawn, depth)
                )
                box = Box(phase, above, rows, len(members) - len(drawn))
                yield depth(members[0]), depth(members[-1]), box
            above = phase

    def _card(self, position: int, opened: set[int]) -> Card:
        groups = [each for each in self._directory.lineage(position)[:0:-1] if each not in opened]
        opened.update(groups)
        lineage = [self._directory.tasks[each] for each in self._directory.lineage(position)]
        notes = [
            note
            for note in self._directory.notes(position)
            if note.targets or not note.value or note.key == "retries"
        ]
        return Card(
            position,
            lineage[0],
            lineage[1] if len(lineage) > 1 else None,
            tuple(self._directory.tasks[each] for each in groups),
            tuple(note.value for note in notes if note.key == "on-failure"),
            tuple(f"{note.key} {note.value}".strip() for note in notes if note.key != "on-failure"),
        )


@dataclass(frozen=True, slots=True)
class Move:
    number: int
    """Its place in the whole run, from 1."""
    position: int
    task: Task
    status: str
    matters: bool
    """It is a failure, or a step of a task that the claim names."""


@dataclass(frozen=True, slots=True)
class Replay:
    picture: Picture
    moves: tuple[Move, ...]
    total: int
    ending: dict[int, str]
    """The last status of each drawn task that moved."""


def replay(plan: Plan, layout: Layout, result: ClaimResult) -> Replay:
    """Draw the tasks that matter, the last to move first, and keep every step of those drawn."""
    named = plan.directory.all_members(result.claim.tasks)
    known = set(named)
    key = [task for task, status in result.trace if task in known or status == "failed"]
    chosen = layout.choose([*reversed(key), *named], _MOST_TASKS)
    moves = tuple(
        Move(number, task, plan.tasks[task], status, task in known or status == "failed")
        for number, (task, status) in enumerate(result.trace, 1)
        if task in chosen
    )
    ending = {move.position: move.status for move in moves}
    return Replay(layout.draw(chosen), moves, len(result.trace), ending)
