"""What every report of several changes must decide: their order, their names, and what to fold."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import get_args

from veriplan import USUAL_IN_PLAIN_PLANS, ChangeReport, Finding, Report, Severity
from veriplan.wording import counted

_SEVERITIES: tuple[Severity, ...] = get_args(Severity)


def worst_first(changes: Iterable[ChangeReport]) -> list[ChangeReport]:
    return sorted(changes, key=lambda each: (not each.violated, -each.exit_code))


def baseline_note(report: Report) -> str:
    """Say how much a baseline hides, if there is one."""
    counts = [each.baselined for each in report.changes if each.baselined is not None]
    return f"baseline: {counted(sum(counts), 'known finding')} set aside" if counts else ""


class Names:
    """Tells changes apart, though a monorepo may have one name in several projects."""

    def __init__(self, changes: Sequence[ChangeReport]) -> None:
        roots = {root for each in changes if (root := each.plan.change.root)}
        self._projects = _distinct_ends(roots) if len(roots) > 1 else {}

    def project(self, change: ChangeReport) -> str | None:
        """Name a change's project, if the report has several."""
        root = change.plan.change.root
        return self._projects.get(root) if root else None

    def of(self, change: ChangeReport) -> str:
        name = "standing specs" if change.plan.change.standing else change.name
        project = self.project(change)
        return f"{project}: {name}" if project else name


def _distinct_ends(folders: set[Path]) -> dict[Path, str]:
    """Write each folder from the nearest one that holds them all."""
    columns = zip(*(each.parts for each in folders), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, columns)))
    return {each: "/".join(each.parts[shared:]) or each.name for each in folders}


def unfolded(change: ChangeReport) -> list[Finding]:
    """Leave out what is usual in a plain plan or a standing spec, unless it is rated worse."""
    covered = [each.severity for each in change.findings if each.code == "plain-plan"]
    if change.plan.change.standing:
        covered.append("info")
    if not covered:
        return list(change.findings)
    no_worse = _SEVERITIES[min(map(_SEVERITIES.index, covered)) :]
    return [
        each
        for each in change.findings
        if not (each.code in USUAL_IN_PLAIN_PLANS and each.severity in no_worse)
    ]
