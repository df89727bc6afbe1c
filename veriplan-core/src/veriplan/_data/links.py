"""Tests as evidence for requirements."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, get_args, runtime_checkable

from veriplan._data.claim import Verdict
from veriplan._data.finding import Finding
from veriplan._data.likeness import folded
from veriplan._data.names import counted, listing
from veriplan._data.requirements import Requirement
from veriplan._data.source import Location

Fate = Literal["passed", "failed", "skipped", "not-run", "stale"]


@dataclass(frozen=True, slots=True)
class Link:
    """A test that speaks for a requirement, and how it went."""

    test: str
    requirement: str
    """As written: `capability::Title`, or the title alone."""
    scenario: str | None = None
    outcome: Fate = "not-run"
    """An expected failure is `skipped`. A pass older than its spec is `stale`."""
    location: Location | None = None
    time: float | None = None
    """When a stored result was written, as a file's time. None for one from this very run."""
    wordings: frozenset[str] | None = None
    """For a result that `save_links` stored: hashes of the requirement as it then read."""
    within: str | None = None
    """A change's folder, if it speaks only for that change's version of the requirement."""

    def __post_init__(self) -> None:
        if self.outcome not in (known := get_args(Fate)):
            raise ValueError(f"a link's outcome is {listing(known, 'or')}, not {self.outcome!r}")


class Resolution(NamedTuple):
    """The requirements that a link means."""

    ids: tuple[str, ...]
    """More than one while a change renames the requirement."""
    finding: Finding | None = None
    """A blocker if the link means nothing, a warning if its requirement is removed."""


@runtime_checkable
class Tracer(Protocol):
    """Ties the results of tests to one project's requirements."""

    def resolve(self, link: Link) -> Resolution:
        """Find the requirements that a link means."""

    def dated(self, links: Sequence[Link], requirement: Requirement) -> list[Link]:
        """Mark as `stale` the results that are older than this version of the requirement."""

    def read(self, junit: Sequence[Path]) -> list[Link]:
        """Read the links in JUnit files; or with no file, those that `save` stored."""

    def save(self, links: Iterable[Link]) -> None:
        """Store how a run's linked tests went."""


@dataclass(frozen=True, slots=True)
class StoredResults:
    """What the last `veriplan check` found in a change."""

    state: Literal["current", "stale", "missing"]
    """`stale` if the change's files have been edited since, or git tracks the results."""
    verdicts: Mapping[str, tuple[Verdict, ...]]
    """Each claim's verdict, in order, by requirement id. Empty unless `current`."""


class Proof(NamedTuple):
    verdict: Verdict
    reason: str


def weigh(links: Sequence[Link], scenarios: Sequence[str] = ()) -> Proof:
    """Say what some tests prove of a requirement that has these scenarios."""

    def named(outcome: Fate) -> list[str]:
        return sorted({link.test for link in links if link.outcome == outcome})

    if failed := named("failed"):
        return Proof("violated", f"{listing(failed)} failed")
    if absent := named("not-run"):
        return Proof("needs-test", f"{listing(absent)} did not run")
    passed = named("passed")
    # A stale test might fail now, so only a new pass of that very test replaces its result.
    if stale := sorted({*named("stale")} - {*passed}):
        return Proof("needs-test", f"the result of {listing(stale)} is stale: the spec is newer")
    if not passed:
        if skipped := named("skipped"):
            return Proof("needs-test", f"a skipped test proves nothing: {listing(skipped)}")
        return Proof("needs-test", "no test is linked to it")
    if any(link.scenario for link in links):
        tested = {folded(link.scenario or "") for link in links if link.outcome == "passed"}
        if untested := [f'"{title}"' for title in scenarios if folded(title) not in tested]:
            return Proof("needs-test", f"no passing test covers the scenario {listing(untested)}")
    return Proof("holds", f"{counted(len(passed), 'test')} passed: {listing(passed, most=4)}")
