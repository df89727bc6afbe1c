"""Finding tasks that can all be active at once, without a formula for each set of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from veriplan import Outcome, Step
from veriplan.logic import MEANING
from veriplan.model import GaveUpError, Guard, Meter, Model
from veriplan_reductions.outcomes import endings
from veriplan_reductions.questions import waits_among


def at_most(model: Model, names: Sequence[str], most: int, meter: Meter) -> Outcome:
    """Decide that no more than `most` of some tasks, groups or phases are ever active at once.

    Tasks can be active at once if and only if none precedes another and they can all run.
    """
    owners = {task: name for name in names for task in model.members(name)}
    tasks = model.in_order(owners)
    try:
        for slots in _unordered(model, tasks, [owners[task] for task in tasks], most + 1, meter):
            crowd = tuple(tasks[slot] for slot in slots)
            all_run = (Guard(crowd, MEANING["skipped"], False),)
            for failures in endings(model, (), all_run, meter).values():
                steps = tuple(Step(task, "active") for task in crowd)
                return Outcome("violated", steps=steps, failures=failures)
    except GaveUpError as error:
        return error.outcome
    return Outcome("holds")


def _unordered(
    model: Model, tasks: Sequence[int], owners: Sequence[str], size: int, meter: Meter
) -> Iterator[tuple[int, ...]]:
    """Yield each set of that size in which no task precedes another, or shares its owner."""
    before = waits_among(model, {task: slot for slot, task in enumerate(tasks)})
    kin: dict[str, int] = {}
    for slot, owner in enumerate(owners):
        kin[owner] = kin.get(owner, 0) | 1 << slot
    clash = [bits | kin[owner] for bits, owner in zip(before, owners, strict=True)]

    def has_room(left: int, wanted: int) -> bool:
        """A chain gives one task at most, so too few chains rule the rest out."""
        for _ in range(wanted):
            if not left:
                return False
            chain = left
            while chain:
                slot = chain.bit_length() - 1
                left &= ~(1 << slot)
                chain &= clash[slot] & left
        return True

    stack: list[tuple[tuple[int, ...], int]] = [((), (1 << len(tasks)) - 1)]
    while stack:
        meter.check()
        chosen, left = stack.pop()
        if len(chosen) == size:
            yield chosen[::-1]
        elif has_room(left, size - len(chosen)):
            slot = left.bit_length() - 1  # None of the rest comes after it.
            stack += (chosen, left & ~(1 << slot)), ((*chosen, slot), left & ~clash[slot])
