"""Comparing two versions of a plan.

A run is a free pair of a choice of failures and an interleaving of one partial order. So the
tasks, the order, the outcomes and the variables are each compared alone, and no run is searched.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from veriplan import Budget, Location, Verifier
from veriplan.model import GaveUpError, Meter
from veriplan_sim._diff.claims import (
    ClaimChange,
    Unchecked,
    claim_changes,
    results_of,
    unchecked_claims,
)
from veriplan_sim._diff.order import orders_only_in
from veriplan_sim._diff.outcomes import telling_failures
from veriplan_sim._diff.state import same_final_values, telling_assignment
from veriplan_sim._diff.version import Key, Version
from veriplan_sim._diff.witness import Script, Witness, witness

MOST_ORDERS = 1000
"""Two wide phases have the square of their width in pairs."""


@dataclass(frozen=True, slots=True)
class Problem:
    """Why something is not decided."""

    message: str
    side: str | None = None
    location: Location | None = None
    fix: str | None = None


@dataclass(slots=True)
class Comparison:
    old: Version
    new: Version
    equivalent: bool | None = None
    same_final_states: bool | None = None
    witness: Witness | None = None
    tasks_added: list[Key] = field(default_factory=list)
    tasks_lost: list[Key] = field(default_factory=list)
    orders_added: list[tuple[Key, Key]] = field(default_factory=list)
    orders_lost: list[tuple[Key, Key]] = field(default_factory=list)
    orders_abridged: bool = False
    claims: list[ClaimChange] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def compare(old: Verifier, new: Verifier) -> Comparison:
    result = Comparison(Version("old", old.model), Version("new", new.model))
    result.problems = [*_problems(result.old, old), *_problems(result.new, new)]
    if result.problems:
        return result
    result.tasks_added = [key for key in result.new.at if key not in result.old.at]
    result.tasks_lost = [key for key in result.old.at if key not in result.new.at]
    before, after = results_of(old), results_of(new)
    result.claims = claim_changes(before, after)
    result.unchecked = [*unchecked_claims("old", before), *unchecked_claims("new", after)]
    try:
        _decide(result, new.settings.budget)
    except GaveUpError as error:
        result.problems.append(Problem(str(error).removesuffix(", or name fewer tasks")))
    return result


def _decide(result: Comparison, budget: Budget) -> None:
    """Record each answer as it is found, so that giving up later does not lose it."""
    old, new = result.old, result.new

    def differ(one: Version, script: Script) -> None:
        if not result.witness:
            result.witness = witness(one, new if one is old else old, script)
            result.equivalent = False

    if result.tasks_added or result.tasks_lost:
        result.same_final_states = False
        differ(new if result.tasks_added else old, Script())
    for one, other, pairs in ((old, new, result.orders_lost), (new, old, result.orders_added)):
        found = orders_only_in(one, other, Meter(budget))
        pairs.extend(islice(found, MOST_ORDERS))
        if pairs:
            differ(other, Script(first=(other.at[pairs[0][1]],)))
        result.orders_abridged |= any(found)
    if result.same_final_states is False:
        return
    if old.first != new.first:
        differ(new, Script())
    if (failures := telling_failures(old, new, Meter(budget))) is not None:
        result.same_final_states = False
        differ(old, Script(failures))
        return
    for one, other in ((new, old), (old, new)):
        if not result.witness and (script := telling_assignment(one, other, Meter(budget))):
            differ(one, script)
    result.equivalent = not result.witness
    result.same_final_states = result.equivalent or same_final_values(old, new, Meter(budget))


def _problems(version: Version, verifier: Verifier) -> Iterator[Problem]:
    plan = verifier.plan
    for fault in verifier.unread() or plan.change.errors:
        yield Problem(fault.message, version.side, fault.location, fault.fix)
    if not plan.tasks and not plan.change.errors:
        fix = "Write one `- [ ] 1.1 Task` on each line."
        yield Problem(f"{plan.name} has no tasks", version.side, fix=fix)
    for position, key in version.keys.items():
        if version.at[key] != position:
            message = f"{key} is the id of two tasks, so neither can be matched"
            fix = "Give one of them a new number."
            yield Problem(message, version.side, version.task(key).location, fix)
