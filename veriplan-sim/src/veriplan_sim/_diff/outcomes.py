"""Whether two versions with the same tasks allow the same outcomes.

The failures fix every outcome, through the guards. So the versions agree if and only if each
task's two guards agree on every ending of one version. Guards that are written alike cost nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from veriplan.logic import Status
from veriplan.model import Guard, Meter, Model
from veriplan_reductions.outcomes import endings
from veriplan_sim._diff.version import Version

_UNSUCCESSFUL: frozenset[Status] = frozenset({"failed", "skipped"})


def failures_for(model: Model, guards: Iterable[Guard], meter: Meter) -> frozenset[int] | None:
    """Find failures that make all the guards pass, if any do."""
    meter.check()
    given = [guard for guard in dict.fromkeys(guards) if guard.tasks or guard.wanted]
    return next(iter(endings(model, (), given, meter).values()), None)


def telling_failures(one: Version, other: Version, meter: Meter) -> frozenset[int] | None:
    """Find failures in `one` after which some task runs in just one of the versions."""
    model, needs = one.model, _Needs(one.model)
    moved = {at: one.at[key] for at, key in other.keys.items()}
    agreed: set[tuple[tuple[Guard, ...], tuple[Guard, ...]]] = set()
    for task in model.in_order(model.leaves):
        guards = model.guards[task], other.model.guards[other.at[one.keys[task]]]
        if guards in agreed:
            continue
        meter.check()
        ours = dict.fromkeys(_parts(guards[0]))
        theirs = dict.fromkeys(
            _parts(
                replace(guard, tasks=tuple(moved[at] for at in guard.tasks)) for guard in guards[1]
            )
        )
        for given, asked in ((ours, theirs), (theirs, ours)):
            needed = frozenset(guard.tasks[0] for guard in given if _is_need(guard))
            for guard in asked:
                if guard in given or (_is_need(guard) and needs.imply(needed, guard.tasks[0])):
                    continue
                broken = replace(guard, wanted=not guard.wanted)
                if (failures := failures_for(model, [*given, broken], meter)) is not None:
                    return failures
        agreed.add(guards)
    return None


def _is_need(guard: Guard) -> bool:
    return guard.statuses == _UNSUCCESSFUL and not guard.wanted


def _parts(guards: Iterable[Guard]) -> Iterator[Guard]:
    """Write a task's guards in one way, with one for each task that it needs."""
    for guard in guards:
        tasks = tuple(sorted(set(guard.tasks)))
        for part in [(at,) for at in tasks] if _is_need(guard) else [tasks]:
            yield Guard(part, guard.statuses, guard.wanted)


class _Needs:
    """Proves the commonest rewrite without a search: a `needs` that a chain of others implies."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._proved: set[tuple[frozenset[int], int]] = set()

    def imply(self, needed: frozenset[int], target: int) -> bool:
        model, seen, stack = self._model, set(needed), list(needed)
        while stack:
            task = stack.pop()
            if task in model.chained:
                found = model.needs.precedes(target, task)
            else:
                direct = frozenset(
                    at for guard in model.guards[task] if _is_need(guard) for at in guard.tasks
                )
                found = target in direct or (direct, target) in self._proved
                stack += [at for at in direct - seen if model.precedes(target, at)]
                seen |= direct
            if found:
                self._proved.add((needed, target))
                return True
        return False
