"""Where two versions differ: in their order, their outcomes, or their variables.

Outcomes are compared only if the tasks are the same, and variables only if the outcomes are.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

from veriplan.logic import MEANING, Status
from veriplan.model import Guard, Meter, Model
from veriplan_reductions.outcomes import endings
from veriplan_sim._diff.versions import Key, Script, Typed, Version

_UNSUCCESSFUL: frozenset[Status] = frozenset({"failed", "skipped"})
_Values = frozenset[tuple[str, Typed]]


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


def _failures_for(model: Model, guards: Iterable[Guard], meter: Meter) -> frozenset[int] | None:
    """Find failures that make all the guards pass, if any do."""
    meter.check()
    given = [guard for guard in dict.fromkeys(guards) if guard.tasks or guard.wanted]
    return next(iter(endings(model, (), given, meter).values()), None)


def differing_failures(one: Version, other: Version, meter: Meter) -> frozenset[int] | None:
    """Find failures in `one` after which some task runs in just one of the versions.

    The failures fix every outcome, through the guards. So the versions agree if and only if each
    task's two guards agree on every ending of one version. Guards written alike cost nothing.
    """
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
                if (failures := _failures_for(model, [*given, broken], meter)) is not None:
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


class _Setup(NamedTuple):
    """How a variable comes to hold its value, just before a task sets it."""

    early: Sequence[Key] = ()
    """The setters to settle first."""
    last: Sequence[Key] = ()
    """The one that wrote last, if any did."""
    idle: Sequence[Key] = ()
    """Those that must not write."""


def differing_assignment(one: Version, other: Version, meter: Meter) -> Script | None:
    """Find a run in which a `sets` of `one` has an effect that `other` lacks."""
    for name, setters in one.setters.items():
        for key, value in setters.items():
            theirs = other.setters.get(name, {}).get(key)
            if theirs == value:
                continue
            setups = [_Setup()] if theirs else _ways_to_differ(one, name, key)
            for early, last, idle in setups:
                guards = [
                    *(Guard((one.at[each],), MEANING["succeeded"], True) for each in (*last, key)),
                    Guard(tuple(one.at[each] for each in idle), MEANING["succeeded"], False),
                ]
                if (failures := _failures_for(one.model, guards, meter)) is not None:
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
