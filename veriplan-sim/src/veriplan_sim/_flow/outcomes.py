"""Whether some outcomes can happen together."""

from __future__ import annotations

from collections.abc import Sequence

from veriplan.logic import MEANING
from veriplan.model import Guard, Meter, Model
from veriplan_reductions.outcomes import endings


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
