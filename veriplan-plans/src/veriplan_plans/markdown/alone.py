"""Checking one sentence that is in no file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from veriplan import Change, Document, Ref
from veriplan.wording import PHASE, sort_key
from veriplan_plans.markdown.parse import parse
from veriplan_plans.sentences.patterns import lazy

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
        lines += [f"## Phase {number}: Work", "- [ ] Work", *(f"- [ ] T{it} Work" for it in ids)]
    return "\n".join(lines) + "\n"
