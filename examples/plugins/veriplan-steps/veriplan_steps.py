"""A plan format of one file, `plans/NAME.steps`.

    step 1 Back up the database
    step 2 Migrate the schema
    rule Backup first: T1 SHALL complete BEFORE T2 starts.

Steps run in the order in which they are written. Lines that start with `#` are comments.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from veriplan import (
    Change,
    InputError,
    Layout,
    Location,
    Passage,
    Phase,
    Plan,
    Requirement,
    Statement,
    Task,
    hookimpl,
)

STEP = re.compile(r"step (\d+) +(.+)")
RULE = re.compile(r"rule ([^:]+): *(.+)")


@hookimpl
def veriplan_layouts() -> Iterator[Layout]:
    yield Layout("steps", "plans/*.steps", profile="lax")


@hookimpl
def veriplan_parse(change: Change) -> Plan | None:
    if change.layout != "steps" or not change.file:
        return None
    path = change.file.path
    tasks: list[Task] = []
    requirements: list[Requirement] = []
    for number, line in enumerate(change.file.text.split("\n"), 1):
        place = Location(path, number)
        if found := STEP.fullmatch(line):
            tasks.append(Task(id=found[1], text=found[2], location=place))
        elif found := RULE.fullmatch(line):
            sentence = Passage(found[2], path, ((0, number, found.start(2) + 1),))
            requirements.append(_requirement(change.name, found[1], place, sentence))
        elif line.strip() and not line.startswith("#"):
            fix = "Write `step 1 Text`, or `rule Title: Sentence`."
            raise InputError("this line is neither a step nor a rule", fix, place)
    phase = Phase(
        id="1", title="Steps", heading="Steps", location=Location(path), tasks=tuple(tasks)
    )
    return Plan(change, (phase,), tuple(requirements))


def _requirement(plan: str, title: str, place: Location, sentence: Passage) -> Requirement:
    return Requirement(
        id=f"{plan}::{title}",
        capability=plan,
        title=title,
        location=place,
        body=(sentence,),
        statements=(Statement(sentence.text, sentence.location),),
    )
