"""Taking `[P]` off the tasks that must not run with their group."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from veriplan import ChangeReport, Task
from veriplan.wording import listing, narrow
from veriplan_plans.features.clashes import PARALLEL_CLASH, PARALLEL_DEPENDENCY, clashing, dependent
from veriplan_plans.fix.safe import SafeFix
from veriplan_plans.sentences.opaque import hide_code
from veriplan_plans.text_edits import TextEdit

_MARKER = re.compile(r"(?<=\s)(\*\*|)(?:\[[Pp]\]|\(P\))\1 |\[[Pp]\] ?")


def unmarkings(report: ChangeReport, asked: Collection[str]) -> Iterator[SafeFix]:
    """A finished plan is a record, so it is edited only when asked."""
    for task, other in dependent(report.plan):
        if not other.checked or PARALLEL_DEPENDENCY.code in asked:
            yield from _unmarking([task], task)
    for group in clashing(report.model) if PARALLEL_CLASH.code in asked else ():
        later = [report.plan.tasks[at] for at in group[1:]]
        yield from _unmarking(later, later[0])


def _unmarking(tasks: list[Task], place: Task) -> Iterator[SafeFix]:
    edits = [
        TextEdit(task.source.locate(found.start()), task.source.locate(found.end()), "")
        for task in tasks
        if task.parallel and task.source
        if (found := _MARKER.search(hide_code(narrow(task.source.text))))
    ]
    if len(edits) == len(tasks):
        title = f"take [P] off {listing([task.label for task in tasks])}"
        yield SafeFix(title, place.location, tuple(edits))
