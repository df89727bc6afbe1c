"""A change's verdicts and findings in one form, which each report for CI then writes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, get_args

from veriplan import (
    ChangeReport,
    ClaimResult,
    Evidence,
    Finding,
    RequirementResult,
    headline,
    printable,
)
from veriplan_viz._ci.repository import Locator, Spot

Level = Literal["error", "warning", "note"]
LEVELS: tuple[Level, ...] = get_args(Level)

_LEVEL_OF: dict[str, Level] = {"blocker": "error", "warning": "warning", "info": "note"}
_LONGEST = 600
_LONGEST_RUN = 100


@dataclass(frozen=True, slots=True)
class Detail:
    label: str
    text: str
    spot: Spot | None = None


@dataclass(frozen=True, slots=True)
class Problem:
    """One thing to tell. Its texts are printable and of bounded length, but not yet escaped."""

    code: str
    level: Level
    """An error is a reason why the check fails."""
    message: str
    spot: Spot | None
    home: Spot
    """Where to show it if it has no spot and must have one."""
    evidence: Evidence = "decided"
    details: tuple[Detail, ...] = ()
    run: tuple[Detail, ...] = ()
    """The steps of a counterexample."""
    claim: str | None = None
    """For a verdict, the requirement's id and the sentence."""


def clip(text: str, most: int = _LONGEST) -> str:
    """Make one printable line of at most that many characters."""
    line = printable(text[: most + 1])
    return line if len(line) <= most else line[: most - 1] + "…"


def problems_of(change: ChangeReport, findings: Iterable[Finding]) -> list[Problem]:
    """Tell a change's verdicts, and these of its findings. If it fails, one is an error."""
    locator = Locator(change.plan.change)
    untold = dict.fromkeys(findings)
    problems = list(_of_verdicts(change, locator, untold))
    problems += (_of_finding(each, locator) for each in untold)
    if change.exit_code and not any(each.level == "error" for each in problems):
        message = clip(f"{change.name} does not pass: {headline(change)[1]}")
        problems.append(Problem("check-failed", "error", message, None, locator.home))
    return problems


def _of_finding(finding: Finding, locator: Locator) -> Problem:
    fails = finding.fails or finding.code == "checker-missing"
    return Problem(
        code=clip(finding.code, 100) or "finding",
        level="error" if fails else _LEVEL_OF[finding.severity],
        message=clip(finding.message or finding.code),
        spot=locator.spot(finding.location) if finding.location else None,
        home=locator.home,
        evidence=finding.evidence,
        details=_fixes(finding),
    )


def _fixes(finding: Finding) -> tuple[Detail, ...]:
    lines = finding.fix.split("\n")[:10] if finding.fix else []
    later = "Or" if finding.code == "plain-plan" else "Fix"
    return tuple(Detail(later if at else "Fix", clip(line)) for at, line in enumerate(lines))


def _of_verdicts(
    change: ChangeReport, locator: Locator, untold: dict[Finding, None]
) -> Iterator[Problem]:
    """Tell the verdicts, and take out of `untold` the findings that only repeat one."""
    if change.settings.stage != "model-check":
        return
    shoulds = {each.location: each for each in untold if each.code == "violated-should"}
    for item in change.requirements:
        for result in item.claims:
            claim, owed = result.claim, change.lacks_tests and result.verdict == "needs-test"
            if result.verdict == "violated" and not claim.binding:
                if twin := shoulds.get(claim.location):
                    untold.pop(twin, None)
                    problem = _of_claim(change, item, result, locator)
                    yield replace(problem, code=twin.code, level=_LEVEL_OF[twin.severity])
            elif result.verdict == "unchecked" and claim.category != "history":
                yield _with_cause(_of_claim(change, item, result, locator), item, result, untold)
            elif result.verdict == "violated" or (owed and claim.binding):
                yield _of_claim(change, item, result, locator)


def _with_cause(
    problem: Problem, item: RequirementResult, result: ClaimResult, untold: dict[Finding, None]
) -> Problem:
    """Give an unchecked claim the code and the fix of the finding that says why."""
    if reason := result.claim.problem:
        for finding in item.findings:
            if finding in untold and reason in finding.message:
                del untold[finding]
                level = "error" if finding.severity == "blocker" else problem.level
                details = problem.details + _fixes(finding)
                return replace(problem, code=finding.code, level=level, details=details)
    return problem


def _of_claim(
    change: ChangeReport, item: RequirementResult, result: ClaimResult, locator: Locator
) -> Problem:
    claim, violated = result.claim, result.verdict == "violated"
    details = [Detail("Says", clip(claim.text))]
    if claim.reading and claim.category != "behavioural":
        details.append(Detail("Read as", clip(claim.reading)))
    if result.reason:
        details.append(Detail("But" if violated else "Why", clip(result.reason)))
    for label, part in (("Because", result.cause), ("Fix", result.fix)):
        if part:
            details.append(Detail(label, clip(part.text), locator.spot(part.location)))
    harmless = result.verdict == "unchecked" and claim.category == "behavioural"
    state = "needs a test" if result.verdict == "needs-test" else f"is {result.verdict}"
    return Problem(
        code=result.verdict,
        level="error" if claim.binding and not harmless else "warning",
        message=f"{clip(item.id, 200)} {state}",
        spot=locator.spot(claim.location),
        home=locator.home,
        evidence=result.evidence,
        details=tuple(details),
        run=_run(change, result, locator) if violated else (),
        claim=f"{item.id}\n{claim.text}",
    )


def _run(change: ChangeReport, result: ClaimResult, locator: Locator) -> tuple[Detail, ...]:
    """Give the whole counterexample if it is short, and else the steps of the claim's tasks."""
    steps = [(change.plan.tasks[position], status) for position, status in result.trace]
    if len(steps) > _LONGEST_RUN:
        named = set(result.claim.tasks)
        steps = [step for step in steps if step[0].id in named][-_LONGEST_RUN:]
    return tuple(
        Detail(clip(task.label, 100), status, locator.spot(task.location)) for task, status in steps
    )
