"""Verdicts and findings in one form for every CI report: which to show, and in what order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from veriplan import (
    ChangeReport,
    ClaimResult,
    Evidence,
    Finding,
    Report,
    RequirementResult,
    headline,
    printable,
)
from veriplan.wording import counted
from veriplan_plans.checks.usual import merged_findings, unusual_findings
from veriplan_viz._sharing import Locator, Spot, baseline_note, worst_first

Level = Literal["error", "warning", "note"]
_LEVELS: tuple[Level, ...] = get_args(Level)

_LEVEL_OF: dict[str, Level] = {"blocker": "error", "warning": "warning", "info": "note"}
_LONGEST = 600
_LONGEST_RUN = 100
_NEVER_CUT = {"unreadable-input", "plugin-failed"}
"""Each of these hides a whole file or plugin, so none may hide another."""
_FEW = 3
_MOST_CODES = 8


@dataclass(frozen=True, slots=True)
class Detail:
    label: str
    text: str
    spot: Spot | None = None


@dataclass(frozen=True, slots=True)
class Problem:
    """One thing to report. Its texts are printable and of bounded length, but not yet escaped."""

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


def _problems_of(change: ChangeReport, findings: Iterable[Finding]) -> list[Problem]:
    """List a change's verdicts, and these of its findings. If it fails, one is an error."""
    locator = Locator(change.plan.change)
    unreported = dict.fromkeys(findings)
    problems = list(_of_verdicts(change, locator, unreported))
    problems += (_of_finding(each, locator) for each in unreported)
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
    later = "Or" if finding.sums_up else "Fix"
    return tuple(Detail(later if at else "Fix", clip(line)) for at, line in enumerate(lines))


def _of_verdicts(
    change: ChangeReport, locator: Locator, unreported: dict[Finding, None]
) -> Iterator[Problem]:
    """List the verdicts, and take out of `unreported` the findings that only repeat one."""
    if change.settings.stage != "model-check":
        return
    shoulds = {each.location: each for each in unreported if each.code == "violated-should"}
    for item in change.requirements:
        for result in item.claims:
            claim, owed = result.claim, change.lacks_tests and result.verdict == "needs-test"
            if result.verdict == "violated" and not claim.binding:
                if twin := shoulds.get(claim.location):
                    unreported.pop(twin, None)
                    problem = _of_claim(change, item, result, locator)
                    yield replace(problem, code=twin.code, level=_LEVEL_OF[twin.severity])
            elif result.verdict == "unchecked" and claim.category != "history":
                yield _with_cause(
                    _of_claim(change, item, result, locator), item, result, unreported
                )
            elif result.verdict == "violated" or (owed and claim.binding):
                yield _of_claim(change, item, result, locator)


def _with_cause(
    problem: Problem, item: RequirementResult, result: ClaimResult, unreported: dict[Finding, None]
) -> Problem:
    """Give an unchecked claim the code and the fix of the finding that says why."""
    if reason := result.claim.problem:
        for finding in item.findings:
            if finding in unreported and reason in finding.message:
                del unreported[finding]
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


@dataclass(frozen=True, slots=True)
class Selection:
    listed: tuple[Problem, ...]
    folded: int
    """How many findings of plain plans are left to `-v`."""


def gather(report: Report, *, verbose: bool) -> Selection:
    """List the problems. Every change that fails has an error among them."""
    found: list[Problem] = []
    folded = 0
    for change in report.changes:
        findings: Sequence[Finding] = change.findings
        if not verbose:
            kept = _worth_showing(change)
            folded += len(findings) - len(kept)
            findings = merged_findings(kept)
        found += _problems_of(change, findings)
    return Selection(_ranked(_once(found)), folded)


def a_few_of_each(problems: Iterable[Problem]) -> tuple[list[Problem], list[Problem]]:
    """Split off the findings past the first few of their code."""
    seen: Counter[tuple[Level, str]] = Counter()
    kept: list[Problem] = []
    rest: list[Problem] = []
    for each in problems:
        seen[each.level, each.code] += 1
        vital = each.claim or each.code in _NEVER_CUT
        (kept if vital or seen[each.level, each.code] <= _FEW else rest).append(each)
    return kept, rest


def outcome(report: Report) -> str:
    """Sum the run up, in words that hold none of the user's text."""
    if not report.changes:
        return "no active changes, so nothing was checked"
    if len(report.changes) == 1:
        summary = " ".join(headline(report.changes[0]))
    else:
        tally = Counter(map(headline, worst_first(report.changes)))
        summary = ", ".join(f"{mark} {count:,} {words}" for (mark, words), count in tally.items())
    note = "; ".join(filter(None, (report.tally, baseline_note(report))))
    return f"{summary} ({note})" if note else summary


def omissions(cut: Sequence[Problem], folded: int) -> str:
    """Say what a report leaves out, if anything."""
    sentences = []
    if cut:
        levels = Counter(each.level for each in cut)
        sizes = [counted(levels[level], level) for level in _LEVELS if levels[level]]
        kinds = [f"{count:,} {code}" for code, count in Counter(each.code for each in cut).items()]
        if len(kinds) > _MOST_CODES:
            kinds[_MOST_CODES:] = ["…"]
        sentences.append(f"Not shown: {', '.join(sizes)} ({', '.join(kinds)}).")
    if folded:
        sentences.append(f"Left out: {counted(folded, 'finding')} usual in plain OpenSpec plans.")
    return " ".join([*sentences, "`veriplan check -v` lists them."]) if sentences else ""


def _worth_showing(change: ChangeReport) -> list[Finding]:
    """Advice can wait while the finding that sums up a plain plan blocks."""
    findings = unusual_findings(change)
    if any(each.sums_up and each.fails for each in findings):
        return [each for each in findings if each.fails or each.evidence != "heuristic"]
    return findings


def _once(problems: Iterable[Problem]) -> list[Problem]:
    """Drop repeats: several changes may each report one plugin, or one unreadable file."""
    first: dict[object, Problem] = {}
    for at, each in enumerate(problems):
        key = at if each.claim else (each.code, each.level, each.message, each.spot)
        first.setdefault(key, each)
    return list(first.values())


def _ranked(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """Within a level, violations lead; the other codes take turns, so a cut spares one of each."""
    turns: Counter[tuple[Level, str]] = Counter()

    def rank(problem: Problem) -> tuple[int, bool, bool, int]:
        turns[problem.level, problem.code] += 1
        return (
            _LEVELS.index(problem.level),
            problem.code != "violated",
            problem.evidence == "heuristic",
            turns[problem.level, problem.code],
        )

    return tuple(sorted(problems, key=rank))
