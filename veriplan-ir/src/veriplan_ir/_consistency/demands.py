"""Claims, cut into demands on a few tasks each, and grouped by the tasks that they share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

from veriplan import Claim, Form, Plan
from veriplan_ir._consistency.durations import duration
from veriplan_ir._consistency.problem import Sentence

_MOST_PAIRS = 5000


@dataclass(frozen=True, slots=True)
class Demand:
    """A part of a claim. Tasks are known by their positions, so no user's word is a symbol."""

    claim: int
    """Its number, from 1."""
    sentence: Sentence
    form: Form[int]

    @property
    def tasks(self) -> tuple[int, ...]:
        return self.form.left + self.form.right

    @property
    def links(self) -> tuple[int, ...]:
        """What it may share with another: its tasks, and its claim as a negative number."""
        return (*self.tasks, -self.claim)


def obstacle(plan: Plan, claim: Claim) -> str | None:
    """Say why a claim cannot be encoded, if so."""
    form, directory = claim.form, plan.directory
    if claim.problem:
        return claim.problem
    if not claim.binding:
        return "a SHOULD promises nothing"
    if claim.proviso:
        return "it may be meant only under its WHEN"
    if claim.category == "behavioural":
        return "it is about the software, and only a constraint block can be compared"
    if form is None or form.state not in ("done", "succeeded", "failed"):
        return "only the sentence forms are encoded, not formulas"
    for name in claim.tasks:
        members = directory.members(name)
        if len(members) != 1 or plan.tasks[members[0]].id != name:
            return "it names a group or a phase, whose members are up to the plan"
    if form.seconds is not None and any(
        (takes := duration(plan.tasks[at])) and takes[0] > form.seconds * 1000
        for at in (() if form.right else directory.all_members(form.left))
    ):
        return "its task alone takes longer, which is a matter for the plan and `veriplan check`"
    partners = len(form.left) // 2 if form.kind in ("one-of", "together") else len(form.right)
    if len(form.left) * partners > _MOST_PAIRS:
        return f"it relates more than {_MOST_PAIRS:,} pairs of tasks"
    return None


def parts(plan: Plan, form: Form[str]) -> Iterator[Form[int]]:
    """Cut a form into the smallest ones whose conjunction it is."""
    left, right = map(plan.directory.all_members, (form.left, form.right))
    whole = Form(form.kind, left, right, form.state, form.seconds)
    match form.kind:
        case "order" | "apart":
            yield from (replace(whole, left=(a,), right=(b,)) for a, b in product(left, right))
        case "one-of":
            yield from (Form("apart", (a,), (b,)) for a, b in combinations(left, 2))
        case "if-run" | "if-not":
            yield from (replace(whole, right=(task,)) for task in right)
        case "always" | "reachable" | "deadline":
            yield from (replace(whole, left=(task,)) for task in left)
        case "together":
            yield whole


class Web:
    """Demands, linked by the tasks that they share and by the claims that they come from."""

    def __init__(self, demands: Sequence[Demand]) -> None:
        self.demands = demands
        self._naming: defaultdict[int, list[int]] = defaultdict(list)
        for at, demand in enumerate(demands):
            for key in demand.links:
                self._naming[key].append(at)

    def around(self, tasks: Iterable[int]) -> Iterator[Demand]:
        """Yield the demands that are linked to these tasks, nearest first."""
        queue = list(tasks)
        queued, given = set(queue), set()
        for key in queue:
            for at in self._naming[key]:
                if at not in given:
                    given.add(at)
                    yield (demand := self.demands[at])
                    fresh = [each for each in demand.links if each not in queued]
                    queued.update(fresh)
                    queue += fresh

    def components(self) -> Iterator[list[Demand]]:
        seen: set[int] = set()
        for demand in self.demands:
            if demand.claim not in seen:
                found = sorted(self.around(demand.tasks), key=lambda each: each.claim)
                seen.update(each.claim for each in found)
                yield found
