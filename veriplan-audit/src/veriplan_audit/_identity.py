"""Telling which task is which after the plan was edited, as an id may pass to another task."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from veriplan import Plan, Task
from veriplan_audit._contract import Contract, Duty
from veriplan_audit._log import Record


def _text(task: Task) -> str:
    return " ".join(task.text.split())


def record_fields(plan: Plan, task: Task) -> dict[str, str | None]:
    """Name a task for the log: by its id, and by its text if no other task has that."""
    is_unique = sum(_text(each) == _text(task) for each in plan.tasks) == 1
    return {"task": task.id, "text": _text(task) if is_unique else None}


def placed(plan: Plan, records: Sequence[Record]) -> Iterator[tuple[int, Record]]:
    """Pair each record of work with the position of its task, if the plan still has that.

    A record follows its text to a new id. If the text is gone, the task with its id is taken to
    be reworded, unless the log knew that task under another id at the time.
    """
    texts = [_text(task) for task in plan.tasks]
    counts = Counter(texts)
    by_text = {text: at for at, text in enumerate(texts) if counts[text] == 1}
    by_id = {task.id: at for at, task in enumerate(plan.tasks) if task.id}
    work = [record for record in records if record["kind"] in ("start", "try")]
    first_ids = {record.get("text"): record["task"] for record in reversed(work)}
    for record in work:
        name, text = record["task"], record.get("text")
        if text in by_text:
            yield by_text[text], record
        elif (at := by_id.get(name)) is not None:
            if text in (None, texts[at]) or first_ids.get(texts[at], name) == name:
                yield at, record


def same_task(old: Contract, position: int, new: Contract) -> Task | None:
    """Find a task in a later contract. None if it is gone, or has other checks now."""
    duty = old.duties[position]
    before, after = _alike(old, duty), _alike(new, duty)
    twins, successors = (
        [task for task in tasks if _text(task) == _text(duty.task)] for tasks in (before, after)
    )
    if len(twins) == len(successors):
        return successors[twins.index(duty.task)]
    if successors or len(before) != len(after):
        return None
    known = {_text(each.task) for each in old.duties.values()}
    reworded = (task for task in after if task.id == duty.task.id and _text(task) not in known)
    return next(reworded, None)


def _alike(contract: Contract, duty: Duty) -> list[Task]:
    """List the tasks that ask for just the same proof."""

    def proof(each: Duty) -> object:
        return each.checks, each.exists, each.manual, bool(each.task.subtasks)

    return [each.task for each in contract.duties.values() if proof(each) == proof(duty)]
