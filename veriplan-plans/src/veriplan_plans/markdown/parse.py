"""The parse stage: Markdown to a plan, and a plan around one sentence that is in no file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from veriplan import Change, Directory, Document, Finding, InputError, Phase, Plan, Ref, Unread
from veriplan.wording import PHASE, sort_key
from veriplan_plans.markdown.blocks import outline
from veriplan_plans.markdown.notes import DATA_KEYS
from veriplan_plans.markdown.phases import read_phases, refuse_too_many_tasks
from veriplan_plans.markdown.spec import SpecReader
from veriplan_plans.markdown.unread_tasks import UnreadTasks
from veriplan_plans.sentences.patterns import lazy


def parse(change: Change, note_keys: frozenset[str]) -> Plan:
    outline_of = cache(outline)  # On standard input, one document is both tasks and spec.
    errors = list(change.errors)
    findings: list[Finding] = []
    phases: tuple[Phase, ...] = ()
    try:
        for document in change.task_files:
            refuse_too_many_tasks(document)
        outlines = {each: outline_of(each) for each in change.task_files}
        keys = DATA_KEYS | note_keys
        phases, findings, prose = read_phases({it: outlines[it].blocks for it in outlines}, keys)
        if any(document in outlines for _, document in change.specs):
            prose = [each for each in prose if each.kind == "task" or each.own]
        findings += UnreadTasks(Plan(change, phases), keys).findings(prose)
        for finding in (finding for each in outlines.values() for finding in each.findings):
            findings.append(replace(finding, unread=Unread("task", tasks=())))
    except InputError as error:
        errors.append(error)
    specs = SpecReader(Directory(phases), standing=change.standing)
    for capability, document in change.specs:
        try:
            specs.read(capability, outline_of(document).blocks)
            hidden = outline_of(document).findings if document not in change.task_files else ()
            findings += (replace(each, unread=Unread("claim")) for each in hidden)
        except InputError as error:
            errors.append(error)
    return Plan(
        change=replace(change, errors=tuple(errors)),
        phases=phases,
        requirements=tuple(specs.requirements),
        retired=tuple(specs.retired),
        findings=tuple(dict.fromkeys((*findings, *specs.findings))),
    )


SOURCE = "<sentence>"
_LONGEST_RANGE = 1_000
_NUMBERED = lazy(r"(.*\D|)(\d{1,9})")


def with_sentence(change: Change, sentence: str) -> Change:
    """Add a requirement that says the sentence. It comes last in the plan."""
    body = " ".join(sentence.split())
    spec = Document(SOURCE, f"## ADDED Requirements\n### Requirement: Sentence\n\n{body}\n")
    return replace(change, specs=(*change.specs, (SOURCE, spec)))


def alone(sentence: str) -> Change:
    """Put a sentence in a plan made up of the tasks and phases that it names."""

    def against(tasks: str) -> Change:
        return with_sentence(Change(SOURCE, "", tasks=Document("tasks", tasks)), sentence)

    # `T1` is an id only in a plan that has such a task, so each likely one is offered first.
    likely = re.findall(r"\b(?:t|task )(\d+(?:\.\d+)*[a-z]?)\b", sentence, re.IGNORECASE)
    statements = parse(against(_tasks(set(likely))), frozenset()).requirements[-1].statements
    refs = (ref for statement in statements for ref in statement.mentions)
    return against(_tasks({name for ref in refs for name in _names(ref)}))


def _names(ref: Ref) -> Iterator[str]:
    """List a reference's ends, and what lies between them if they differ only in a last number."""
    yield from (ref.first, ref.last or ref.first)
    first, last = _NUMBERED.fullmatch(ref.first), _NUMBERED.fullmatch(ref.last or "")
    if first and last and first[1] == last[1]:
        between = range(int(first[2]) + 1, int(last[2]))
        if len(between) <= _LONGEST_RANGE:
            yield from (f"{first[1]}{number:0{len(first[2])}}" for number in between)


def _tasks(names: set[str]) -> str:
    """Write a task list in which each name exists, with T2.1 in phase 2."""
    phases: dict[str, list[str]] = {}
    for name in sorted(names, key=sort_key):
        if name.startswith(PHASE):
            phases.setdefault(name.removeprefix(PHASE), [])
        else:
            phases.setdefault(name.partition(".")[0] if "." in name else "0", []).append(name)
    lines = []
    for number, ids in phases.items():
        more = ["- [ ] Work"] * (f"{PHASE}{number}" in names)
        lines += [f"## Phase {number}: Work", *more, *(f"- [ ] T{it} Work" for it in ids)]
    return "\n".join(lines) + "\n"
