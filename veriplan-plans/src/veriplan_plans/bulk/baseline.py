"""Setting known findings aside, so that only new ones block; and the file that lists them."""

from __future__ import annotations

import json
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from veriplan import (
    Change,
    ChangeReport,
    Finding,
    InputError,
    Location,
    Report,
    Settings,
    UnplannedError,
    input_finding,
    protect,
    read_document,
    write_file,
)
from veriplan.git import original
from veriplan.layout import default_layout
from veriplan.wording import counted

FORMAT_VERSION = 1


class Entry(NamedTuple):
    """What stays the same about a finding when lines move."""

    change: str
    file: str
    requirement: str
    code: str
    severity: str
    message: str


def as_text(known: Counter[Entry]) -> str:
    """Write the entries in order, one on each line."""
    rows = ({**entry._asdict(), "count": count} for entry, count in sorted(known.items()))
    lines = ",".join(f"\n{json.dumps(row, ensure_ascii=False)}" for row in rows)
    text = f'{{"version": {FORMAT_VERSION}, "findings": [{lines}\n]}}\n'
    return text.encode(errors="backslashreplace").decode()


def read_baseline(path: Path) -> Counter[Entry]:
    """Read a baseline, or raise `InputError`."""

    def fault(problem: str, line: int = 1) -> InputError:
        fix = "Restore it, or make one with `veriplan check --write-baseline FILE`."
        return InputError(f"the baseline {problem}", fix, Location(str(path), line))

    if not path.exists():
        raise fault("does not exist")
    try:
        content = json.loads(read_document(path, str(path)).text)
    except (ValueError, RecursionError) as error:
        raise fault("is damaged: it is not JSON", getattr(error, "lineno", 1)) from error
    if not isinstance(content, dict) or content.get("version") != FORMAT_VERSION:
        raise fault(f"is not of version {FORMAT_VERSION}, which this veriplan reads")
    if not isinstance(rows := content.get("findings"), list):
        raise fault("is damaged: it has no list of findings")
    known: Counter[Entry] = Counter()
    for number, row in enumerate(rows, 1):
        fields = row if isinstance(row, dict) else {}
        texts, count = [fields.get(key) for key in Entry._fields], fields.get("count")
        if type(count) is not int or count < 1 or not all(isinstance(each, str) for each in texts):
            raise fault(f"is damaged: entry {number} lacks a field, or has a wrong value")
        known[Entry._make(texts)] += count
    return known


_LINE = re.compile(r"(\bline |\.(?:md|ya?ml):)\d+", re.IGNORECASE)


def known_findings(report: Report) -> Counter[Entry]:
    """Count the findings that a baseline may hold."""
    return Counter(
        _entry(change.plan.change, finding)
        for change in report.changes
        for finding in _may_wait(change.plan.change, change.findings)
    )


def set_aside(report: Report, known: Counter[Entry]) -> Report:
    """Leave out each known finding, as many times as it is known. Verdicts stay as they are."""
    left = known.copy()
    return Report(tuple(_without(change, left) for change in report.changes))


def _without(change: ChangeReport, left: Counter[Entry]) -> ChangeReport:
    aside = set()
    for finding in _may_wait(change.plan.change, change.findings):
        if left[entry := _entry(change.plan.change, finding)] > 0:
            left[entry] -= 1
            aside.add(finding)

    def new(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
        return tuple(each for each in findings if each not in aside)

    results = tuple(replace(each, findings=new(each.findings)) for each in change.requirements)
    findings = new(change.findings)
    return replace(change, findings=findings, requirements=results, baselined=len(aside))


def _may_wait(change: Change, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Allow only what is known to be harmless: any other finding may mean that text went unread."""
    unplanned = {input_finding(each) for each in change.errors if isinstance(each, UnplannedError)}
    for finding in findings:
        allowed = (finding.rule and finding.rule.baseline) or finding.evidence == "heuristic"
        if not finding.verdict and (allowed or finding in unplanned):
            yield finding


def _entry(change: Change, finding: Finding) -> Entry:
    folder = change.folder
    file = finding.location.file.removeprefix(f"{folder}/") if finding.location else ""
    return Entry(
        change=default_layout(change.layout).before_archiving(folder),
        file=file,
        requirement=finding.requirement or "",
        code=finding.code,
        severity="warning" if finding.unread else finding.severity,
        message=_LINE.sub(r"\1_", finding.message),
    )


def against_baseline(check: Callable[[], Report], args: Namespace) -> tuple[Report, str]:
    """Check, and say what a baseline set aside. The saved results know of no baseline."""
    path = args.baseline or args.write_baseline
    known = read_baseline(path) if args.baseline else None
    if known is None and path.is_file() and b'"requirements": [' in path.read_bytes()[:100]:
        raise InputError(f"{path} is a baseline of `coverage`", "Choose another file.")
    whole = check()
    if known is None:
        known = known_findings(whole)
        write_file(path, as_text(known).encode())
        protect(path)
    report = set_aside(whole, known)
    count = counted(len(whole.findings) - len(report.findings), "known finding")
    return report, f"Baseline{'' if args.baseline else ' written'}: {count} set aside."


def _configured(change: Change, settings: Settings) -> Path | None:
    name = settings.sections.get("baseline")
    return original(change.root) / str(name) if name and change.root else None


def against_configured(whole: Report) -> tuple[Report, str]:
    """Set aside what the baseline in each project's settings knows."""
    paths = [_configured(each.plan.change, each.settings) for each in whole.changes]
    known = {path: read_baseline(path) for path in set(filter(None, paths))}
    pairs = zip(whole.changes, paths, strict=True)
    report = Report(tuple(_without(it, known[path]) if path else it for it, path in pairs))
    count = len(whole.findings) - len(report.findings)
    return report, f"Baseline: {counted(count, 'known finding')} set aside." * bool(count)


def new_findings(
    change: Change, settings: Settings
) -> Callable[[Iterable[Finding]], list[Finding]]:
    """Make a filter that leaves out what the baseline in the settings knows."""
    known = read_baseline(path) if (path := _configured(change, settings)) else Counter()

    def new(findings: Iterable[Finding]) -> list[Finding]:
        findings = list(findings)
        old = {
            it for it in _may_wait(change, findings if known else ()) if known[_entry(change, it)]
        }
        return [each for each in findings if each not in old]

    return new
