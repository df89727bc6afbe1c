"""Splitting the waves whose tasks write one file."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from itertools import count

from veriplan import ChangeReport, Passage
from veriplan.wording import read_id
from veriplan_plans.features.clashes import PARALLEL_CLASH
from veriplan_plans.fix.safe import SafeFix
from veriplan_plans.kiro.checks import planned_clashes
from veriplan_plans.kiro.waves import graph_blocks, wave_of
from veriplan_plans.markdown.blocks import outline
from veriplan_plans.text_edits import TextEdit


def new_waves(report: ChangeReport, asked: Collection[str]) -> Iterator[SafeFix]:
    plan = report.plan
    if PARALLEL_CLASH.code not in asked or not plan.change.tasks or not wave_of(plan):
        return
    groups = [[plan.tasks[at] for at in group] for group in planned_clashes(report.model)]
    graphs = graph_blocks(outline(plan.change.tasks).blocks)
    rivals = [{task.id or "" for task in group} for group in groups]
    if groups and len(graphs) == 1 and (text := _rewritten(graphs[0], rivals)):
        edit = TextEdit(graphs[0].location, graphs[0].locate(len(graphs[0].text)), text)
        yield SafeFix("split the waves whose tasks write one file", groups[0][1].location, (edit,))


def _rewritten(graph: Passage, rivals: list[set[str]]) -> str | None:
    """Write the graph as Kiro does; None if it holds more than that would keep."""
    data = json.loads(graph.text)
    waves = data["waves"]
    plain = all(
        isinstance(it, dict) and set(it) in ({"id", "tasks"}, {"wave", "tasks"}) for it in waves
    )
    if len(data) > 1 or not plain:
        return None
    key = "id" if "id" in waves[0] else "wave"
    names = [name for wave in waves for name in wave["tasks"]]
    if not isinstance(waves[0][key], int) or not all(isinstance(it, str) for it in names):
        return None
    parts = (part for wave in waves for part in _split(wave["tasks"], rivals))
    rows = (
        f'    {{ "{key}": {number}, "tasks": {json.dumps(part, ensure_ascii=False)} }}'
        for number, part in zip(count(waves[0][key]), parts)
    )
    return '{\n  "waves": [\n' + ",\n".join(rows) + "\n  ]\n}"


def _split(wave: list[str], rivals: list[set[str]]) -> list[list[str]]:
    """Put each task in the first part that comes after those of its rivals above it."""
    parts: list[list[str]] = [[]]
    placed: dict[str, int] = {}
    for written in wave:
        name = read_id(written)
        above = (placed[it] for group in rivals if name in group for it in group if it in placed)
        placed[name] = max(above, default=-1) + 1
        parts += [[]] if placed[name] == len(parts) else []
        parts[placed[name]].append(written)
    return parts
