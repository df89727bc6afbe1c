"""The text report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from veriplan._data.claim import Verdict
from veriplan._data.finding import SEVERITIES, Finding
from veriplan._data.report import ChangeReport, Opinion, Report, RequirementResult, Style
from veriplan.reporting import (
    MARKS,
    TONES,
    Page,
    aligned,
    assumptions,
    by_project,
    clip,
    headline,
    is_fault,
    place,
    unverified,
    write_faults,
    write_findings,
    write_project_name,
    write_reading,
)
from veriplan.wording import counted, label, listing

_TALLIED: tuple[Verdict, ...] = ("holds", "violated", "unchecked")
_MOST_FAULTS = 50
_MOST_READ_BACK = 20

_WIDEST_NAME = 48


def as_text(report: Report, style: Style) -> str:
    page = Page(style)
    if not report.changes:
        page.line("There are no active changes, so nothing was checked.")
    projects = by_project(report)
    for name, changes in projects.items():
        write_project_name(page, name)
        _write_project(page, changes)
    page.gap()
    _write_ways_forward(page, report.changes)
    summed_up = len(projects) == 1 and not (style.verbose or any(map(_has_claims, report.changes)))
    if len(report.changes) > 1 and not summed_up:
        page.gap()
        tally = Counter(headline(change)[1] for change in report.changes)
        summary = ", ".join(f"{count:,} {words}" for words, count in tally.items())
        page.line(f"{counted(len(report.changes), 'change')}: {summary}", aside=report.tally)
    return str(page)


def _write_project(page: Page, changes: Sequence[ChangeReport]) -> None:
    brief = [] if page.style.verbose else [each for each in changes if not _has_claims(each)]
    brief = brief if len(brief) > 1 else []
    for change in changes:
        if not brief or _has_claims(change):
            _write_change(page, change)
    if brief:
        _write_together(page, brief)


def _has_claims(change: ChangeReport) -> bool:
    return any(
        each.claim.category not in ("behavioural", "history") or each.verdict == "violated"
        for item in change.requirements
        for each in item.claims
    ) or any(finding.verdict for finding in change.findings)


def _stuck(change: ChangeReport) -> Finding | None:
    """Find the blocker that stands for the findings usual in a plain plan."""
    return next((it for it in change.findings if it.severity == "blocker" and it.sums_up), None)


def _worth_showing(change: ChangeReport, style: Style) -> list[Finding]:
    stuck = _stuck(change)
    return [
        each
        for each in change.findings
        if style.verbose
        or not each.profiled
        or not (each.severity == "info" or (stuck and (each.usual or each.sums_up)))
    ]


def _is_advice(finding: Finding) -> bool:
    return bool(finding.rule and finding.rule.advice)


def _write_change(page: Page, change: ChangeReport) -> None:
    mark, words = headline(change)
    folder = change.plan.change.folder
    page.gap()
    page.line(
        f"Plan: {change.name} — ",
        f"{mark} {words}",
        Report((change,)).tally,
        TONES.get(mark, "bold"),
    )
    if not change.plan.change.errors:
        _write_summary(page, change)
    if page.style.verbose:
        _write_details(page, change)
    _write_comparison(page, change)
    covered: set[Finding] = set()
    faulty = [
        item
        for item in change.requirements
        if change.settings.stage == "model-check" and any(map(is_fault, item.claims))
    ]
    shown = faulty if page.style.verbose else faulty[:_MOST_FAULTS]
    for item in shown:
        covered |= write_faults(page, item, folder)
    page.gap()
    if len(faulty) > len(shown):
        page.line(f"{len(faulty) - len(shown):,} more are violated or unchecked; -v shows all.")
    if not page.style.verbose and change.count("holds") <= _MOST_READ_BACK:
        _write_held(page, change)
    page.gap()
    findings = [each for each in _worth_showing(change, page.style) if each not in covered]
    if page.style.verbose:
        write_findings(page, findings, None, folder)
    else:
        _write_remarks(page, findings, 3, folder, brief=bool(_stuck(change)))
    if change.untested and not (page.style.verbose or _has_claims(change) or _stuck(change)):
        page.gap()
        page.line("Only tests can decide these requirements. Add -v to list them.")


def _write_remarks(
    page: Page, findings: Sequence[Finding], most: int, folder: str, *, brief: bool
) -> None:
    """Write findings, then a little of the advice. `brief` leaves room for the ways forward."""
    advice = [
        each
        for each in findings
        if each.severity != "blocker"
        and (each.evidence == "heuristic" or (brief and _is_advice(each)))
    ]
    advice.sort(key=lambda each: not _is_advice(each))
    counts = Counter(each.code for each in advice)
    shown = set(list(counts)[: 1 if brief else None])
    advised = set(advice)
    write_findings(page, [each for each in findings if each not in advised], most, folder)
    write_findings(page, [each for each in advice if each.code in shown], 1, folder)
    if len(advice) > len(shown):
        tally = ", ".join(f"{count:,} {code}" for code, count in counts.most_common())
        page.line("Advice: ", f"{tally}; -v shows all.")


def _write_summary(page: Page, change: ChangeReport) -> None:
    stage, total = change.settings.stage, len(change.constraints)
    if change.checks:
        remark = "" if all(change.checks) or change.blocked else "; the rest do not block"
        page.line("  Convertibility: ", f"{sum(change.checks)}/{len(change.checks)} passed{remark}")
    if stage != "convertibility" and change.requirements:
        grounded = sum(item.grounding == "FullyGrounded" for item in change.requirements)
        page.line("  Grounding:      ", f"{grounded}/{len(change.requirements)} fully grounded")
    if total:
        holds, violated, unchecked = map(change.count, _TALLIED)
        page.line("  Model check:    ", f"{holds}/{total} satisfied")
        page.line(
            "  ",
            f"Satisfied: {holds} | Violated: {violated} | Unchecked: {unchecked} | Total: {total}",
        )
    _write_untested(page, [change])


def _write_untested(page: Page, changes: Sequence[ChangeReport]) -> None:
    if tested := sum(change.tested for change in changes):
        caveats = Report(tuple(changes)).caveats
        page.line("  Tested:         ", "; ".join((counted(tested, "sentence"), *caveats)))
    items = [item for change in changes for item in change.requirements if item.tests]
    manual = sum(item.manual for item in items)
    waiting = sum(item.verdict == "needs-test" and not item.manual for item in items)
    if waiting:
        counts = f"{counted(len(items) - manual, 'requirement')}, {waiting:,} with no pass yet"
        ran = any(each.outcome != "not-run" for it in items if not it.manual for each in it.tests)
        advice = "" if ran else "; give the results with --junit FILE, or run pytest --veriplan"
        page.line("  Linked:         ", counts + advice)
    if manual:
        page.line("  Manual:         ", counted(manual, "requirement"))
    if sentences := sum(change.untested for change in changes):
        requirements = sum(
            any(each.verdict == "needs-test" and each.claim.binding for each in item.claims)
            for change in changes
            for item in change.requirements
        )
        text = f"{counted(sentences, 'sentence')} in {counted(requirements, 'requirement')}"
        page.line("  Needs tests:    ", text)
    if marked := sum(change.marked for change in changes):
        page.line("  Marked:         ", f"{counted(marked, 'sentence')}, as behaviour")


def _write_held(page: Page, change: ChangeReport) -> None:
    for item in change.requirements:
        for result in item.claims:
            if result.verdict == "holds" and result.claim.category != "behavioural":
                page.line("✓ ", f"{item.id}: {clip(result.claim.reading, page)}")


def _write_together(page: Page, changes: Sequence[ChangeReport]) -> None:
    """Sum up changes that have no claim to show, which in most projects is all of them."""
    groups: dict[tuple[str, str], list[str]] = {}
    for change in changes:
        groups.setdefault(headline(change), []).append(change.name)
    page.gap()
    for (mark, words), names in groups.items():
        page.line(f"{_plans(names)} — ", f"{mark} {words}", tone=TONES.get(mark, "bold"))
    if tally := Report(tuple(changes)).tally:
        page.line("  ", tally)
    _write_untested(page, changes)
    page.gap()
    findings = dict.fromkeys(
        each for change in changes for each in _worth_showing(change, page.style)
    )
    ranked = sorted(findings, key=lambda each: SEVERITIES.index(each.severity))
    _write_remarks(page, ranked, 1, "", brief=any(map(_stuck, changes)))
    page.gap()
    page.line("Name one change, or add -v, to see each requirement and finding.")


def _plans(names: Sequence[str]) -> str:
    if len(names) > 2:
        return f"Plans: {names[0]} and {len(names) - 1:,} more"
    return f"{'Plans' if names[1:] else 'Plan'}: {listing(names)}"


def _write_ways_forward(page: Page, changes: Sequence[ChangeReport]) -> None:
    stuck = list(filter(None, map(_stuck, changes)))
    if stuck and (rule := stuck[0].rule):
        text = stuck[0].message
        text = f"In {counted(len(stuck), 'change')}, {text}" if len(changes) > 1 else text
        page.line(f"{text[0].upper()}{text[1:]}.")
        page.line(rule.sums_up)
        for number, way in enumerate((stuck[0].fix or "").splitlines(), 1):
            page.line(f"  {number}. ", way)


def _write_details(page: Page, change: ChangeReport) -> None:
    _write_tasks(page, change)
    if change.requirements:
        page.gap()
        page.line("Requirements")
    for item in change.requirements:
        _write_requirement(page, item, change.plan.change.folder)
    for title, lines in (("Assumed", assumptions(change)), ("Not verified", unverified(change))):
        if lines:
            page.gap()
            page.line(title)
        for line in lines:
            page.line("  - ", line)


def _write_tasks(page: Page, change: ChangeReport) -> None:
    plan, phase = change.plan, None
    if plan.tasks:
        page.gap()
        page.line("Tasks")
    for position, task in enumerate(plan.tasks):
        if plan.directory.phase(position) is not phase:
            phase = plan.directory.phase(position)
            heading = phase.heading or phase.name
            page.line("  ", f"{heading} [concurrent]" if phase.concurrent else heading)
        indent = "  " * (1 + len(plan.directory.lineage(position)))
        words = [label(task.id)] if task.id else []
        waits = ", ".join(change.model.waits_for[position])
        text = " ".join([*words, task.text, *map(str, task.notes)])
        page.line(
            f"{indent}[{'x' if task.checked else ' '}] ", text, waits and f"waits for {waits}"
        )


def _write_requirement(page: Page, item: RequirementResult, folder: str) -> None:
    summary = f"{item.id}: {item.verdict or 'promises nothing'}, {item.grounding}"
    page.line(f"  {MARKS[item.verdict]} ", summary, place(item.requirement.location, folder))
    for result in item.claims:
        claim = result.claim
        notes: list[str] = [claim.category, result.verdict]
        if result.verdict in ("holds", "violated"):
            notes.append(result.evidence + (f" by {result.checker}" if result.checker else ""))
        page.line("      ", claim.text, ", ".join(notes))
        if claim.category != "behavioural":
            write_reading(page, result, indent="        ")


def _write_comparison(page: Page, change: ChangeReport) -> None:
    rows = [
        (f"{item.id}:{result.claim.location.line}"[-_WIDEST_NAME:], result.opinions)
        for item in change.requirements
        for result in item.claims
        if result.opinions
    ]
    if not rows:
        return
    checkers = [opinion.checker for opinion in rows[0][1]]
    totals = [sum(opinions[at].seconds for _, opinions in rows) for at in range(len(checkers))]
    lines = [
        ["Claim", *checkers],
        *([name, *map(_cell, opinions)] for name, opinions in rows),
        ["Total", *(f"{seconds * 1000:,.1f} ms" for seconds in totals)],
    ]
    page.gap()
    for line in aligned(lines):
        page.line("  ", line)
    decided = [
        [each.verdict for each in opinions if each.verdict in ("holds", "violated")]
        for _, opinions in rows
    ]
    compared = [verdicts for verdicts in decided if len(verdicts) > 1]
    agreed = sum(len(set(verdicts)) == 1 for verdicts in compared)
    alone = len(rows) - len(compared)
    rest = f"; {counted(alone, 'claim')} decided by fewer than two" if alone else ""
    page.line("  Agreement: ", f"{agreed}/{len(compared)}{rest}")


def _cell(opinion: Opinion) -> str:
    return (
        f"{opinion.verdict:9} {opinion.seconds * 1000:,.1f} ms" if opinion.verdict else "declined"
    )
