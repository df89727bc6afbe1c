"""What reports are written from: a page of lines, verdicts and findings on it, and summaries.

A plan's text must never be able to drive a terminal, so all of it passes through `printable`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from importlib import import_module

from veriplan._data.claim import Claim
from veriplan._data.finding import Finding
from veriplan._data.report import ChangeReport, ClaimResult, Report, RequirementResult, Style
from veriplan._data.source import Location
from veriplan.logic import show
from veriplan.wording import project_names

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CODES = {"red": 31, "green": 32, "yellow": 33, "bold": 1, "dim": 2}
_NARROW = re.compile("[ -\xac\xae-\u02ff\u2010-\u2027\u2190-\u21ff✓✗]*")
"""One cell for each character. Such text needs no wcwidth, which is slow to import."""
_LONGEST_WRAPPED = 5_000
"""The terminal wraps anything longer: the libraries take quadratic time on a long word."""
_LEAST_ROOM = 16
TONES = {"✗": "red", "✓": "green", "~": "yellow", "!": "yellow"}


def printable(text: str) -> str:
    """Show control characters, and those that reorder text, as escapes."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def columns(text: str) -> int:
    """Count the cells of a terminal that some text takes."""
    return len(text) if _NARROW.fullmatch(text) else int(import_module("wcwidth").width(text))


def fit(text: str, room: int) -> str:
    """Take as much of the start of a text as fits."""
    narrow = _NARROW.fullmatch(text)
    return text[:room] if narrow else str(import_module("wcwidth").clip(text, 0, room, fillchar=""))


def aligned(rows: Sequence[Sequence[str]], widest: int | None = None) -> list[str]:
    """Join each row's cells, padded into columns. No cell is padded past `widest`."""
    widths = [max(map(columns, column)) for column in zip(*rows, strict=True)]
    widths = [min(width, widest or width) for width in widths]

    def padded(cell: str, width: int) -> str:
        return cell + " " * (width - columns(cell))

    return ["  ".join(map(padded, row, widths)).rstrip() for row in rows]


def _wrap(text: str, first: int, later: int) -> list[str]:
    """Break at spaces, and within a word only where it is wider than a row."""
    if len(text) > _LONGEST_WRAPPED or columns(text) <= first:
        return [text]
    library = import_module("textwrap" if _NARROW.fullmatch(text) else "wcwidth")
    width = max(first, later, 2)
    indents = " " * (width - max(first, 2)), " " * (width - max(later, 2))
    rows = library.wrap(
        text, width, initial_indent=indents[0], subsequent_indent=indents[1], break_on_hyphens=False
    )
    return [row[len(indents[n > 0]) :] for n, row in enumerate(rows)] or [""]


class Page:
    """Collects lines. All text passes through `printable` before any colour is added."""

    def __init__(self, style: Style) -> None:
        self.style = style
        self._lines: list[str] = []

    def _paint(self, text: str, tone: str | None) -> str:
        return f"\x1b[{_CODES[tone]}m{text}\x1b[0m" if tone and text and self.style.colour else text

    def line(self, lead: str, text: str = "", aside: str = "", tone: str | None = None) -> None:
        """Add a line: a label or mark, its text, and a place or formula to one side."""
        lead, text, aside = map(printable, (lead, text, aside) if text else ("", lead, aside))
        width = self.style.width
        if width and columns(lead) > width - _LEAST_ROOM:
            lead, text = "", lead + text
        indent = " " * columns(lead) if width and columns(lead) < width / 2 else "    "
        rows = _wrap(text, width - columns(lead), width - len(indent)) if width else [text]
        lines = [indent + self._paint(row, tone) for row in rows]
        lines[0] = self._paint(lead, TONES.get(lead.strip())) + self._paint(rows[0], tone)
        used = columns(rows[-1]) + (len(indent) if rows[1:] else columns(lead)) if width else 0
        if aside and width and used + 4 + columns(aside) > width:
            room = width - len(indent)
            lines += (indent + self._paint(row, "dim") for row in _wrap(aside, room, room))
        elif aside:
            lines[-1] += f"    {self._paint(aside, 'dim')}"
        self._lines += lines

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def __str__(self) -> str:
        return "\n".join(self._lines).rstrip("\n") + "\n"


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


def by_project(report: Report) -> dict[str, list[ChangeReport]]:
    """Group changes under their projects' names. With one project, that name is empty."""
    names = project_names(each.plan.change.root for each in report.changes)
    groups: dict[str, list[ChangeReport]] = {}
    for change in report.changes:
        groups.setdefault(names.get(change.plan.change.root, ""), []).append(change)
    return groups


def headline(change: ChangeReport) -> tuple[str, str]:
    """Sum a change up as a mark and a few words. Only a decided claim earns VALID."""
    if change.violated:
        return "✗", "INVALID"
    if change.blocked:
        return "✗", "BLOCKED"
    if change.settings.stage != "model-check":
        return "○", f"no blockers; stopped after {change.settings.stage}"
    if change.undecided:
        return "~", "UNDECIDED"
    if change.lacks_tests:
        return "✗", "TESTS REQUIRED"
    if change.valid:
        return "✓", "VALID"
    if change.tested and not change.constraints:
        return ("○", "partly tested") if change.untested else ("✓", "TESTED")
    return "○", "no new fault" if change.constraints else "nothing to model-check"


def assumptions(change: ChangeReport) -> list[str]:
    if not change.constraints:
        return []
    return [
        "The work follows the plan: no task starts before those that it waits for have settled.",
        "Any task can fail, and every task that starts ends. A failure stops only what needs it.",
        "Ticks record progress, and change no verdict.",
    ]


def unverified(change: ChangeReport) -> list[str]:
    lines = []
    for item in change.requirements:
        undecided = (each for each in item.claims if each.verdict in ("unchecked", "needs-test"))
        reasons = dict.fromkeys(each.reason or each.verdict for each in undecided)
        if reasons or item.verdict == "needs-test":
            lines.append(f"{item.id}: {'; '.join(reasons) or 'it has no SHALL or MUST sentence'}")
    return lines


def write_project_name(page: Page, name: str) -> None:
    if name:
        page.gap()
        page.line("Project: ", name, tone="bold")
