"""Counting requirements by the kind of evidence that they have."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import Literal, get_args

from veriplan import ChangeReport, RequirementResult
from veriplan_trace.strength import Strength, Strengths, rests_on_tests

Level = Literal[
    "decided",
    "challenged",
    "tested",
    "linked",
    "stale",
    "manual",
    "violated",
    "unchecked",
    "nothing",
]
"""Each requirement has one. `linked` has tests that have not earned a pass."""
LEVELS: tuple[Level, ...] = get_args(Level)
_ALWAYS_SHOWN: tuple[Level, ...] = ("decided", "tested", "challenged", "linked", "stale", "nothing")

StrengthOf = Callable[[ChangeReport, RequirementResult], Strength | None]


def strength_reader() -> StrengthOf:
    """Make a reader of stored strengths, which opens each project's once."""
    strengths = cache(Strengths)

    def of(change: ChangeReport, result: RequirementResult) -> Strength | None:
        root = change.plan.change.root
        return strengths(root).of(result) if root and result.tests else None

    return of


def level_of(result: RequirementResult, strength: Strength | None) -> Level | None:
    """Give None for one that promises nothing."""
    if (verdict := result.verdict) == "holds":
        if not rests_on_tests(result):
            return "decided"
        return "challenged" if strength and strength.grade == "challenged" else "tested"
    if verdict != "needs-test":
        return verdict
    outcomes = {each.outcome for each in result.tests}
    if "manual" in outcomes:
        return "manual"
    return "stale" if "stale" in outcomes else "linked" if outcomes else "nothing"


class Tally(Counter[Level]):
    @property
    def with_evidence(self) -> int:
        return self["decided"] + self["tested"] + self["challenged"]

    @property
    def share(self) -> str:
        return f"{self.with_evidence:,}/{self.total():,}"

    def __str__(self) -> str:
        shown = (it for it in (*_ALWAYS_SHOWN, *LEVELS) if it in _ALWAYS_SHOWN or self[it])
        return " | ".join(f"{it}: {self[it]:,}" for it in dict.fromkeys(shown))

    def as_data(self) -> dict[str, int]:
        counts: dict[str, int] = {level: self[level] for level in LEVELS}
        return {"requirements": self.total(), "with_evidence": self.with_evidence, **counts}


def tally_of(changes: Iterable[ChangeReport], strength: StrengthOf) -> dict[str, Tally]:
    """Count the requirements of each capability, and of all under "". The weakest come first."""
    found: defaultdict[str, Tally] = defaultdict(Tally, {"": Tally()})
    for change in changes:
        for result in change.requirements:
            if level := level_of(result, strength(change, result)):
                for name in {"", result.requirement.capability}:
                    found[name][level] += 1

    def weakness(name: str) -> tuple[int, int, str]:
        tally = found[name]
        return -tally["violated"], tally.with_evidence - tally.total(), name

    return {name: found[name] for name in sorted(found, key=weakness)}
