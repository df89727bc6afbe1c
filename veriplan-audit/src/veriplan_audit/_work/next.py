"""`veriplan next`: listing the tasks that may start."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from veriplan import Plan, printable
from veriplan.cli import write_output
from veriplan.wording import label
from veriplan_audit._change import one_change, project_name
from veriplan_audit._contract import Contract, read_contract
from veriplan_audit._log import Log, audit_key
from veriplan_audit._progress import Progress

SCHEMA_VERSION = 1
_LISTS = {"pending": "ready", "failed": "retry", "active": "active"}
_TITLES = {
    "retry": "Failed, and may be tried again",
    "active": "Started, with no result yet",
    "ready": "May start now",
}


def run(args: Namespace) -> int:
    target, verifier = one_change(args)
    plan = verifier.plan
    contract = read_contract(plan)
    records = Log(target, audit_key(target.root)).trusted().records or None
    progress = Progress(verifier.model, contract, records)
    answer = {
        "schema_version": SCHEMA_VERSION,
        "plan_name": plan.change.name,
        "project": project_name(args, target),
        "source": "log" if records else "ticks",
        **_sort_tasks(plan, contract, progress),
    }
    lines = (
        [json.dumps(answer)] if args.format == "json" else map(printable, _next_lines(plan, answer))
    )
    write_output("\n".join(lines) + "\n", None)
    return 0


def _sort_tasks(plan: Plan, contract: Contract, progress: Progress) -> dict[str, Any]:
    lists: dict[str, list[dict[str, object]]] = {name: [] for name in _LISTS.values()}
    left = [at for at in range(len(plan.tasks)) if not progress.is_finished(at)]
    for at in left:
        task, duty, status = plan.tasks[at], contract.duties[at], progress.statuses[at]
        if status == "active" or progress.has_turn(at):
            lists[_LISTS.get(status, "ready")].append(
                {
                    "id": task.id,
                    "text": task.text,
                    "file": task.location.file,
                    "line": task.location.line,
                    "group": bool(task.subtasks),
                    "checks": [check.command for check in duty.checks],
                    "manual": duty.manual,
                    "exists": duty.exists,
                    "failures": progress.history.failures[at],
                    "needs_force": progress.needs_force(at),
                    "tries_left": progress.tries_left(at) if plan.directory.tries(at) else None,
                    "out_of_order": status == "failed" and bool(progress.overtakers(at)),
                }
            )
    skipped = [task.id for at, task in enumerate(plan.tasks) if progress.is_skipped(at)]
    return {**lists, "skipped": skipped, "finished": not left}


def _next_lines(plan: Plan, answer: dict[str, Any]) -> Iterator[str]:
    if answer["project"]:
        yield f"Project: {answer['project']}"
    yield f"Plan: {answer['plan_name']}, going by the {answer['source']}"
    for name, title in _TITLES.items():
        if answer[name]:
            yield f"{title}:"
        for entry in answer[name]:
            yield f"  {_entry_line(entry)}"
    if not plan.tasks:
        yield "It has no tasks."
    elif answer["finished"]:
        yield "No task is left. `veriplan audit` proves the work."
    elif not any(answer[name] for name in _TITLES):
        yield "No task may start."


def _entry_line(entry: dict[str, Any]) -> str:
    name = label(entry["id"]) if entry["id"] else f"line {entry['line']}"
    text = " ".join([name, *entry["text"].split()])
    remarks = "; ".join(_remarks(entry))
    return f"{text} ({remarks})" if remarks else text


def _remarks(entry: dict[str, Any]) -> Iterator[str]:
    if not entry["id"]:
        yield "give it an id, to run it"
    if entry["group"]:
        yield "a group whose members are done"
    if entry["manual"]:
        yield "manual"
    if failures := entry["failures"]:
        yield "failed once" if failures == 1 else f"failed {failures} times"
    if failures and (left := entry["tries_left"]):
        yield "1 try left" if left == 1 else f"{left} tries left"
    if entry["needs_force"]:
        yield "needs --force"
    if entry["out_of_order"]:
        yield "a later task has started, so a retry is out of order"
