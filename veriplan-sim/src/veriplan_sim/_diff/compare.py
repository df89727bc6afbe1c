"""Comparing two versions of a plan.

A run is a free pair of a choice of failures and an interleaving of one partial order. So the
tasks, the order, the outcomes and the variables are each compared alone, and no run is searched.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from veriplan import Budget, Location, RequirementResult, Task, Verdict, Verifier
from veriplan.model import GaveUpError, Meter
from veriplan_plans.sentences.tokens import ids_in
from veriplan_sim._diff.differences import (
    differing_assignment,
    differing_failures,
    orders_only_in,
    same_final_values,
)
from veriplan_sim._diff.matching import matches
from veriplan_sim._diff.versions import Key, Script, Version, Witness, own_keys, versions, witness

MOST_ORDERS = 1000
"""Two wide phases have the square of their width in pairs."""
_Results = Sequence[RequirementResult]


@dataclass(frozen=True, slots=True)
class Problem:
    """Why something is not decided."""

    message: str
    side: str | None = None
    location: Location | None = None
    fix: str | None = None


@dataclass(frozen=True, slots=True)
class TaskChange:
    """A task of both plans, whose id or text differs."""

    old: Task
    new: Task
    doubt: str | None
    """Why the two may not be the same work."""


@dataclass(slots=True)
class Comparison:
    old: Version
    new: Version
    equivalent: bool | None = None
    same_final_states: bool | None = None
    witness: Witness | None = None
    tasks_added: list[Key] = field(default_factory=list)
    tasks_lost: list[Key] = field(default_factory=list)
    tasks_changed: list[TaskChange] = field(default_factory=list)
    orders_added: list[tuple[Key, Key]] = field(default_factory=list)
    orders_lost: list[tuple[Key, Key]] = field(default_factory=list)
    orders_abridged: bool = False
    claims: list[ClaimChange] = field(default_factory=list)
    slid: list[ClaimChange] = field(default_factory=list)
    """The claims whose words are the same, though an id in them now names another task."""
    unchecked: list[Unchecked] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def compare(old: Verifier, new: Verifier, *, by_id: bool = False) -> Comparison:
    matched = matches(old.model, new.model, by_id=by_id)
    result = Comparison(*versions(old.model, new.model, matched))
    result.problems = [*_problems(result.old, old), *_problems(result.new, new)]
    if result.problems:
        return result
    result.tasks_added = [key for key in result.new.at if key not in result.old.at]
    result.tasks_lost = [key for key in result.old.at if key not in result.new.at]
    before, after = _results_of(old), _results_of(new)
    pairs = (TaskChange(old.plan.tasks[a], new.plan.tasks[b], doubt) for a, b, doubt in matched)
    result.tasks_changed = [
        it for it in pairs if (it.old.id, it.old.text) != (it.new.id, it.new.text)
    ]
    result.claims, result.slid = _claim_changes(before, after, _new_ids(result))
    result.unchecked = [*_unchecked_claims("old", before), *_unchecked_claims("new", after)]
    try:
        _decide(result, new.settings.budget)
    except GaveUpError as error:
        result.problems.append(Problem(str(error).removesuffix(", or name fewer tasks")))
    if doubted := [each for each in result.tasks_changed if each.doubt]:
        result.problems += map(_doubt, doubted if result.equivalent else ())
        result.equivalent = False if result.equivalent is False else None
        result.same_final_states = False if result.same_final_states is False else None
    return result


def _doubt(change: TaskChange) -> Problem:
    old, new = change.old, change.new
    message = (
        f'{new.label} "{new.text}" may not be the old {old.label} "{old.text}": {change.doubt}'
    )
    fix = "If tasks with the same id are the same work, add --by-id."
    if old.id != new.id:
        fix = "Compare in two steps: one that rewords it, and one that moves its id."
    return Problem(message, "new", new.location, fix)


def _new_ids(result: Comparison) -> dict[str, str]:
    """Map each old id to the new one, if it moved. A group is found through its subtasks."""
    old, new, moved = result.old, result.new, {}
    for key in old.at.keys() & new.at.keys():
        lines = (side.model.plan.directory.lineage(side.at[key]) for side in (old, new))
        for here, there in zip(*lines, strict=False):
            was, now = old.model.plan.tasks[here], new.model.plan.tasks[there]
            if (
                was.id
                and now.id
                and was.id != now.id
                and (was.text == now.text or not was.subtasks)
            ):
                moved[was.id] = now.id
    return moved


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
    if (failures := differing_failures(old, new, Meter(budget))) is not None:
        result.same_final_states = False
        differ(old, Script(failures))
        return
    for one, other in ((new, old), (old, new)):
        if not result.witness and (script := differing_assignment(one, other, Meter(budget))):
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
    first: dict[Key, int] = {}
    for position, key in own_keys(version.model).items():
        if first.setdefault(key, position) != position:
            message = f"{key} is the id of two tasks, so neither can be matched"
            fix = "Give one of them a new number, or run `veriplan renumber`."
            yield Problem(message, version.side, plan.tasks[position].location, fix)


@dataclass(frozen=True, slots=True)
class ClaimChange:
    requirement: str
    text: str
    old: Verdict | None
    """None if the claim is new."""
    new: Verdict | None
    """None if the claim is gone."""


@dataclass(frozen=True, slots=True)
class Unchecked:
    """A claim that has no verdict to compare."""

    side: str
    requirement: str
    file: str
    line: int
    reason: str


def _results_of(verifier: Verifier) -> _Results:
    return verifier.report().requirements if verifier.plan.requirements else ()


def _unchecked_claims(side: str, results: _Results) -> Iterator[Unchecked]:
    for requirement in results:
        for result in requirement.claims:
            if result.verdict == "unchecked":
                place, reason = result.claim.location, result.reason or "it is unchecked"
                yield Unchecked(side, requirement.id, place.file, place.line, reason)


def _claim_changes(
    old: _Results, new: _Results, moved: Mapping[str, str]
) -> tuple[list[ClaimChange], list[ClaimChange]]:
    """List the claims that changed, and those that slid. One that follows its tasks is the same."""
    written, after = _verdicts(old), _verdicts(new)
    followed = {key: (key[0], _renamed(key[1], moved), key[2]) for key in written}
    before = {followed[key]: verdict for key, verdict in written.items() if followed[key] in after}
    slid = []
    for key, verdict in written.items():
        if followed[key] not in after:
            if key in after and key not in before:
                slid.append(ClaimChange(key[0], key[1], verdict, after[key]))
            before[key if key not in before else followed[key]] = verdict
    changes = [
        ClaimChange(key[0], key[1], before.get(key), after.get(key))
        for key in before | after
        if before.get(key) != after.get(key)
    ]
    return changes, slid


def _renamed(text: str, moved: Mapping[str, str]) -> str:
    for start, end, name, ref in reversed(list(ids_in(text))) if moved else ():
        if name in moved and name in (ref.first, ref.last):
            text = text[:start] + moved[name] + text[end:]
    return re.sub(r"(?<=\b[tT])\d+(?:_\d+)+", lambda id_: _underscored(id_[0], moved), text)


def _underscored(written: str, moved: Mapping[str, str]) -> str:
    return moved.get(written.replace("_", "."), written).replace(".", "_")


def _verdicts(results: _Results) -> dict[tuple[str, str, int], Verdict]:
    """One sentence can yield several claims, which are told apart by their order."""
    seen: Counter[tuple[str, str]] = Counter()
    found = {}
    for requirement in results:
        for result in requirement.claims:
            key = requirement.id, " ".join(result.claim.text.split())
            found[(*key, seen[key])] = result.verdict
            seen[key] += 1
    return found
