"""`veriplan run`: trying a task's checks, recording the evidence, and setting its box."""

from __future__ import annotations

import hashlib
import os
import re
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from veriplan import ChangedError, InputError, Plan, Target, Task, Verifier, edit_files, printable
from veriplan.cli import chosen_targets
from veriplan.store import write_private
from veriplan.wording import listing, read_id
from veriplan_audit._change import one_change, opened, project_name
from veriplan_audit._checker import Checker
from veriplan_audit._contract import Check, Contract, Duty, plain_path, read_contract
from veriplan_audit._log import Log, Reading, audit_key, digest
from veriplan_audit._past import commit_of
from veriplan_audit._process import Result
from veriplan_audit._progress import Progress, record_fields, same_task
from veriplan_audit._seal.state import RESTORE_SEAL, last_recorded, verify_seal
from veriplan_audit._workspace import hashes, tracked_files
from veriplan_plans.fix.editor import Editor
from veriplan_plans.text_edits import original_bytes, rewritten

_SHOWN_LINES = 20
_TICK_TRIES = 3
_ID = re.compile(r"[0-9][0-9.]*[a-z]?")


def run(args: Namespace) -> int:
    if args.manual != bool((args.by or "").strip()):
        raise InputError("--manual and --by go together", "Write --manual --by NAME.")
    if args.all:
        return _run_all(args)
    if not args.task:
        raise InputError("name a task", "Write `veriplan run 1.2`, or `veriplan run --all`.")
    _refuse_several_tasks(args)
    target, verifier = one_change(args)
    if project := project_name(args, target):
        _say(f"Project: {project}")
    return _try(args, target, verifier, _find(verifier.plan, args.task))


def _run_all(args: Namespace) -> int:
    """Try each task once. None starts after a failure that it waits for, so a retry is in order."""
    if args.force or args.manual or (args.task and _ID.fullmatch(args.task)):
        raise InputError("--all takes no task, --force or --manual", "Run such a task by its id.")
    args.targets = [*filter(None, [args.task]), *args.targets]
    tried: dict[str | None, int] = {None: 0}
    while True:
        target, verifier = one_change(args)
        contract = read_contract(verifier.plan)
        records = Log(target, audit_key(target.root)).trusted().records
        progress = Progress(verifier.model, contract, records)
        left = {at: it for at, it in contract.duties.items() if not progress.is_finished(at)}
        due = (
            at
            for at, duty in left.items()
            if duty.task.id not in tried and not (duty.manual or progress.needs_force(at))
            if progress.has_turn(at) and not progress.failed_before(at)
        )
        if (position := next(due, None)) is None:
            break
        tried[left[position].task.id] = _try(args, target, verifier, position)
    names = _named([duty.task for duty in left.values()])
    _say(f"Left to do: {names}. `veriplan next` says more." if left else "No task is left.")
    return max(tried.values())


def _try(args: Namespace, target: Target, verifier: Verifier, position: int) -> int:
    plan = verifier.plan
    contract = read_contract(plan)
    duty = contract.duties[position]
    if args.manual and not duty.manual:
        fix = "Leave out --manual. Nobody's word takes the place of a check."
        raise InputError(f"{duty.task.label} has no `manual:` bullet", fix, duty.task.location)
    find_again = partial(_find_again, args, target, plan, contract, position)
    key = audit_key(target.root)
    log = Log(target, key)
    with log.locked():
        reading = log.trusted()
        guarded = _guarded(target, verifier, key, reading)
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
    if guarded is None:
        _say("There is no seal, so nothing pins these checks. `veriplan seal` makes one.")
    if reading.torn:
        _say("The log's last line was torn by a kill, and is dropped. No finished record is lost.")
    for caution in _cautions(plan, progress, position):
        _say(f"Note: {caution}")
    standing = [it for it in duty.checks if it.once and progress.history.stands(position, it)]
    evidence = _gather_evidence(duty, Checker(target.code_root, guarded or ()), standing)
    if args.manual:
        evidence["by"] = " ".join(args.by.split())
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
    _say(_outcome(duty, failures, box, args.by, last=progress.needs_force(position, 1)))
    return 0 if passed else 1


def _outcome(duty: Duty, failures: int, box: str, by: str | None, *, last: bool) -> str:
    if failures:
        limit = " Another try needs --force." if last else ""
        return f"✗ {duty.task.label} failed (try {failures}){box}.{limit}"
    if by or not duty.manual:
        return f"✓ {duty.task.label} {f'is signed off by {by}' if by else 'passed'}{box}."
    advice = "To have the audit accept it, add --manual --by NAME."
    return f"✓ {duty.task.label} is recorded as manual, and unverified{box}. {advice}"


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


def _guarded(
    target: Target, verifier: Verifier, key: bytes | None, reading: Reading
) -> list[str] | None:
    """List the seal's files, if there is one. Refuse one that is broken or weakened."""
    seal = verify_seal(target, verifier, key, reading)
    if not (seal.exists or last_recorded(reading)):
        return None
    if seal.broken:
        raise InputError(f"the seal is broken: {'; '.join(seal.broken)}", RESTORE_SEAL)
    if seal.weakened:
        fix = "Undo that, or record it with `veriplan seal --amend --reason TEXT`."
        raise InputError(f"the sealed contract was weakened: {'; '.join(seal.weakened)}", fix)
    return seal.guarded


def _gather_evidence(duty: Duty, checker: Checker, standing: Sequence[Check]) -> dict[str, object]:
    """Run the checks, on a workspace that is hashed first, and then look for the outputs.

    Those that are `standing` saw their passing state in an earlier try, and are not run again.
    """
    root = checker.root
    commit, workspace = commit_of(root) or None, digest(hashes(root, tracked_files(root)))
    results = []
    for check in duty.checks:
        recorded = Result(check.command, check.exit_code, "", 0, None, recorded=True)
        results.append(recorded if check in standing else checker.run(check))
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
        when = "in its turn" if result.recorded else f"{result.seconds:.1f} s"
        _say(f"  ✓ {result.command} ({when})")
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
