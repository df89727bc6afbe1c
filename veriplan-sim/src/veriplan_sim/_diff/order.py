"""The orders that one version has and the other lacks."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache

from veriplan.model import Meter
from veriplan_sim._diff.version import Key, Version


def orders_only_in(
    one: Version, other: Version, meter: Meter, among: Iterable[Key] | None = None
) -> Iterator[tuple[Key, Key]]:
    """Yield the pairs of shared tasks that only `one` orders, but none that others imply.

    An order is the closure of such pairs, so if there is none, `other` has all of it. Tasks with
    the same waits are asked about once, which keeps a boundary between wide phases cheap.
    """
    keys = one.at if among is None else among
    shared = {one.at[key]: other.at[key] for key in keys if key in other.at}

    @cache
    def nearest(waits: tuple[int, ...]) -> tuple[list[int], Callable[[int], bool]]:
        found = _nearest(one, waits, shared)
        return found, other.model.order.after_all(shared[at] for at in found)

    missing: dict[tuple[tuple[int, ...], tuple[int, ...]], list[int]] = {}
    for here, there in shared.items():
        meter.check()
        waits = _waits(one, here), _waits(other, there)
        if waits not in missing:
            before, kept = nearest(waits[0])
            lacking = () if kept(there) else before
            missing[waits] = [at for at in lacking if not other.model.precedes(shared[at], there)]
        for at in missing[waits]:
            yield one.keys[at], one.keys[here]


def _waits(version: Version, node: int) -> tuple[int, ...]:
    """Look through the joins that only pass one wait on, as the start of a group does."""
    all_waits = version.model.waits
    waits = all_waits[node]
    while len(waits) == 1 and waits[0] not in version.keys and len(all_waits[waits[0]]) == 1:
        waits = all_waits[waits[0]]
    return waits


def _nearest(version: Version, waits: tuple[int, ...], among: Container[int]) -> list[int]:
    """Find the last tasks of `among` that are at or before these nodes."""
    found = [at for at in version.model.upstream(waits, stop=among.__contains__) if at in among]
    implied = version.model.order.before_any(found)
    return sorted(at for at in found if not implied(at))
