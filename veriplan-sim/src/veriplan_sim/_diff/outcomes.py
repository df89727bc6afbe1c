"""Whether two versions with the same tasks allow the same outcomes.

The failures fix every outcome, through the guards. So the versions agree if and only if each
task's two guards agree on every ending of one version. Guards that are written alike cost nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from veriplan.logic import Status
from veriplan.model import Meter, Model, Test, endings
from veriplan_sim._diff.version import Version

_UNSUCCESSFUL: frozenset[Status] = frozenset({"failed", "skipped"})


def failures_for(model: Model, tests: Iterable[Test], meter: Meter) -> frozenset[int] | None:
    """Find failures that make all the tests pass, if any do."""
    meter.check()
    given = [test for test in dict.fromkeys(tests) if test.tasks or test.wanted]
    return next(iter(endings(model, (), given, meter).values()), None)


def telling_failures(one: Version, other: Version, meter: Meter) -> frozenset[int] | None:
    """Find failures in `one` after which some task runs in just one of the versions."""
    model, needs = one.model, _Needs(one.model)
    moved = {at: one.at[key] for at, key in other.keys.items()}
    agreed: set[tuple[tuple[Test, ...], tuple[Test, ...]]] = set()
    for task in model.in_order(model.leaves):
        guards = model.guards[task], other.model.guards[other.at[one.keys[task]]]
        if guards in agreed:
            continue
        meter.check()
        ours = dict.fromkeys(_parts(guards[0]))
        theirs = dict.fromkeys(
            _parts(replace(test, tasks=tuple(moved[at] for at in test.tasks)) for test in guards[1])
        )
        for given, asked in ((ours, theirs), (theirs, ours)):
            needed = frozenset(test.tasks[0] for test in given if _is_need(test))
            for test in asked:
                if test in given or (_is_need(test) and needs.imply(needed, test.tasks[0])):
                    continue
                broken = replace(test, wanted=not test.wanted)
                if (failures := failures_for(model, [*given, broken], meter)) is not None:
                    return failures
        agreed.add(guards)
    return None


def _is_need(test: Test) -> bool:
    return test.statuses == _UNSUCCESSFUL and not test.wanted


def _parts(guard: Iterable[Test]) -> Iterator[Test]:
    """Write a guard in one way, with a test for each task that it needs."""
    for test in guard:
        tasks = tuple(sorted(set(test.tasks)))
        for part in [(at,) for at in tasks] if _is_need(test) else [tasks]:
            yield Test(part, test.statuses, test.wanted)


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
                    at for test in model.guards[task] if _is_need(test) for at in test.tasks
                )
                found = target in direct or (direct, target) in self._proved
                stack += [at for at in direct - seen if model.precedes(target, at)]
                seen |= direct
            if found:
                self._proved.add((needed, target))
                return True
        return False
