"""The results of a check, and the tests that count as evidence in it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, get_args, runtime_checkable

from veriplan._data.claim import VERDICTS, Cause, Claim, Fix, Step, Verdict
from veriplan._data.finding import Deferred, Doubt, Evidence, Finding
from veriplan._data.plan import Plan, Requirement
from veriplan._data.settings import Settings
from veriplan._data.source import Location
from veriplan.wording import counted, listing

if TYPE_CHECKING:
    from veriplan.model import Model


_Unproven = Literal["xfailed", "disabled", "skipped", "stub", "not-run", "stale", "unclear"]
Fate = Literal["passed", "failed", "retried", _Unproven, "manual"]
"""`retried` passed, but not at the first try. `xfailed` is marked to fail, however it went.
`disabled` is always skipped; `skipped` is so on a condition, or for an unknown cause. A `stub` is
a test that `scaffold` began and nobody wrote. `stale` passed on other code or another wording.
`unclear` is reported as a pass, but may have failed in a way that its runner does not show.
`manual` stands for no test: somebody recorded that none can check the requirement."""


@dataclass(frozen=True, slots=True)
class Link:
    """A test that speaks for a requirement, and how it went."""

    test: str
    requirement: str
    """As written: `capability::Title`, or the title alone."""
    scenario: str | None = None
    outcome: Fate = "not-run"
    """Only `passed` proves anything: a pass at the first try, with nothing skipped."""
    location: Location | None = None
    """Where the link was read: a marker, a case in a JUnit file, or a line of a links file."""
    time: float | None = None
    """When the test ran, for a result from a JUnit file."""
    wordings: frozenset[str] | None = None
    """For a result that `save_links` stored: fingerprints of the requirement as it then read."""
    within: str | None = None
    """A change's folder, if it speaks only for that change's version of the requirement."""
    reason: str = ""
    """Why it has this outcome, in a few words: a skip's message, or the file that changed."""
    checked: bool | None = None
    """Whether the test made a real check. None if its runner cannot show that."""
    smoke: str = ""
    """Why it needs no check, if its author waived that."""
    source: Location | None = None
    """The test's own file, from the project's root, and a line of it if that is known."""
    confirmed: frozenset[str] = frozenset()
    """Fingerprints of the wordings for which somebody confirmed the link."""
    predates: str = ""
    """Why it does not speak for a MODIFIED requirement's new wording. The tracer sets this."""
    covers: tuple[str, ...] = ()
    """The scenarios that it stood for before a change added others. The tracer sets this."""
    origin: Literal["", "file", "agent", "source"] = ""
    """Where it was read without a run: the links file, an agent's entry there, or the test."""

    def __post_init__(self) -> None:
        if self.outcome not in (known := get_args(Fate)):
            raise ValueError(f"a link's outcome is {listing(known, 'or')}, not {self.outcome!r}")

    @property
    def failed(self) -> bool:
        return self.outcome in ("failed", "retried")


class Resolution(NamedTuple):
    """The requirements that a link means."""

    ids: tuple[str, ...]
    """More than one while a change renames the requirement."""
    finding: Finding | None = None
    """A blocker if the link means nothing, a warning if its requirement is removed."""


@runtime_checkable
class Tracer(Protocol):
    """Ties the results of tests to one project's requirements."""

    def declared(self) -> tuple[Sequence[Link], Sequence[Finding]]:
        """List the links that are known without a run, and what is wrong with them."""

    def resolve(self, link: Link) -> Resolution:
        """Find the requirements that a link means."""

    def dated(self, links: Sequence[Link], requirement: Requirement) -> list[Link]:
        """Mark the results, and the tests, that are older than this version of the requirement."""

    def judge(self, result: RequirementResult, links: tuple[Link, ...]) -> RequirementResult:
        """Add to a requirement's result what its linked tests prove."""

    def read(self, junit: Sequence[Path]) -> list[Link]:
        """Read the links in JUnit files; or with no file, those that `save` stored."""

    def remarks(self) -> list[Finding]:
        """Report what is amiss in the files that `read` was last given."""

    def save(self, links: Iterable[Link]) -> None:
        """Store how a run's linked tests went."""


@dataclass(frozen=True, slots=True)
class StoredResults:
    """What the last `veriplan check` found in a change."""

    state: Literal["current", "stale", "missing"]
    """`stale` if the change's files have been edited since, or git tracks the results."""
    verdicts: Mapping[str, tuple[Verdict, ...]]
    """Each claim's verdict, in order, by requirement id. Empty unless `current`."""


Grounded = Literal["FullyGrounded", "PartiallyGrounded", "NotGrounded"]


@dataclass(frozen=True, slots=True)
class Opinion:
    """What one checker made of a claim, under `--compare`."""

    checker: str
    verdict: Verdict | None
    """None if it declined."""
    seconds: float


@dataclass(frozen=True)
class ClaimResult:
    claim: Claim
    verdict: Verdict
    evidence: Evidence = "decided"
    reason: str | None = None
    """For a violation, the few steps that matter; else why it has this verdict."""
    checker: str | None = None
    trace: tuple[Step, ...] = ()
    """A replayed run of the whole plan that breaks the claim, or shows that it can happen."""
    abridged: bool = False
    """The trace has only the tasks that matter, as the report had no room for more."""
    cause: Cause | None = None
    fix: Deferred[Fix] = field(default=Deferred(), compare=False)
    """It is tried on a copy of the plan when first read."""
    opinions: tuple[Opinion, ...] = ()
    doubt: Doubt | None = None
    """Why a checker left it `unchecked`."""
    rests_on: Finding | None = None
    """The unread text that keeps it `unchecked`, if any."""


@dataclass(frozen=True, slots=True)
class RequirementResult:
    requirement: Requirement
    grounding: Grounded
    claims: tuple[ClaimResult, ...]
    findings: tuple[Finding, ...] = ()
    tests: tuple[Link, ...] = ()

    @property
    def id(self) -> str:
        return self.requirement.id

    @property
    def title(self) -> str:
        return self.requirement.title

    @property
    def manual(self) -> bool:
        """Whether it is recorded as one that no test can check."""
        return any(each.outcome == "manual" for each in self.tests)

    @property
    def verdict(self) -> Verdict | None:
        """The worst verdict of its SHALL claims; None if it is only SHOULD, MAY or history."""
        found = [result.verdict for result in self.claims if result.claim.binding]
        if not found and (self.requirement.optional or self.claims):
            return None
        return min(found, key=VERDICTS.index, default="needs-test")


@dataclass(frozen=True)
class ChangeReport:
    """The results for one change."""

    model: Model
    settings: Settings
    checker: str | None
    requirements: tuple[RequirementResult, ...]
    findings: tuple[Finding, ...]
    """All of them, those about a requirement too."""
    checks: tuple[bool, ...] = ()
    """Whether each of the seven checks that apply passed; empty if none could run."""
    checker_missing: bool = False
    baselined: int | None = None
    """How many findings a baseline set aside; None without one."""

    @property
    def plan(self) -> Plan:
        return self.model.plan

    @property
    def name(self) -> str:
        return self.plan.name

    @cached_property
    def constraints(self) -> tuple[ClaimResult, ...]:
        """The SHALL claims about the plan, as against those about the software."""
        if self.settings.stage != "model-check":
            return ()
        return tuple(each for each in self._binding if each.claim.category != "behavioural")

    @cached_property
    def _binding(self) -> tuple[ClaimResult, ...]:
        return tuple(
            each for item in self.requirements for each in item.claims if each.claim.binding
        )

    def count(self, verdict: Verdict) -> int:
        """Count the constraints with that verdict."""
        return sum(result.verdict == verdict for result in self.constraints)

    @property
    def untested(self) -> int:
        """How many SHALL claims are `needs-test`. A requirement with no keyword counts as one."""
        bare = sum(not item.claims and item.verdict == "needs-test" for item in self.requirements)
        return bare + sum(result.verdict == "needs-test" for result in self._binding)

    @property
    def marked(self) -> int:
        """How many sentences their authors marked as behavioural."""
        return sum(it.marked for item in self.requirements for it in item.requirement.statements)

    @property
    def tested(self) -> int:
        """How many SHALL claims hold on the evidence of tests."""
        return sum((each.verdict, each.evidence) == ("holds", "tested") for each in self._binding)

    @property
    def violated(self) -> bool:
        return any(each.verdict == "violated" for each in self._binding) or any(
            each.verdict == "violated" for each in self.findings
        )

    @cached_property
    def blocked(self) -> bool:
        return any(finding.severity == "blocker" for finding in self.findings)

    @property
    def lacks_tests(self) -> bool:
        """Whether tests are required and some are owed."""
        finished = self.settings.stage == "model-check"
        return finished and self.settings.require_tests and self.untested > 0

    @property
    def undecided(self) -> bool:
        doubts = any(finding.verdict == "unchecked" for finding in self.findings)
        return self.checker_missing or self.count("unchecked") > 0 or doubts

    @property
    def exit_code(self) -> int:
        if self.blocked:
            return 2
        if self.violated:
            return 1
        return 2 if self.undecided else int(self.lacks_tests)

    @property
    def valid(self) -> bool | None:
        """True only if a claim was decided and nothing is wrong; False for a violation."""
        if self.violated:
            return False
        # A baseline can set an unread claim aside, but cannot make it hold.
        whole = not any(each.hides_a_claim for each in self.plan.findings)
        return True if self.constraints and whole and self.exit_code == 0 else None


@dataclass(frozen=True, slots=True)
class Report:
    """The results for every change that was checked."""

    changes: tuple[ChangeReport, ...]

    @property
    def requirements(self) -> tuple[RequirementResult, ...]:
        return tuple(result for change in self.changes for result in change.requirements)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(finding for change in self.changes for finding in change.findings)

    @property
    def tally(self) -> str:
        """Count the requirements that hold, by their evidence; nothing if none has a test."""
        counts = [each for each in self.requirements if each.verdict]
        held = [each for each in counts if each.verdict == "holds"]
        tested = sum(any(it.evidence == "tested" for it in each.claims) for each in held)
        said = f"{len(held) - tested:,} decided and {tested:,} tested, of {len(counts):,}"
        return said if any(each.tests for each in counts) else ""

    @property
    def caveats(self) -> list[str]:
        """Count the passing tests whose checks were waived, or could not be seen."""
        passed = [it for each in self.requirements for it in each.tests if it.outcome == "passed"]
        waived = {it.test for it in passed if it.smoke}
        unseen = {it.test for it in passed if it.checked is None} - waived
        found = [counted(len(waived), "smoke waiver")] * bool(waived)
        return found + [f"{counted(len(unseen), 'test')} with no checks shown"] * bool(unseen)

    @property
    def exit_code(self) -> int:
        return max((change.exit_code for change in self.changes), default=0)

    @property
    def valid(self) -> bool | None:
        """False if any change has a violation; True if some is valid and none is at fault."""
        found = {change.valid for change in self.changes}
        if False in found:
            return False
        return True if True in found and self.exit_code == 0 else None


@dataclass(frozen=True, slots=True)
class Style:
    """How a report should look."""

    verbose: bool = False
    colour: bool = False
    width: int | None = None
    """Wrap at this many columns; None leaves lines whole."""
    notes: tuple[str, ...] = ()
    """What a command other than `check` found. The HTML report leads with these."""
