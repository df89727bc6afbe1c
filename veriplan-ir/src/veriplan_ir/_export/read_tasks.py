"""From the IR's phases, tasks and edges to the core's."""

from __future__ import annotations

from collections import defaultdict

from veriplan import MAX_NESTING, InputError, Note, Phase, Plan, Ref, Task
from veriplan_ir._export.layout import Layout, name_in, unique
from veriplan_ir._export.records import Record
from veriplan_plans.markdown.notes import read_notes


def read_phases(ir: Record) -> tuple[Phase, ...]:
    tasks, phases = _by_id(ir["tasks"]), _by_id(ir.get("phases", []))
    members = _members(tasks, phases)
    if tasks and not phases:
        phases["phase 1"] = Record(ir.place("tasks"))
        phases["phase 1"].update(id="phase 1", concurrent=True)
    edges: defaultdict[str, list[Record]] = defaultdict(list)
    for edge in ir.get("edges", ()):
        if edge["to"] not in tasks and edge["to"] not in phases:
            message = f"`{edge['to']}` is not the id of a task or phase"
            raise edge.fault("to", message, "Correct it, or remove the edge.")
        if edge["kind"] != "order":
            edges[edge["to"]].append(edge)

    def tasks_in(key: str) -> tuple[Task, ...]:
        return tuple(_task(it, edges[it["id"]], tasks_in(it["id"])) for it in members[key])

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


def _task(record: Record, edges: list[Record], subtasks: tuple[Task, ...]) -> Task:
    bullets = tuple(record.passage("bullets", each) for each in record.get("bullets", ()))
    misplaced = read_notes(record.passage("text"))[1]
    for words, found, _ in map(read_notes, bullets):
        if not words:
            misplaced += found
    if misplaced:
        message = f"{misplaced[0]} would be only text here"
        raise record.fault("text", message, "Move it to `edges`, or to the task's `notes`.")
    notes = [Note(it["key"], it["value"], it.location) for it in record.get("notes", ())]
    notes += [Note(it["kind"], str(_ref(it)), it.location, (_ref(it),)) for it in edges]
    return Task(
        id=name_in(record["id"]) or None,
        text=record.get("text", ""),
        location=record.location,
        checked=record.get("checked", False),
        parallel=record.get("parallel", False),
        notes=tuple(notes),
        subtasks=subtasks,
        bullets=bullets,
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


def confirm_order(ir: Record, plan: Plan) -> None:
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
