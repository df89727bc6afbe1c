"""Numbering the tasks that have no id."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count

from veriplan._data.names import PHASE, Ref, sort_key
from veriplan._data.plan import Plan
from veriplan._data.tasks import Phase, Task
from veriplan._data.text_edits import Mend, TextEdit


def number_tasks(plan: Plan) -> Iterator[Mend]:
    """Give each a number that nothing mentions, so that no sentence gains a meaning by accident."""
    if all(task.id for task in plan.tasks) or not plan.change.tasks:
        return
    lines = {each.path: each.text.split("\n") for each in plan.change.task_files}
    numberer = _Numberer(plan)
    for phase in plan.phases:
        previous = None
        for task in phase.tasks:
            if not task.id and task.source and (written := numberer.next(phase, previous, task)):
                spot = task.location
                before = lines[spot.file][spot.line - 1][: spot.column - 1]
                gap = "" if before.endswith((" ", "\t")) else " "
                edit = TextEdit(spot, spot, gap + written + " " * bool(task.source.text))
                previous = written.removeprefix("T")
                yield Mend(f"number the task {written}", spot, (edit,))
            previous = task.id or previous


class _Numberer:
    def __init__(self, plan: Plan) -> None:
        ids = [task.id for task in plan.tasks if task.id]
        refs: list[Ref] = [
            ref for task in plan.tasks for note in task.notes for ref in note.targets
        ]
        for requirement in plan.requirements:
            refs += (ref for statement in requirement.statements for ref in statement.mentions)
        self._ranges = {
            (sort_key(ref.first), sort_key(ref.last))
            for ref in refs
            if ref.last and not ref.first.startswith(PHASE)
        }
        text = "\n".join(document.text for document in plan.change.documents)
        self._taken = {*ids, *(ref.first for ref in refs), *(ref.last for ref in refs if ref.last)}
        self._taken.update(re.findall(r"(?i)\b(?:t|task )(\d+(?:\.\d+)*)", text))
        self._digits = len(ids[0]) if ids and all(each.isdigit() for each in ids) else 0
        numbers = {phase.id for phase in plan.phases}
        self._spare = (str(each) for each in count(1) if str(each) not in numbers)
        self._prefixes: dict[str, str] = {}

    def next(self, phase: Phase, previous: str | None, task: Task) -> str | None:
        """Find the first free number after the task above; None if it would fall inside a range."""
        prefix = "" if self._digits else f"{self._prefix(phase)}."
        stems = {(each.id or "").rpartition(".")[0] for each in task.subtasks}
        above = re.fullmatch(rf"{re.escape(prefix)}(\d{{1,9}})\D?.*", previous or "")
        numbers = count(int(above[1]) + 1 if above else 1)
        names = (f"{prefix}{number:0{self._digits or 1}}" for number in numbers)
        wanted = [
            stem for stem in stems if len(stems) == 1 and "." in stem and stem not in self._taken
        ]
        name = wanted[0] if wanted else next(each for each in names if each not in self._taken)
        if any(first <= sort_key(name) <= last for first, last in self._ranges):
            return None
        self._taken.add(name)
        return f"T{name}" if self._digits else name

    def _prefix(self, phase: Phase) -> str:
        """OpenSpec wants a task's first number to be that of the outermost numbered heading."""
        number = (*phase.within, phase.id)[0]
        if not number.isdigit() and number not in self._prefixes:
            self._prefixes[number] = next(self._spare)
        return self._prefixes.get(number, number)
