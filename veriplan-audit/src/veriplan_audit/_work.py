"""Working through a plan: `veriplan next` lists what may start, and `veriplan run` tries a task."""

from __future__ import annotations

import hashlib
import json
import os
import re
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from veriplan import ChangedError, InputError, Plan, Target, Task, Verifier, edit_files, printable
from veriplan.cli import chosen_targets, write_output
from veriplan.store import write_private
from veriplan.wording import label, listing, read_id
from veriplan_audit._change import one_change, opened, project_name
from veriplan_audit._contract import Contract, Duty, plain_path, read_contract
from veriplan_audit._log import Log, Reading, audit_key, digest
from veriplan_audit._process import Result, run_check
from veriplan_audit._progress import Progress, record_fields, same_task
from veriplan_audit._seal.state import RESTORE_SEAL, last_recorded, verify_seal
from veriplan_audit._workspace import git_commit, hashes, tracked_files
from veriplan_plans.fix.editor import Editor
from veriplan_plans.text_edits import original_bytes, rewritten

SCHEMA_VERSION = 1
_LISTS = {"pending": "ready", "failed": "retry", "active": "active"}
_TITLES = {
    "retry": "Failed, and may be tried again",
    "active": "Started, with no result yet",
    "ready": "May start now",
}
_SHOWN_LINES = 20
_TICK_TRIES = 3
_ID = re.compile(r"[0-9][0-9.]*[a-z]?")


def show_next(args: Namespace) -> int:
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


def run_task(args: Namespace) -> int:
    _refuse_several_tasks(args)
    target, verifier = one_change(args)
    if project := project_name(args, target):
        _say(f"Project: {project}")
    plan = verifier.plan
    position = _find(plan, args.task)
    contract = read_contract(plan)
    duty = contract.duties[position]
    find_again = partial(_find_again, args, target, plan, contract, position)
    key = audit_key(target.root)
    log = Log(target, key)
    with log.locked():
        reading = log.trusted()
        sealed = _is_sealed(target, verifier, key, reading)
        if error := duty.missing_check:
            raise error
        progress = Progress(verifier.model, contract, reading.records)
        for objection in _objections(plan, progress, position):
            if duty.rests_on_members or not args.force:
                raise objection
            _say(f"Forced: {objection.message}.")
        if duty.rests_on_members:
            box = _tick(target, find_again, passed=True)
            _say(f"✓ {duty.task.label}: its members are done{box}.")
            return 0
        start = log.append("start", forced=args.force, **record_fields(plan, duty.task))
    if not sealed:
        _say("There is no seal, so nothing pins these checks. `veriplan seal` makes one.")
    if reading.torn:
        _say("The log's last line was torn by a kill, and is dropped. No finished record is lost.")
    for caution in _cautions(plan, progress, position):
        _say(f"Note: {caution}")
    evidence = _gather_evidence(duty, target)
    passed = bool(evidence["passed"])
    with log.locked():
        now, task = find_again()
        if task or not passed:  # A pass of other checks is no evidence, but a failure stands.
            names = record_fields(now, task) if task else record_fields(plan, duty.task)
            log.append("try", started=start["time"], forced=args.force, **names, **evidence)
        if not task:
            message = f"{duty.task.label} was changed or removed while its checks ran"
            raise InputError(message, "No box was changed. Run the task again.", duty.task.location)
        box = _tick(target, find_again, passed=passed)
    if task.id != duty.task.id:
        _say(f"Note: {duty.task.label} became {task.label} while its checks ran.")
    failures = 0 if passed else progress.history.failures[position] + 1
    _say(_outcome(duty, failures, box, last=progress.needs_force(position, 1)))
    return 0 if passed else 1


def _outcome(duty: Duty, failures: int, box: str, *, last: bool) -> str:
    if failures:
        limit = " Another try needs --force." if last else ""
        return f"✗ {duty.task.label} failed (try {failures}){box}.{limit}"
    outcome = "is recorded as manual, and unverified" if duty.manual else "passed"
    return f"✓ {duty.task.label} {outcome}{box}."


def _say(line: str) -> None:
    print(printable(line), flush=True)


def _refuse_several_tasks(args: Namespace) -> None:
    words = re.split("[,，、]", args.task)
    try:
        chosen_targets(args)
    except InputError:  # Only now, for a change may have a number as its name.
        words += args.targets
    ids = [name for word in words if _ID.fullmatch(name := _typed_id(word))]
    if len(ids) > 1:
        fix = f"Run `veriplan run {ids[0]}`, then `veriplan run {ids[1]}`."
        raise InputError("`veriplan run` runs one task at a time", fix)


def _typed_id(written: str) -> str:
    return read_id(written.lower().strip(" .:").removeprefix("task")).rstrip(".:")


def _find(plan: Plan, written: str) -> int:
    name = _typed_id(written)
    if not name[:1].isdigit():
        raise InputError(f"`{written}` is not a task's id", "Write `veriplan run 1.2 [TARGET]`.")
    plan.directory.require(name)
    return plan.directory.positions(name)[0]


def _is_sealed(target: Target, verifier: Verifier, key: bytes | None, reading: Reading) -> bool:
    """Raise `InputError` if the seal is broken or weakened, which `--force` does not override."""
    seal = verify_seal(target, verifier, key, reading)
    if not (seal.exists or last_recorded(reading)):
        return False
    if seal.broken:
        raise InputError(f"the seal is broken: {'; '.join(seal.broken)}", RESTORE_SEAL)
    if seal.weakened:
        fix = "Undo that, or record it with `veriplan seal --amend --reason TEXT`."
        raise InputError(f"the sealed contract was weakened: {'; '.join(seal.weakened)}", fix)
    return True


def _gather_evidence(duty: Duty, target: Target) -> dict[str, object]:
    """Run all the checks, on a workspace that is hashed first, and then look for the outputs."""
    root = target.code_root
    commit, workspace = git_commit(root), digest(hashes(root, tracked_files(root)))
    results = []
    for check in duty.checks:
        results.append(run_check(check, root))
        _show(results[-1])
    outputs = {path: os.path.exists(root / plain_path(path)) for path in duty.exists}
    for path, found in outputs.items():
        _say(f"  ✓ {path} exists" if found else f"  ✗ {path} does not exist")
    for reason in duty.manual:
        _say(f"  ~ manual: {reason}")
    return {
        "passed": all(result.passed for result in results) and all(outputs.values()),
        "checks": [{**each.shareable, "output_hash": _keep(each.output, root)} for each in results],
        "exists": outputs,
        "manual": duty.manual,
        "commit": commit,
        "workspace": workspace,
    }


def _keep(output: str, root: Path) -> str | None:
    """Store a check's output where git ignores it, and give the hash that names its file.

    A random first line keeps anyone from finding a short secret by trying it on the hash.
    """
    if not output:
        return None
    data = f"{os.urandom(16).hex()}\n{output}".encode()
    name = hashlib.sha256(data).hexdigest()
    try:
        write_private(root, f"output/{name}.txt", data)
    except InputError as error:  # The try counts all the same.
        _say(f"Note: the output was not kept: {error.message}.")
    return name


def _show(result: Result) -> None:
    if result.passed:
        _say(f"  ✓ {result.command} ({result.seconds:.1f} s)")
        return
    _say(f"  ✗ {result.command}: {result.problem}")
    for line in result.output.splitlines()[-_SHOWN_LINES:]:
        _say(f"    | {line}")


def _find_again(
    args: Namespace, target: Target, plan: Plan, contract: Contract, position: int
) -> tuple[Plan, Task | None]:
    """Give the plan as it is now, and the task in it: others may edit it while a check runs."""
    if target.read().task_files == plan.change.task_files:
        return plan, plan.tasks[position]
    now = opened(target.root, args.plugins).verifier(target)
    if now.unread(*args.rests_on):  # The text that was added may be a check of this task.
        return now.plan, None
    return now.plan, same_task(contract, position, read_contract(now.plan))


def _tick(target: Target, find: Callable[[], tuple[Plan, Task | None]], *, passed: bool) -> str:
    """Set the box, and word what changed. An editor takes no lock, so it may save meanwhile."""

    def attempt() -> str:
        plan, task = find()
        if task and _set_tick(target.root, plan, task, ticked=passed):
            return "; ticked" if passed else "; unticked"
        return ""

    try:
        for _ in range(_TICK_TRIES - 1):
            with suppress(ChangedError):
                return attempt()
        return attempt()
    except InputError as error:
        cause = error.message.partition(", so ")[0]
        message = f"the try is recorded, but its box was left as it was: {cause}"
        raise InputError(message, "Fix that, and run the task again.", error.location) from error


def _set_tick(root: Path, plan: Plan, task: Task, *, ticked: bool) -> bool:
    """Say whether the box changed. Raise `ChangedError` if the file is not as it was read."""
    if edits := Editor(plan).tick(task, ticked=ticked):
        document = next(it for it in plan.change.task_files if it.path == task.location.file)
        old = original_bytes(root, document)
        edit_files(root, {document.path: (old, rewritten(old, edits))})
    return bool(edits)


def _named(tasks: Sequence[Task]) -> str:
    return listing([task.label for task in tasks])


def _objections(plan: Plan, progress: Progress, position: int) -> Iterator[InputError]:
    """Yield the refusals that `--force` overrides."""
    task = plan.tasks[position]
    if not progress.has_turn(position):
        fix = "`veriplan next` lists what may start."
        if awaited := progress.awaited(position):
            message = f"it is not {task.label}'s turn: it waits for "
            message += _named([plan.tasks[at] for at in awaited])
            unproven = (at for at in awaited if progress.statuses[at] == "pending")
            if ticked := [plan.tasks[at] for at in unproven if plan.tasks[at].checked]:
                fix = f"A tick is not evidence: run {_named(ticked)} first."
        elif stops := [plan.tasks[at] for at in progress.stopped_by(position)]:
            message = f"{task.label} is skipped: {_named(stops)} failed, with `stop-on-failure`"
        else:
            message = (
                f"{task.label} is skipped: `needs`, `on-failure` or `unless` does not let it run"
            )
        yield InputError(message, fix, task.location)
    if progress.needs_force(position):
        failures = progress.history.failures[position]
        yield InputError(
            f"{task.label} has failed {'once' if failures == 1 else f'{failures} times'}",
            "Find the cause before another try. --force allows one, and is recorded.",
            task.location,
        )


def _cautions(plan: Plan, progress: Progress, position: int) -> Iterator[str]:
    """A retry keeps a task active, so one that follows a later task's start breaks the order."""
    label = plan.tasks[position].label
    if later := [plan.tasks[at] for at in progress.overtakers(position)]:
        yield f"{_named(later)} started already, so this try of {label} is out of order."
    if not progress.history.has_passed(position):
        if failed := [plan.tasks[at] for at in progress.failed_before(position)]:
            yield f"{_named(failed)} failed. With {label} started, a retry is out of order."
