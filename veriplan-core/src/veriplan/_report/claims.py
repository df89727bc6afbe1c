"""Verdicts and findings as text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from veriplan._data.claim import Claim
from veriplan._data.finding import Finding
from veriplan._data.report import ClaimResult, RequirementResult, Style
from veriplan._data.source import Location
from veriplan._report.terminal import Page, printable
from veriplan.logic import show

MARKS = {"violated": "✗", "unchecked": "~", "needs-test": "?", "holds": "✓", None: "○"}
_FINDING_MARKS = {"blocker": "✗", "warning": "!", "info": "·"}
_LONGEST = 400
_LONGEST_FORMULA = 120


def explain(result: RequirementResult, style: Style | None = None) -> str:
    """Say what is wrong with a requirement, as `veriplan check` does."""
    page = Page(style or Style())
    shown = write_faults(page, result)
    blockers = [each for each in result.findings if each.fails and each not in shown]
    write_findings(page, blockers, most=None)
    return str(page)


def explain_findings(findings: Iterable[Finding], style: Style | None = None) -> str:
    """List findings as `veriplan check` does: a few of each code, or all if `style` is verbose."""
    page = Page(style or Style())
    write_findings(page, list(findings), most=None if page.style.verbose else 3)
    return str(page)


def place(location: Location | None, folder: str = "") -> str:
    """Write a location, relative to the change's folder if that was named above."""
    return str(location or "").removeprefix(f"{folder}/")


def clip(text: str, page: Page, limit: int = _LONGEST) -> str:
    return text if page.style.verbose or len(text) <= limit else text[: limit - 1] + "…"


def is_fault(result: ClaimResult) -> bool:
    """A violated SHOULD is only a warning, and history is nothing at all."""
    if result.verdict == "unchecked":
        return result.claim.category != "history"
    return result.verdict == "violated" and result.claim.binding


def write_faults(page: Page, item: RequirementResult, folder: str = "") -> set[Finding]:
    """Write a requirement's violated and unchecked claims; return the findings that this covers."""
    covered: set[Finding] = set()
    for result in item.claims:
        if is_fault(result):
            claim = result.claim
            page.gap()
            page.line(f"{MARKS[result.verdict]} ", item.id, place(claim.location, folder), "bold")
            page.line("  ", clip(claim.text, page))
            _write_pointer(page, claim, item.findings)
            write_reading(page, result)
            if result.verdict == "violated":
                write_violation(page, result, folder)
                continue
            page.line("  Unchecked: ", result.reason or "")
            if cause := result.rests_on:
                covered.add(cause)
                page.line("  Fix:       ", cause.fix or "", cause.code)
            for finding in item.findings if claim.problem else ():
                if claim.problem and claim.problem in finding.message and finding not in covered:
                    covered.add(finding)
                    page.line("  Fix:       ", finding.fix or "", finding.code)
                    break
    return covered


def _write_pointer(page: Page, claim: Claim, findings: Sequence[Finding]) -> None:
    """Point at the column of a syntax error."""
    for finding in findings if claim.problem else ():
        spot = finding.location
        if (
            spot
            and spot.line == claim.location.line
            and f"column {spot.column}:" in finding.message
        ):
            if (offset := spot.column - claim.location.column) < _LONGEST:
                page.line("  ", " " * len(printable(claim.text[:offset])) + "^")


def write_reading(page: Page, result: ClaimResult, indent: str = "  ") -> None:
    claim = result.claim
    if claim.reading:
        formula = show(claim.formula) if claim.formula and claim.form else ""
        page.line(f"{indent}Read as: ", claim.reading, clip(formula, page, _LONGEST_FORMULA))
    if page.style.verbose and claim.hint:
        page.line(f"{indent}Hint:    ", claim.hint)


def write_violation(page: Page, result: ClaimResult, folder: str) -> None:
    if result.claim.trigger:
        page.line("  Trigger: ", result.claim.trigger)
    page.line("  But:     ", result.reason or "")
    if result.cause:
        page.line("  Because: ", result.cause.text, place(result.cause.location, folder))
    if result.fix:
        page.line("  Fix:     ", result.fix.text, place(result.fix.location, folder))


def write_findings(
    page: Page, findings: Sequence[Finding], most: int | None, folder: str = ""
) -> None:
    """Write up to `most` findings of each code, and count the rest."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.severity, finding.code), []).append(finding)
    for (severity, code), group in groups.items():
        # Each of these hides a whole file or plugin, so none may hide another.
        shown = group if code in ("unreadable-input", "plugin-failed") else group[:most]
        for finding, following in zip(shown, [*shown[1:], None], strict=True):
            where = place(finding.location, folder)
            text = clip(f"{where}: {finding.message}" if where else finding.message, page)
            more = f", and {len(group) - len(shown):,} more" if group[len(shown) :] else ""
            aside = f"[{code}{'' if following else more}]"
            page.line(
                f"{MARKS[finding.verdict] if finding.verdict else _FINDING_MARKS[severity]} ",
                text,
                aside,
            )
            if finding.fix and not (following and following.fix == finding.fix):
                for line in finding.fix.split("\n"):
                    page.line("  ", clip(line, page))
