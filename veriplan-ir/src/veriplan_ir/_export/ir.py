"""A plan as plain data. `ir.schema.json` describes every field."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, groupby
from typing import Any

from veriplan import (
    Claim,
    Finding,
    Location,
    Note,
    Passage,
    Phase,
    Plan,
    Ref,
    Requirement,
    Task,
    UnresolvedError,
    Verifier,
)
from veriplan.logic import show
from veriplan_ir._export.settings import exported_settings
from veriplan_plans.markdown.notes import read_notes
from veriplan_plans.markdown.running_text import sentences
from veriplan_plans.markdown.statements import read_block
from veriplan_plans.sentences.formulas import LOGICS
from veriplan_plans.sentences.reader import read_sentence

Data = dict[str, Any]


def as_ir(verifier: Verifier) -> Data:
    """Describe a change, deciding nothing. Raise `InputError` if part of it cannot be read."""
    plan = verifier.plan
    if plan.change.errors:
        raise plan.change.errors[0]
    layout = Layout(plan)
    return {
        "version": 2,
        "name": plan.name,
        "standing": plan.change.standing,
        "skip_specs": plan.change.skip_specs,
        **exported_settings(plan.change),
        "phases": [_phase(phase, layout) for phase in plan.phases],
        **({"headings": list(_headings(layout))} if layout.headings else {}),
        "tasks": [
            entry
            for phase in plan.phases
            for task in phase.tasks
            for entry in _tasks(task, phase, None, layout)
        ],
        "edges": list({edge["id"]: edge for edge in _edges(plan, layout)}.values()),
        "requirements": [_requirement(each, verifier) for each in plan.requirements],
        "retired": [
            {"capability": each.capability, "title": each.title, "successor": each.successor}
            | _source(each.location)
            for each in plan.retired
        ],
        "findings": list(map(_finding, plan.findings)),
    }


def meaning(claim: Claim) -> Data:
    """Give the fields that follow from a claim's words."""
    return {
        "category": claim.category,
        "reading": claim.reading,
        "tasks": list(claim.tasks),
        "formula": show(claim.formula) if claim.formula else None,
        "seconds": claim.form.seconds if claim.form else None,
    }


def _source(location: Location) -> Data:
    return {"file": location.file, "line": location.line}


def _finding(finding: Finding) -> Data:
    keys = ("code", "severity", "evidence", "message", "fix", "requirement")
    fields = {key: getattr(finding, key) for key in keys}
    return fields | (_source(finding.location) if finding.location else {})


def _phase(phase: Phase, layout: Layout) -> Data:
    return {
        "id": layout.key(phase),
        "title": phase.title,
        **_source(phase.location),
        "concurrent": phase.concurrent,
        "follows": phase.after is None,
        "within": list(phase.within),
    }


def _notes(notes: Iterable[Note]) -> list[Data]:
    return [{"key": it.key, "value": it.value or "true"} for it in notes if not it.targets]


def _headings(layout: Layout) -> Iterator[Data]:
    for location, (key, notes) in layout.headings.items():
        yield {"id": key, **_source(location), "notes": _notes(notes)}


def _tasks(task: Task, phase: Phase, parent: Task | None, layout: Layout) -> Iterator[Data]:
    yield {
        "id": layout.key(task),
        "text": task.text,
        **_source(task.location),
        "phase": layout.key(phase),
        "parent": layout.key(parent) if parent else None,
        "checked": task.checked,
        "parallel": task.parallel,
        **({"headings": layout.headings_of(task)} if task.markers else {}),
        "notes": _notes(task.notes),
        # A bullet that holds only notes has gone into `notes` and `edges`.
        "bullets": [each.text for each in task.bullets if read_notes(each)[0]],
    }
    for subtask in task.subtasks:
        yield from _tasks(subtask, phase, task, layout)


def _edges(plan: Plan, layout: Layout) -> Iterator[Data]:
    def edge(kind: str, ref: Ref, to: str, location: Location, choice: int = 0) -> Data:
        start = f"{ref.first}..{ref.last}" if ref.last else ref.first
        return {
            "id": f"{start} -> {to} ({kind}{f', choice {choice}' if choice else ''})",
            "kind": kind,
            **({"choice": choice} if choice else {}),
            "from": ref.first,
            **({"through": ref.last} if ref.last else {}),
            "to": to,
            **_source(location),
        }

    for first, second in layout.order():
        yield edge("order", Ref(layout.key(first)), layout.key(second), second.location)
    for phase in plan.phases:
        for ref in _spelt_out(phase.after or (), plan):
            yield edge("after", ref, layout.key(phase), phase.location)
    for key, notes in (*layout.headings.values(), *((layout.key(t), t.notes) for t in plan.tasks)):
        choices = count(1)
        for note in notes:
            choice = next(choices) if note.any_of else 0
            for ref in _spelt_out(note.targets, plan):
                yield edge(note.key, ref, key, note.location, choice)


def _spelt_out(refs: tuple[Ref, ...], plan: Plan) -> Iterator[Ref]:
    """Replace a range by its members. A broken one stays, to be reported on reading."""
    resolve = plan.directory.resolve
    for ref in refs:
        try:
            names = tuple(resolve(ref))
            exact = all(tuple(resolve(Ref(name))) == (name,) for name in names)
        except UnresolvedError:
            names, exact = (), False
        yield from map(Ref, names) if exact else [ref]


def _requirement(requirement: Requirement, verifier: Verifier) -> Data:
    name = requirement.id
    claimed = {statement.location for statement in requirement.statements if not statement.implied}
    context: list[Passage] = []
    leads: list[Passage] = []
    for sentence in (each for part in requirement.body for each in sentences(part)):
        if sentence.location not in claimed:
            promises = read_sentence(sentence, verifier.plan.directory)
            (leads if promises else context).append(sentence)
    blocks = []
    for number, block in enumerate(requirement.blocks, 1):
        place = block.source.location
        above = [each for each in leads if each.location < place]
        leads = leads[len(above) :]
        blocks.append(
            {
                "id": f"{name}/block/{number}",
                "language": block.language,
                "lead": above[-1].text if above and block.language in LOGICS else None,
                "text": block.source.text,
                "line": place.line,
            }
        )
    return {
        "id": name,
        "capability": requirement.capability,
        "title": requirement.title,
        **_source(requirement.location),
        "operation": requirement.operation,
        "context": [each.text for each in context],
        "claims": list(_claims(requirement, verifier)),
        "blocks": blocks,
        "scenarios": [
            {
                "id": f"{name}/scenario/{number}",
                "title": scenario.title,
                "line": scenario.location.line,
                "steps": [step.text for step in scenario.steps],
            }
            for number, scenario in enumerate(requirement.scenarios, 1)
        ],
    }


def _claims(requirement: Requirement, verifier: Verifier) -> Iterator[Data]:
    logics = {
        statement.location: block.language
        for block in requirement.blocks
        if block.language in LOGICS
        for statement in read_block(block.source, block.language)
    }
    binding = {statement.location: statement.binding for statement in requirement.statements}
    implied = {statement.location for statement in requirement.statements if statement.implied}
    stated = (each for each in verifier.claims(requirement) if each.location not in implied)
    groups = groupby(stated, key=lambda claim: (claim.location, claim.text))
    for number, ((location, text), claims) in enumerate(groups, 1):
        for part, claim in enumerate(claims, 1):
            yield {
                "id": f"{requirement.id}/claim/{number}.{part}",
                "text": text,
                "line": location.line,
                "part": part,
                "logic": logics.get(location),
                "binding": binding.get(location, claim.binding),
                **meaning(claim),
            }


def unique(names: Iterable[str | None]) -> Iterator[str]:
    """Tell names apart: the second `1.1` is `1.1#2`, and the first with no name is `#1`."""
    seen: Counter[str | None] = Counter()
    for name in names:
        seen[name] += 1
        yield name if name and seen[name] == 1 else f"{name or ''}#{seen[name]}"


def name_in(key: str) -> str:
    """Undo `unique`."""
    name, mark, number = key.rpartition("#")
    return name if mark and number.isdecimal() else key


class Layout:
    def __init__(self, plan: Plan) -> None:
        self._phases = plan.phases
        items: tuple[Phase | Task, ...] = (*plan.phases, *plan.tasks)
        names = (*(phase.name for phase in plan.phases), *(task.id for task in plan.tasks))
        self._keys = dict(zip(map(id, items), unique(names), strict=True))
        self.headings: dict[Location, tuple[str, list[Note]]] = {}
        """The id and the notes of each heading that has any."""
        for markers in {id(task.markers): task.markers for task in plan.tasks}.values():
            for place, notes in groupby(markers, lambda note: note.location):
                self.headings.setdefault(place, (f"heading {len(self.headings) + 1}", list(notes)))

    def headings_of(self, task: Task) -> list[str]:
        return list(dict.fromkeys(self.headings[note.location][0] for note in task.markers))

    def key(self, item: Phase | Task) -> str:
        return self._keys[id(item)]

    def order(self) -> Iterator[tuple[Phase | Task, Phase | Task]]:
        """Yield each pair of which the second waits for the first by its place alone."""
        for above, phase in zip((None, *self._phases), self._phases, strict=False):
            if above and phase.after is None:
                yield above, phase
            if not phase.concurrent:
                yield from _in_turn(phase.tasks)


def _in_turn(tasks: Sequence[Task]) -> Iterator[tuple[Task, Task]]:
    above: list[Task] = []
    rank: list[Task] = []
    for task in tasks:
        if rank and not (task.parallel and rank[-1].parallel):
            above, rank = rank, []
        rank.append(task)
        yield from ((each, task) for each in above)
        yield from _in_turn(task.subtasks)
