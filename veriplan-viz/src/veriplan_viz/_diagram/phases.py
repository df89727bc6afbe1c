"""A large plan, folded: one node for each phase, or for each run of phases."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from veriplan import Phase
from veriplan.wording import counted
from veriplan_viz._diagram.order import arrows, members, nearest
from veriplan_viz._diagram.picture import TICK, Edge, Node, short
from veriplan_viz._diagram.subject import Subject, phase_title


class Folding:
    """Shares a plan's tasks among at most `most` nodes."""

    def __init__(self, subject: Subject, most: int) -> None:
        phases = subject.plan.phases
        step = max(1, math.ceil(len(phases) / most))
        self._subject = subject
        self._runs = [phases[at : at + step] for at in range(0, len(phases), step)]
        self._names = [f"{subject.prefix}phase{at + 1}" for at in range(len(self._runs))]
        self._places = [
            place
            for place, run in enumerate(self._runs)
            for phase in run
            for task in phase.tasks
            for _ in task.walk()
        ]
        self.ids = {at: self._names[place] for at, place in enumerate(self._places)}

    def draw(self) -> Iterator[Node | Edge]:
        yield from map(_node, self._names, self._runs)
        earlier: list[int] = []
        backward = []
        for place, bits in enumerate(self._waits()):
            above = bits & ((1 << place) - 1)
            # Notes can make two phases wait for each other with no cycle among their tasks.
            backward.append(bits & ~(above | 1 << place))
            for each in members(above):
                above |= earlier[each]
            earlier.append(above)
        waits = [near | back for near, back in zip(nearest(earlier), backward, strict=True)]
        for source, target in dict.fromkeys(self._failures()):
            yield Edge(self._names[source], self._names[target], "failure", "on failure")
        yield from arrows(self._names, waits)

    def _waits(self) -> list[int]:
        """Find the nodes that some task of each node waits for."""
        model, found = self._subject.model, [0] * len(self._runs)
        owners = [0] * len(model.waits)
        for node in model.in_order(range(len(owners))):
            for each in model.waits[node]:
                owners[node] |= owners[each]
            if node < len(self._places):
                found[self._places[node]] |= owners[node]
                owners[node] = 1 << self._places[node]
        return found

    def _failures(self) -> Iterator[tuple[int, int]]:
        for at, place in enumerate(self._places):
            triggers = (self._places[each] for each in self._subject.noted(at, "on-failure"))
            yield from ((source, place) for source in triggers if source != place)


def _node(name: str, run: Sequence[Phase]) -> Node:
    tasks = [each for phase in run for task in phase.tasks for each in task.walk()]
    ticked = sum(task.checked for task in tasks)
    title = short(f"Phases {run[0].id} to {run[-1].id}") if run[1:] else phase_title(run[0])
    tally = f"{counted(len(tasks), 'task')}, {ticked:,} ticked"
    if ticked == len(tasks):
        return Node(name, (f"{TICK} {title}", tally), "ticked")
    return Node(name, (title, tally))
