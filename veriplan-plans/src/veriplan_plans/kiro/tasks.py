"""Kiro's task lines: parents and children by number, optional tasks and checkpoints."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from veriplan import Form, Passage, Phase, Ref, Refusal, Requirement, Statement, Task
from veriplan.wording import label
from veriplan_plans.features.tasks import TaskReader, each_task
from veriplan_plans.kiro.marks import is_optional
from veriplan_plans.kiro.waves import Waves
from veriplan_plans.markdown.blocks import Block
from veriplan_plans.markdown.tasks import Prose, checkbox
from veriplan_plans.sentences.patterns import lazy

_ODD_ID = lazy(r"[*_ ]*(?P<id>\d+(?:\.[A-Za-z]\d*)?|[A-Z]\d+(?:\.\d+)*)[.*:]* +")
"""An id that Markdown's reader does not take: `10` with no full stop, `3.V`, `A1.2`."""
_PARALLEL = lazy(r"\(P\) *")
"""cc-sdd, which writes Kiro's files for other agents, has this for `[P]`."""


class KiroTasks(TaskReader):
    _optional: frozenset[str] = frozenset()

    def has_id(self, text: Passage) -> bool:
        return super().has_id(text) or bool(_ODD_ID.match(text.text))

    def is_text(self, prose: Prose) -> bool:
        """The numbers in a table are those of criteria, which look like those of tasks."""
        text = prose.source.text
        return prose.kind == "loose" and text.startswith("|") and not re.search(r"\[.?\]", text)

    def blocks(self, blocks: Sequence[Block]) -> Iterator[Block]:
        r"""Undo a formatter's `[ ]\*`, with a space so that the columns stay."""
        for block in blocks:
            box, text = checkbox(block), block.source.text
            if box and (found := re.compile(r" ?\\\*").match(text, box.end())):
                text = f"{text[: found.end() - 2]} {text[found.end() - 1 :]}"
            yield block._replace(source=replace(block.source, text=text)) if box else block

    def arrange(self, phases: tuple[Phase, ...], blocks: Sequence[Block]) -> tuple[Phase, ...]:
        phases = each_task(phases, _with_id_and_marker)
        phases = tuple(replace(phase, tasks=_nested(phase.tasks)) for phase in phases)
        tasks = [each for phase in phases for top in phase.tasks for each in top.walk()]
        optional = (each for task in tasks if is_optional(task) for each in task.walk())
        self._optional = frozenset(each.id for each in optional if each.id)
        waves = Waves(phases, blocks)
        self.findings += waves.findings
        return waves.phases

    def reviewed(self, requirement: Requirement) -> Requirement:
        return replace(requirement, statements=tuple(map(self._reviewed, requirement.statements)))

    def _reviewed(self, statement: Statement) -> Statement:
        """The model runs every task, so it cannot say what follows if one is left out."""
        owed = [ref for form in statement.forms for ref in _must_run(form)]
        for ref in statement.mentions if statement.formula else owed:
            if name := next((it for it in (ref.first, ref.last) if it in self._optional), None):
                reason = f"{label(name)} is optional, so it may never run"
                refusal = Refusal(reason, "Take the * off its box, or name a required task.")
                return replace(statement, forms=(), formula=None, refusal=refusal)
        return statement


def _must_run(form: Form[Ref]) -> tuple[Ref, ...]:
    if form.kind == "if-run":
        return form.right
    return form.left if form.kind in ("order", "always", "deadline") else ()


def _with_id_and_marker(task: Task) -> Task:
    if not task.id and (found := _ODD_ID.match(task.text)):
        task = replace(task, id=found["id"].lower(), text=task.text[found.end() :])
    if found := _PARALLEL.match(task.text):
        task = replace(task, parallel=True, text=task.text[found.end() :])
    return task


def _nested(tasks: Sequence[Task]) -> tuple[Task, ...]:
    """Put 2.1 under 2 whatever its indent, for Kiro often writes both at the margin."""
    families: list[tuple[Task, list[Task]]] = []
    for task in tasks:
        parent = families[-1][0].id if families else None
        if parent and task.id and task.id.startswith(f"{parent}."):
            families[-1][1].append(task)
        else:
            families.append((task, []))
    return tuple(
        replace(task, subtasks=_nested((*task.subtasks, *more))) for task, more in families
    )
