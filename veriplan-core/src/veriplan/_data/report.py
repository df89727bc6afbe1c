"""The results of a check."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from veriplan._data.claim import VERDICTS, Claim, Step, Verdict
from veriplan._data.deferred import Deferred
from veriplan._data.finding import Doubt, Evidence, Finding
from veriplan._data.fixes import Cause, Fix
from veriplan._data.links import Link
from veriplan._data.plan import Plan
from veriplan._data.requirements import Requirement
from veriplan._data.settings import Settings

if TYPE_CHECKING:
    from veriplan.model import Model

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
