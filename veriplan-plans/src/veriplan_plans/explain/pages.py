"""What `veriplan explain` prints."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from veriplan import Change, ClaimResult, Finding, RequirementResult, Rule, Style
from veriplan.logic import show
from veriplan.reporting import MARKS, Page, is_fault, write_findings, write_reading, write_violation

_PLACES = {
    "requirement": ", in a requirement",
    "spec": ", in a spec",
    "tasks": ", in the tasks",
    "settings": ", in veriplan.yaml",
}


def severity_of(rule: Rule) -> str:
    if rule.lax:
        return (
            f"strict: {rule.severity}, moderate: {rule.moderate or rule.severity}, lax: {rule.lax}"
        )
    return rule.severity or ""


def examples_of(rule: Rule) -> dict[str, str]:
    """Give the examples that a rule has, by title."""
    where = _PLACES.get(rule.place, "")
    examples = {"With these tasks": rule.tasks, f"Bad{where}": rule.bad, "Good": rule.good}
    return {title: example for title, example in examples.items() if example}


def list_rules(rules: Collection[Rule], style: Style) -> str:
    page = Page(style)
    width = max((len(rule.code) for rule in rules), default=0)
    for rule in rules:
        page.line(f"{rule.code:{width}}  ", rule.summary)
    return str(page)


def describe_rule(rule: Rule, style: Style) -> str:
    page = Page(style)
    page.line("", rule.code, severity_of(rule), "bold")
    for label, text in (("Cause: ", rule.cause), ("Why:   ", rule.reason), ("Fix:   ", rule.fix)):
        if text:
            page.line(f"  {label}", text)
    for title, example in examples_of(rule).items():
        page.gap()
        page.line("", f"{title}:")
        for line in example.splitlines():
            text = line.lstrip(" ")
            page.line(" " * (2 + len(line) - len(text)) if text else "", text)
    return str(page)


def _write_claim(page: Page, result: ClaimResult, findings: Iterable[Finding]) -> None:
    """Write how a claim was read, or why it was not."""
    claim = result.claim
    page.gap()
    page.line("", claim.text, "", "bold")
    if claim.problem:
        told = any(claim.problem in finding.message for finding in findings)
        page.line("  ", "Refused." if told else f"Refused: {claim.problem}")
        return
    page.line("  Category: ", claim.category)
    write_reading(page, replace(result, claim=replace(claim, formula=None)))
    if claim.formula:
        page.line("  Formula: ", show(claim.formula))
    if claim.category == "behavioural":
        page.line("  Note:    ", "only a test can decide it")
    elif not claim.binding:
        page.line("  Note:    ", "it says SHOULD, so breaking it is only a warning")


def _write_verdict(page: Page, result: ClaimResult, change: str, folder: str) -> None:
    page.line("  Verdict: ", f"{MARKS[result.verdict]} {result.verdict} in {change}")
    if result.verdict == "violated":
        write_violation(page, result, folder)
    elif result.verdict == "unchecked" and not result.claim.problem:
        page.line("  Because: ", result.reason or "")


def describe_sentence(
    item: RequirementResult, others: Iterable[Finding], change: Change | None, style: Style
) -> tuple[str, int]:
    """Read a sentence back, with its verdict if there is a change; and give the exit code.

    `others` are the findings of the plan around it. Of those, only what casts doubt on the answer
    is shown; and the seven checks are about whole changes, not one sentence.
    """
    page = Page(style)
    doubts = [it for it in others if it.severity == "blocker" or it.code == "checker-missing"]
    own = [replace(finding, location=None) for finding in item.findings]
    findings = [finding for finding in (*own, *doubts) if not finding.profiled]
    for result in item.claims:
        _write_claim(page, result, findings)
        if change:
            _write_verdict(page, result, change.name, change.folder)
    if not item.claims:
        page.line("Refused: ", "it has no SHALL, MUST or SHOULD, so it promises nothing")
    mentions = (ref for statement in item.requirement.statements for ref in statement.mentions)
    if not change and any(ref.last for ref in mentions):
        page.line("  Note:    ", "a range stands for all that a plan has between its ends")
    write_findings(page, findings, most=None)
    faults = {it.verdict for it in item.claims if is_fault(it) and (change or it.claim.problem)}
    blocked = any(it.severity == "blocker" or it.code == "checker-missing" for it in findings)
    if blocked or not item.claims or faults == {"unchecked"}:
        return str(page), 2
    return str(page), 1 if faults else 0
