"""How a plan's tasks end, as a circuit whose inputs say which of them fail when they run.

Outcomes do not depend on timing, so this takes no fixpoint. A task's gates are built once, and
serve every question about the plan. They go to a SAT solver, as the decision diagram of a wide
tangle grows far too large.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from veriplan.logic import Status
from veriplan.model import Guard, Meter, Model, postorder
from veriplan_bdd._circuit import OFF, ON, Circuit
from veriplan_reductions.outcomes import Endings

_ENDS: tuple[Status, ...] = ("succeeded", "failed", "skipped")


@dataclass(slots=True)
class _Wires:
    """What is kept of a plan. It must not refer to the model, which is its weak key."""

    circuit: Circuit = field(default_factory=Circuit)
    fails: dict[int, int] = field(default_factory=dict)
    tasks: dict[int, int] = field(default_factory=dict)
    """The task of each input."""
    runs: dict[int, int] = field(default_factory=dict)
    passes: dict[Guard, int] = field(default_factory=dict)


_plans: WeakKeyDictionary[Model, _Wires] = WeakKeyDictionary()


class Outcomes:
    """Gives the wire for each fact about outcomes, and finds failures that make facts true."""

    def __init__(self, model: Model, meter: Meter) -> None:
        self._model, self._meter = model, meter
        self._wires = _plans.get(model) or _plans.setdefault(model, _Wires())
        self.circuit = self._wires.circuit

    def fails(self, task: int) -> int:
        """The task fails if it runs."""
        if task not in self._wires.fails:
            self._wires.fails[task] = wire = self.circuit.new_input()
            self._wires.tasks[wire] = task
        return self._wires.fails[task]

    def runs(self, task: int) -> int:
        runs = self._wires.runs
        for each in () if task in runs else postorder([task], self._unbuilt_inputs, set()):
            self._meter.check()
            runs[each] = self.circuit.all_of(map(self.passes, self._model.guards[each]))
        return runs[task]

    def _unbuilt_inputs(self, task: int) -> list[int]:
        guards = (guard for guard in self._model.guards[task] if guard not in self._wires.passes)
        return [each for guard in guards for each in guard.tasks if each not in self._wires.runs]

    def ends(self, task: int, statuses: frozenset[Status]) -> int:
        succeeded, failed, skipped = (ON if end in statuses else OFF for end in _ENDS)
        if_run = self.circuit.choice(self.fails(task), failed, succeeded)
        return self.circuit.choice(self.runs(task), if_run, skipped)

    def passes(self, guard: Guard) -> int:
        if guard not in self._wires.passes:
            some = self.circuit.any_of(self.ends(task, guard.statuses) for task in guard.tasks)
            self._wires.passes[guard] = some if guard.wanted else -some
        return self._wires.passes[guard]

    def failures(self, facts: Sequence[int]) -> frozenset[int] | None:
        """Find failures under which all these wires are on; None if there are none."""
        inputs = self.circuit.solve(facts, self._meter)
        return None if inputs is None else frozenset(self._wires.tasks[each] for each in inputs)


def endings(model: Model, tasks: Sequence[int], given: Sequence[Guard], meter: Meter) -> Endings:
    """Answer for `veriplan_reductions.outcomes.endings`, where its sweep would be slow."""
    outcomes = Outcomes(model, meter)
    conditions = [outcomes.passes(guard) for guard in given]
    found: Endings = {}
    stack: list[tuple[Status, ...]] = [()]
    while stack:
        meter.check(len(found))
        ending = stack.pop()
        facts = [
            outcomes.ends(at, frozenset({end})) for at, end in zip(tasks, ending, strict=False)
        ]
        if (failures := outcomes.failures([*conditions, *facts])) is None:
            continue
        if len(ending) == len(tasks):
            found[ending] = failures
        else:
            stack += ((*ending, end) for end in reversed(_ENDS))
    return found
