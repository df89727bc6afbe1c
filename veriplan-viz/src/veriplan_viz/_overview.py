"""What every report of several changes must decide: their order, and their names."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from veriplan import ChangeReport, Report
from veriplan.wording import counted, project_names


def worst_first(changes: Iterable[ChangeReport]) -> list[ChangeReport]:
    return sorted(changes, key=lambda each: (not each.violated, -each.exit_code))


def baseline_note(report: Report) -> str:
    """Say how much a baseline hides, if there is one."""
    counts = [each.baselined for each in report.changes if each.baselined is not None]
    return f"baseline: {counted(sum(counts), 'known finding')} set aside" if counts else ""


class Names:
    """Tells changes apart, though a monorepo may have one name in several projects."""

    def __init__(self, changes: Sequence[ChangeReport]) -> None:
        self._projects = project_names(each.plan.change.root for each in changes)

    def project(self, change: ChangeReport) -> str | None:
        """Name a change's project, if the report has several."""
        return self._projects.get(change.plan.change.root)

    def of(self, change: ChangeReport) -> str:
        name = "standing specs" if change.plan.change.standing else change.name
        project = self.project(change)
        return f"{project}: {name}" if project else name
