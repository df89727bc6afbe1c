"""A plan, or part of one, task by task."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from veriplan.wording import counted
from veriplan_viz._diagram.order import arrows, nearest
from veriplan_viz._diagram.picture import TICK, Box, Edge, Node, Shape, short
from veriplan_viz._diagram.subject import Subject, phase_title


def task_ids(subject: Subject, shown: Sequence[int]) -> dict[int, str]:
    """Name nodes after their tasks, so that a saved diagram changes little when a plan does."""
    ids: dict[str, int] = {}
    for at in shown:
        task = subject.plan.tasks[at]
        name = "".join(c if c.isascii() and c.isalnum() else "_" for c in task.id or "")
        name = f"{subject.prefix}t{name}" if name else ""
        ids[name if name and name not in ids else f"{subject.prefix}n{at}"] = at
    return {at: name for name, at in ids.items()}


def draw_tasks(
    subject: Subject, ids: Mapping[int, str], focus: int | None = None
) -> Iterator[Box | Node | Edge]:
    phases = groupby(ids, key=lambda at: id(subject.plan.directory.phase(at)))
    for number, (_, group) in enumerate(phases, 1):
        tasks = list(group)
        nodes = tuple(_node(subject, at, ids[at], focused=at == focus) for at in tasks)
        title = phase_title(subject.plan.directory.phase(tasks[0]))
        yield Box(f"{subject.prefix}phase{number}", title, nodes)
    bits = {at: 1 << place for place, at in enumerate(ids)}
    precedes = subject.model.precedes
    waits = nearest([sum(bits[each] for each in ids if precedes(each, at)) for at in ids])
    for place, at in enumerate(ids):
        for trigger in subject.noted(at, "on-failure"):
            if trigger in ids:
                waits[place] &= ~bits[trigger]
                yield Edge(ids[trigger], ids[at], "failure", "on failure")
    yield from arrows(list(ids.values()), waits)
    for source, target in dict.fromkeys(_cycles(subject)):
        if source in ids and target in ids:
            yield Edge(ids[source], ids[target], "cycle", "↻ cycle")


def _node(subject: Subject, at: int, name: str, *, focused: bool) -> Node:
    task = subject.plan.tasks[at]
    words = (TICK if task.checked else "", task.label if task.id else "", short(task.text))
    lines = [" ".join(filter(None, words)) or task.label]
    lines += (short(str(note)) for note in task.notes if note.key == "needs")
    shape: Shape = "ticked" if task.checked else "task"
    if task.subtasks:
        shape = "group"
        lines.append(f"(ends with its {counted(len(task.subtasks), 'subtask')})")
    return Node(name, tuple(lines), shape, focused)


def _cycles(subject: Subject) -> Iterator[tuple[int, int]]:
    """Find two tasks for each wait that the model cut, on the cycle where possible."""
    size, precedes = len(subject.plan.tasks), subject.model.precedes
    for waiter, awaited in subject.model.cyclic_waits:
        sources = [awaited] if awaited < size else subject.before(awaited)
        targets = [waiter] if waiter < size else subject.after(waiter)
        if sources and targets:
            after = (at for at in sources if at == waiter or precedes(waiter, at))
            source = next(after, sources[0])
            before = (at for at in targets if at == source or precedes(at, source))
            yield source, next(before, targets[0])
