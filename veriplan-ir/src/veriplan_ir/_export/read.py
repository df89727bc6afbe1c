"""From an IR file to a plan. Requirements are read afresh from their words."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Literal

from veriplan import (
    MAX_NESTING,
    Change,
    Claim,
    CodeBlock,
    Directory,
    Document,
    Finding,
    InputError,
    Location,
    Note,
    Passage,
    Phase,
    Plan,
    Ref,
    Requirement,
    Retired,
    Scenario,
    Statement,
    Task,
    Unread,
)
from veriplan_ir._export.ir import Layout, meaning, name_in, unique
from veriplan_ir._export.records import Record, load
from veriplan_ir._export.settings import settings_files, verifier_for
from veriplan_plans.markdown.notes import FLAGS, MOST_RETRIES, at_odds, failure_note, read_notes
from veriplan_plans.markdown.running_text import sentences
from veriplan_plans.markdown.statements import read_block, with_implied
from veriplan_plans.sentences.formulas import LOGICS
from veriplan_plans.sentences.reader import read_sentence

_UNREAD: dict[str, Literal["claim", "order"]] = {
    "misspelt-note": "order",
    "indented-block": "order",
    "stray-shall": "claim",
    "misspelt-requirement": "claim",
}
"""A stored file may tell of text that its export left out. What rests on that must not pass."""


def read_ir(change: Change, document: Document) -> Plan:
    """Raise `InputError` if the file is no IR, or if its parts disagree."""
    ir = load(document)
    change = replace(
        change,
        name=ir.get("name", change.name),
        others=settings_files(ir),
        skip_specs=ir.get("skip_specs", False),
        standing=ir.get("standing", False),
    )
    plan = Plan(change, _read_phases(ir))
    old = ir["version"] == 1
    if old and _has_failure_notation(plan):
        message = "this file has failure notation, which came with version 2"
        raise ir.fault("version", message, "Write `version: 2`.")
    _confirm_order(ir, plan)
    records = ir.get("requirements", ())
    plan = replace(
        plan,
        requirements=tuple(_read_requirements(records, plan, old=old)),
        retired=tuple(
            Retired(each["capability"], each["title"], each.location, each.get("successor"))
            for each in ir.get("retired", ())
        ),
        findings=tuple(_findings(ir)),
    )
    translator = verifier_for(plan)
    for record, requirement in zip(records, plan.requirements, strict=True):
        _confirm_meanings(record, translator.claims(requirement), old=old)
    return plan


def _has_failure_notation(plan: Plan) -> bool:
    new = (*FLAGS, "retries", "unless")
    notes = (note for task in plan.tasks for note in task.notes)
    marked = any(task.markers for task in plan.tasks)
    return marked or any(note.any_of or note.key in new for note in notes)


def _findings(ir: Record) -> Iterator[Finding]:
    for each in ir.get("findings", ()):
        fields = {key: value for key, value in each.items() if key not in ("file", "line")}
        kind = _UNREAD.get(each["code"]) if fields.get("evidence") != "heuristic" else None
        yield Finding(location=each.location, unread=kind and Unread(kind), **fields)
    if not ir["tasks"] and not ir.get("standing"):
        fix = "List each under `tasks`, with an `id`."
        yield Finding("no-tasks", "blocker", "there are no tasks here", ir.place("tasks"), fix)


def _read_phases(ir: Record) -> tuple[Phase, ...]:
    tasks, phases = _by_id(ir["tasks"]), _by_id(ir.get("phases", []))
    members, headings = _members(tasks, phases), _by_id(ir.get("headings", []))
    if tasks and not phases:
        phases["phase 1"] = Record(ir.place("tasks"))
        phases["phase 1"].update(id="phase 1", concurrent=True)
    edges: defaultdict[str, list[Record]] = defaultdict(list)
    for edge in ir.get("edges", ()):
        if not any(edge["to"] in each for each in (tasks, phases, headings)):
            message = f"`{edge['to']}` is not the id of a task or phase"
            raise edge.fault("to", message, "Correct it, or remove the edge.")
        if edge["kind"] != "order":
            edges[edge["to"]].append(edge)

    marked = _markers(headings, tasks, edges)

    def tasks_in(key: str) -> tuple[Task, ...]:
        return tuple(
            _task(it, edges[it["id"]], tasks_in(it["id"]), marked[it["id"]]) for it in members[key]
        )

    return tuple(_phase(record, edges[key], tasks_in(key)) for key, record in phases.items())


def _by_id(records: list[Record]) -> dict[str, Record]:
    keys = unique(name_in(record["id"]) or None for record in records)
    for record, key in zip(records, keys, strict=True):
        if record["id"] != key:
            message = f"the id `{record['id']}` is taken, or out of turn"
            raise record.fault("id", message, f"Give it a new number, or write `{key}`.")
    return {record["id"]: record for record in records}


def _members(tasks: dict[str, Record], phases: dict[str, Record]) -> dict[str, list[Record]]:
    """Sort tasks under the group or phase that holds them."""
    members: defaultdict[str, list[Record]] = defaultdict(list)
    depths: dict[str, int] = {}
    for key, task in tasks.items():
        phase, parent = task.get("phase"), task.get("parent")
        if phase not in (phases or (None,)):
            message = f"task {key} is in no phase that `phases` lists"
            raise task.fault("phase", message, "Set `phase` to the id of one.")
        if parent is not None and (parent not in depths or tasks[parent].get("phase") != phase):
            message = f"`{parent}` is not a task above this one in its phase"
            raise task.fault("parent", message, "List a group before its subtasks.")
        depths[key] = depths[parent] + 1 if parent else 1
        if depths[key] > MAX_NESTING:
            message = f"this passes the limit of {MAX_NESTING} levels of nesting"
            raise task.fault("parent", message, "Use fewer groups.")
        members[parent or phase or "phase 1"].append(task)
    return members


def _ref(edge: Record) -> Ref:
    return Ref(edge["from"], edge.get("through"))


def _markers(
    headings: dict[str, Record], tasks: dict[str, Record], edges: dict[str, list[Record]]
) -> dict[str, tuple[Note, ...]]:
    """Give each task the notes of the headings that it lists. Equal lists share one tuple."""

    @cache
    def notes_of(keys: tuple[str, ...]) -> tuple[Note, ...]:
        return tuple(
            replace(note, location=headings[key].location)
            for key in keys
            for note in _notes(headings[key], edges[key])
        )

    listed = {key: tuple(task.get("headings", ())) for key, task in tasks.items()}
    for key, task in tasks.items():
        if listed[key] and (task.get("parent") or not headings.keys() >= set(listed[key])):
            fix = "List ids from `headings`, and for a subtask list them on its outermost group."
            raise task.fault("headings", f"task {key} cannot have these headings", fix)
    used = {key for keys in listed.values() for key in keys}
    for key, heading in headings.items():
        if key not in used:
            raise heading.fault("id", f"no task lists {key}", "Add it to their `headings`.")
    return {key: notes_of(keys) for key, keys in listed.items()}


def _notes(record: Record, edges: list[Record]) -> list[Note]:
    notes = list(map(_note, record.get("notes", ())))
    if at_odds(notes):
        raise record.fault("notes", "these notes say both to stop and to continue", "Keep one.")
    choices: defaultdict[int, list[Record]] = defaultdict(list)
    for edge in edges:
        if "choice" not in edge:
            notes.append(Note(edge["kind"], str(_ref(edge)), edge.location, (_ref(edge),)))
        elif edge["kind"] != "needs" or "through" in edge:
            message = "only a `needs` edge from one task can be a choice"
            raise edge.fault("choice", message, "Remove `choice`.")
        else:
            choices[edge["choice"]].append(edge)
    for group in choices.values():
        refs = tuple(map(_ref, group))
        notes.append(Note("needs", " or ".join(map(str, refs)), group[0].location, refs, True))
    return notes


def _note(record: Record) -> Note:
    key, value = record["key"], record["value"]
    if key in FLAGS and value == "true":
        return Note(key, "", record.location)
    if key not in (*FLAGS, "retries"):
        return Note(key, value, record.location)
    if note := failure_note(key, value, record.location):
        return note
    fix = "Write `true`, or remove the note." if key in FLAGS else f"Write 0 to {MOST_RETRIES}."
    raise record.fault("value", f"`{key}` cannot be `{value[:60]}`", fix)


def _task(
    record: Record, edges: list[Record], subtasks: tuple[Task, ...], markers: tuple[Note, ...]
) -> Task:
    bullets = tuple(record.passage("bullets", each) for each in record.get("bullets", ()))
    misplaced = read_notes(record.passage("text"))[1]
    for words, found, _ in map(read_notes, bullets):
        if not words:
            misplaced += found
    if misplaced:
        message = f"{misplaced[0]} would be only text here"
        raise record.fault("text", message, "Move it to `edges`, or to the task's `notes`.")
    return Task(
        id=name_in(record["id"]) or None,
        text=record.get("text", ""),
        location=record.location,
        checked=record.get("checked", False),
        parallel=record.get("parallel", False),
        notes=tuple(_notes(record, edges)),
        subtasks=subtasks,
        bullets=bullets,
        markers=markers,
    )


def _phase(record: Record, edges: list[Record], tasks: tuple[Task, ...]) -> Phase:
    if not tasks:
        raise record.fault("id", f"{record['id']} has no tasks", "Give it one, or remove it.")
    follows = record.get("follows", True)
    for edge in edges:
        if follows or edge["kind"] != "after":
            message = f"{record['id']} cannot take this `{edge['kind']}` edge"
            fix = "A phase takes `after` edges, once it says `follows: false`."
            raise edge.fault("kind", message, fix)
    title = record.get("title", "")
    return Phase(
        id=name_in(record["id"]).removeprefix("phase "),
        title=title,
        heading=title or record["id"],
        location=record.location,
        tasks=tasks,
        concurrent=record.get("concurrent", False),
        after=None if follows else tuple(map(_ref, edges)),
        within=tuple(record.get("within", ())),
    )


def _confirm_order(ir: Record, plan: Plan) -> None:
    """Refuse `order` edges that are not exactly those which the layout implies."""
    layout = Layout(plan)
    given = {(_ref(it), it["to"]): it for it in ir.get("edges", ()) if it["kind"] == "order"}
    implied = set()
    for first, second in layout.order():
        start, end = layout.key(first), layout.key(second)
        if (Ref(start), end) not in given:
            raise InputError(
                f"{end} waits for {start} by its place, but no `order` edge says so",
                f"Add {{kind: order, from: {start!r}, to: {end!r}}}, or free it with a phase's "
                "`concurrent: true` or `follows: false`.",
                second.location,
            )
        implied.add((Ref(start), end))
    for pair, edge in given.items():
        if pair not in implied:
            message = "the layout of phases and tasks does not imply this `order` edge"
            raise edge.fault("kind", message, "Make it `kind: after`.")


def _read_requirements(
    records: Sequence[Record], plan: Plan, *, old: bool
) -> Iterator[Requirement]:
    name, directory = plan.name, plan.directory
    ids = unique(f"{each.get('capability', name)}::{each['title']}" for each in records)
    taken = set()
    for record, key in zip(records, ids, strict=True):
        if key in taken:
            raise record.fault("title", f"the id `{key}` is taken", "Give it a title of its own.")
        if record.get("id", key) != key:
            message = f"by its capability and title, this requirement's id is `{key}`"
            raise record.fault("id", message, "Correct the id, or leave it out.")
        taken.add(key)
        requirement = _requirement(record, key, record.get("capability", name), directory, old=old)
        yield requirement if plan.change.standing else with_implied(requirement, directory)


def _requirement(
    record: Record, key: str, capability: str, directory: Directory, *, old: bool
) -> Requirement:
    claims = [group[0] for group in _by_sentence(record)]
    statements = [_statement(claim, directory) for claim in claims]
    if not statements and (titled := read_sentence(record.passage("title"), directory)):
        statements.append(titled)
    context = [record.passage("context", text) for text in record.get("context", ())]
    found = (read_sentence(each, directory) for part in context for each in sentences(part))
    promises = list(filter(None, found))
    # Version 1 took `MAY NOT` and `has to` for context.
    statements += promises
    if any(not old or re.search("SHALL|MUST|SHOULD|shall", each.text) for each in promises):
        message = "a sentence of `context` makes a promise, which would go unchecked"
        raise record.fault("context", message, "Move it to `claims`.")
    formulas = {(claim.get("logic"), claim["text"]) for claim in claims}
    blocks = record.get("blocks", ())
    for block in blocks:
        _confirm_block(block, formulas, directory)
    body = [claim.passage("text") for claim in claims if not claim.get("logic")]
    body += [block.passage("lead") for block in blocks if block.get("lead")]
    allows = bool(statements) or any(re.search(r"\bMAY\b", each.text) for each in context)
    return Requirement(
        id=key,
        title=record["title"],
        capability=capability,
        location=record.location,
        operation=record.get("operation"),
        statements=tuple(statements),
        body=(*body, *context),
        blocks=(
            *(CodeBlock(it["logic"], _formula(it)) for it in claims if it.get("logic")),
            *(
                CodeBlock(it["language"].lower(), _lines(it))
                for it in blocks
                if it["language"] not in LOGICS
            ),
        ),
        scenarios=tuple(
            Scenario(
                each["title"],
                each.location,
                tuple(each.passage("steps", step) for step in each.get("steps", ())),
            )
            for each in record.get("scenarios", ())
        ),
        optional=allows and not any(each.binding for each in statements),
    )


def _lines(block: Record) -> Passage:
    """Anchor each line of a block, as readers of blocks expect."""
    place, text = block.place("text"), block["text"]
    starts = (0, *(found.end() for found in re.finditer("\n", text)))
    return Passage(text, place.file, tuple((at, place.line, place.column + at) for at in starts))


def _by_sentence(record: Record) -> list[list[Record]]:
    groups: list[list[Record]] = []
    for claim in record.get("claims", ()):
        if (part := claim.get("part", 1)) == 1:
            groups.append([])
        elif not (groups and part == len(groups[-1]) + 1 and _same_words(claim, groups[-1][0])):
            message = "this claim does not continue the sentence of the claim above it"
            raise claim.fault("part", message, "Give all parts the same text, or keep only part 1.")
        groups[-1].append(claim)
    return groups


def _same_words(one: Record, other: Record) -> bool:
    return all(one.get(key) == other.get(key) for key in ("text", "logic", "binding"))


def _formula(claim: Record) -> Passage:
    """A bare fence stands for an empty block."""
    return claim.passage("text", "" if claim["text"] == f"```{claim['logic']}" else None)


def _statement(claim: Record, directory: Directory) -> Statement:
    source, logic = claim.passage("text"), claim.get("logic")
    if logic:
        first, *more = read_block(_formula(claim), logic)
        if more:
            raise claim.fault("text", "this holds several formulas", "Give each its own claim.")
        return replace(first, binding=claim.get("binding", True))
    parts = list(sentences(source))
    if len(parts) > 1 and sum(bool(read_sentence(each, directory)) for each in parts) > 1:
        raise claim.fault("text", "this holds several sentences", "Give each its own claim.")
    if not (statement := read_sentence(source, directory)):
        fix = "Say SHALL, MUST or SHOULD; or set `logic`, if it is a formula."
        raise claim.fault("text", "this sentence promises nothing", fix)
    if claim.get("binding", statement.binding) != statement.binding:
        message = "`binding` does not follow from this claim's words"
        raise claim.fault("binding", message, "Leave it out. SHALL binds, and SHOULD does not.")
    return statement


def _confirm_block(
    block: Record, formulas: set[tuple[str | None, str]], directory: Directory
) -> None:
    logic = block["language"]
    if logic.lower() in LOGICS:
        for line in read_block(block.passage("text"), logic.lower()):
            if (logic, line.text) not in formulas:
                fix = f"Add it to `claims` with `logic: {logic.lower()}`, or remove the block."
                raise block.fault("text", f"`{line.text[:60]}` is in no claim", fix)
    if lead := block.get("lead"):
        read = read_sentence(block.passage("lead", lead.rstrip(":")), directory)
        if logic not in LOGICS or (read and (read.forms or (read.refusal and read.refusal.slip))):
            message = "this block cannot stand for its `lead`"
            raise block.fault("lead", message, "Move the sentence to `claims`.")


def _confirm_meanings(record: Record, claims: Sequence[Claim], *, old: bool) -> None:
    """Refuse a formula, or anything else beside a claim's words, that they do not bear out.

    Some sentences were read otherwise when version 1 was written. There the words decide alone.
    """
    by_place: dict[Location, list[Claim]] = {}
    for claim in claims:
        by_place.setdefault(claim.location, []).append(claim)
    for group in _by_sentence(record):
        made = by_place.get(group[0].place("text"), [])
        readings = [each["reading"] for each in group if "reading" in each]
        if old and readings and readings != [claim.reading for claim in made]:
            continue
        if len(group) > len(made):
            message = "this sentence does not make so many claims"
            raise group[-1].fault("part", message, "Remove this part.")
        for given, claim in zip(group, made, strict=False):
            for key, value in meaning(claim).items():
                if given.get(key, value) != value:
                    message = f"`{key}` does not follow from this claim's words, which give {value}"
                    fix = "The words decide: edit `text`, and leave out what follows from it."
                    raise given.fault(key, message, fix)
