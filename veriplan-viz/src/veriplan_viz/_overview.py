"""What every report of several changes must decide: their order, and their names."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path

from veriplan import ChangeReport, Report
from veriplan.wording import counted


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
