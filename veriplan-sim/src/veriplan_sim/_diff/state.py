"""Whether the variables differ: on the way, or at the end. The outcomes are known to agree."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from veriplan.logic import MEANING
from veriplan.model import Guard, Meter
from veriplan_reductions.outcomes import endings
from veriplan_sim._diff.order import orders_only_in
from veriplan_sim._diff.outcomes import failures_for
from veriplan_sim._diff.version import Key, Typed, Version
from veriplan_sim._diff.witness import Script

_Values = frozenset[tuple[str, Typed]]


class _Setup(NamedTuple):
    """How a variable comes to hold its value, just before a task sets it."""

    early: Sequence[Key] = ()
    """The setters to settle first."""
    last: Sequence[Key] = ()
    """The one that wrote last, if any did."""
    idle: Sequence[Key] = ()
    """Those that must not write."""


def telling_assignment(one: Version, other: Version, meter: Meter) -> Script | None:
    """Find a run in which a `sets` of `one` has an effect that `other` lacks."""
    for name, setters in one.setters.items():
        for key, value in setters.items():
            theirs = other.setters.get(name, {}).get(key)
            if theirs == value:
                continue
            cases = [_Setup()] if theirs else _ways_to_differ(one, name, key)
            for early, last, idle in cases:
                guards = [
                    *(Guard((one.at[each],), MEANING["succeeded"], True) for each in (*last, key)),
                    Guard(tuple(one.at[each] for each in idle), MEANING["succeeded"], False),
                ]
                if (failures := failures_for(one.model, guards, meter)) is not None:
                    first = one.model.in_order(one.at[each] for each in early)
                    return Script(failures, (*first, *(one.at[each] for each in (*last, key))))
    return None


def _ways_to_differ(one: Version, name: str, key: Key) -> Iterator[_Setup]:
    """List how a variable can hold another value just before a task sets it."""
    setters = one.setters[name]
    before = [each for each in setters if one.precedes(each, key)]
    if one.first.get(name) != setters[key]:
        yield _Setup(idle=before)
    for last, value in setters.items():
        if value != setters[key] and not one.precedes(key, last):
            early = [each for each in before if each != last and not one.precedes(last, each)]
            yield _Setup(early, [last], [each for each in before if one.precedes(last, each)])


def same_final_values(old: Version, new: Version, meter: Meter) -> bool:
    """Whether each combination of outcomes leaves the variables with the same possible values."""
    names = sorted({*old.first, *old.setters, *new.first, *new.setters})
    # Races can depend on each other through the order, so they are compared together.
    racing = [name for name in names if _races(old, name) or _races(new, name)]
    groups = [*([name] for name in sorted({*names} - {*racing})), racing]
    return all(_same_for(old, new, group, meter) for group in groups)


def _races(version: Version, name: str) -> bool:
    setters = version.setters.get(name, {})
    row = version.model.in_order(version.at[key] for key in setters)
    ordered = all(version.model.precedes(*pair) for pair in pairwise(row))
    return len(set(setters.values())) > 1 and not ordered


def _same_for(old: Version, new: Version, names: Sequence[str], meter: Meter) -> bool:
    keys = list(
        dict.fromkeys(
            key for side in (old, new) for name in names for key in side.setters.get(name, ())
        )
    )
    set_alike = all(
        (old.first.get(name), old.setters.get(name)) == (new.first.get(name), new.setters.get(name))
        for name in names
    )
    reordered = chain(orders_only_in(old, new, meter, keys), orders_only_in(new, old, meter, keys))
    if set_alike and not any(reordered):
        return True
    return all(
        _finals(old, names, writers, meter) == _finals(new, names, writers, meter)
        for writers in _writers(old, keys, meter)
    )


def _writers(version: Version, keys: Sequence[Key], meter: Meter) -> Iterator[frozenset[Key]]:
    """Yield each set of these tasks that can be the ones to succeed, the likeliest cases first."""
    model, tasks = version.model, [version.at[key] for key in keys]
    for failures in (frozenset[int](), frozenset(tasks)):
        ends = model.outcomes(tasks, failures)
        yield frozenset(version.keys[at] for at in tasks if ends[at] == "succeeded")
    for ending in endings(model, tasks, (), meter):
        yield frozenset(key for key, end in zip(keys, ending, strict=True) if end == "succeeded")


def _finals(
    version: Version, names: Sequence[str], writers: Iterable[Key], meter: Meter
) -> set[_Values]:
    """Find the values that these writers can leave, by choosing the last to succeed, and so on."""
    first = {name: version.first[name] for name in names if name in version.first}
    stack: list[tuple[frozenset[Key], _Values]] = [(frozenset(writers), frozenset())]
    seen, found = set(stack), set()
    while stack:
        meter.check(len(seen))
        left, values = stack.pop()
        unset = set(names).difference(dict(values))
        left = frozenset(key for key in left if not unset.isdisjoint(version.sets.get(key, ())))
        if not left:
            found.add(frozenset((first | dict(values)).items()))
        early = version.model.order.before_any(version.at[key] for key in left)
        for key in left:
            if not early(version.at[key]):
                written = {pair for pair in version.sets[key].items() if pair[0] in unset}
                if (state := (left, values | written)) not in seen:
                    seen.add(state)
                    stack.append(state)
    return found
