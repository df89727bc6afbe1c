"""`veriplan seal`: record the contract and warn of its weak spots, or refuse and say why."""

from __future__ import annotations

import os
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from veriplan import (
    InputError,
    Location,
    Target,
    Verifier,
    append_file,
    printable,
    write_atomically,
)
from veriplan.cli import complain, write_output
from veriplan.wording import counted
from veriplan_audit._change import at_code, one_change, project_name
from veriplan_audit._contract import Contract, Duty, gaps, plain_path
from veriplan_audit._log import SEAL_FILE, Log, audit_key, digest
from veriplan_audit._seal.history import current_code, replaced_seals
from veriplan_audit._seal.pins import NO_SECTION, Pins, name_of, tests_of
from veriplan_audit._seal.state import (
    BrokenSealError,
    encode,
    last_recorded,
    load,
    verify_seal,
)
from veriplan_audit._seal.terms import Entry, Terms, pinned_files, take_terms
from veriplan_audit._shell.follow import Reach, follow
from veriplan_audit._tests.files import Files

_MOST_FAULTS = 10
_MOST_SHOWN = 30
_AMEND = "run `veriplan seal --amend --reason TEXT`, which every later audit shows."


def run(args: Namespace) -> int:
    reason = (args.reason or "").strip() or None
    if args.amend != (reason is not None):
        raise InputError("--amend and --reason go together", "Write --amend --reason TEXT.")
    target, verifier = one_change(args)
    if project := project_name(args, target):
        _say([f"Project: {project}"])
    key = audit_key(target.root)
    log = Log(target, key)
    try:
        with log.locked():
            return _seal(target, verifier, log, key, reason)
    except OSError as error:
        message = f"cannot write the seal: {error.strerror}"
        raise InputError(message, "Fix that, and seal again.", _location(target)) from error


def _seal(
    target: Target, verifier: Verifier, log: Log, key: bytes | None, reason: str | None
) -> int:
    if (target.folder / SEAL_FILE).is_symlink():  # A checkout must not steer a write elsewhere.
        raise InputError("the seal is a link", "Put the file itself here.", _location(target))
    reading = log.trusted()
    recorded = last_recorded(reading)
    _finish_interrupted(target, key, recorded)
    state = verify_seal(target, verifier, key, reading)
    sealed_before = state.exists or recorded is not None
    if reason and not sealed_before:
        raise InputError("there is no seal to amend", "Run `veriplan seal` without --amend.")
    if sealed_before and state.broken and not reason:
        raise InputError(state.broken[0], f"Restore it, or {_AMEND}", _location(target))
    if state.weakened and not reason:
        losses = (f"  ✗ {loss}" for loss in state.weakened)
        _say(["Not sealed: the contract is weaker than its seal.", *losses])
        _say([f"Undo that, or {_AMEND}"])
        return 1
    verifier.require("claim")
    contract = state.contract
    if faults := list(gaps(verifier.plan, contract, state.coverage)):
        for fault in faults[:_MOST_FAULTS]:
            place = f"{fault.location}: " if fault.location else ""
            complain(place + fault.message, fault.fix)
        if faults[_MOST_FAULTS:]:
            complain(f"not sealed: these are the first {_MOST_FAULTS} of {len(faults):,} gaps")
        return 2
    earlier = state.entries[-1]["terms"] if state.entries and not reason else None
    terms, _ = take_terms(target, verifier, contract, state.coverage, earlier)
    if terms == earlier:
        outcome, last = "Already sealed", state.digest
    else:
        outcome = "Amended" if reason else "Sealed"
        entry = Entry(time=round(time.time(), 3), previous=state.digest, reason=reason, terms=terms)
        if not state.entries and (code := current_code(target)):
            entry["code"] = code
        last = _record(log, key, state.entries, entry)
    _say([f"{outcome}: {target.shown(target.folder / SEAL_FILE)}", *_summary(terms)])
    _say(f"  Amended: {loss}" for loss in (*state.weakened, *state.broken) if reason)
    if not sealed_before:
        _say(
            f"Warning: every audit will show that {it}." for _, it in replaced_seals(target, [last])
        )
    _say(f"Warning: {warning}" for warning in _weak_spots(target, contract, terms["pins"]))
    _say([f"Digest ({'signed' if key else 'not signed: no key is set'}): {last}"])
    return 0


def _location(target: Target) -> Location:
    return Location(target.shown(target.folder / SEAL_FILE))


def _draft(folder: Path) -> Path:
    return folder / f".{SEAL_FILE}.new"


def _record(log: Log, key: bytes | None, earlier: list[Entry], entry: Entry) -> str:
    """Write a draft, log it, and only then put it in place: a kill between them loses nothing."""
    folder, last = log.path.parent, digest(entry)
    _draft(folder).unlink(missing_ok=True)
    if os.path.lexists(folder / SEAL_FILE):
        # A read-only seal must be refused before it is logged.
        append_file(folder / SEAL_FILE, b"")
    write_atomically(_draft(folder), encode([*earlier, entry], key))
    if reason := entry["reason"]:
        log.append("amend", digest=last, reason=reason)
    else:
        log.append("seal", digest=last)
    _put_in_place(folder)
    return last


def _put_in_place(folder: Path) -> None:
    write_atomically(folder / SEAL_FILE, _draft(folder).read_bytes())
    _draft(folder).unlink()


def _finish_interrupted(target: Target, key: bytes | None, recorded: object) -> None:
    with suppress(BrokenSealError):
        if digest(load(_draft(target.folder), key)[-1]) == recorded:
            _put_in_place(target.folder)


def _say(lines: Iterable[str]) -> None:
    write_output("".join(f"{printable(line)}\n" for line in lines), None)


def _summary(terms: Terms) -> Iterator[str]:
    tasks, pins = terms["tasks"], terms["pins"]
    checks = sum(len(task["checks"]) for task in tasks.values())
    yield f"  Tasks: {len(tasks)} | Checks: {checks} | Requirements: {len(terms['requirements'])}"
    pinned = [*pins["files"]]
    for name, parts in pins.get("parts", {}).items():
        kinds = Counter(key.partition(" ")[0] for key in parts if " " in key)
        pinned += [
            f"{name} ({', '.join(counted(kinds[it], it) for it in kinds)})" if kinds else name
        ]
    yield from (f"  Pinned: {each}" for each in sorted(pinned)[:_MOST_SHOWN])
    if pinned[_MOST_SHOWN:]:
        yield f"  Pinned: {counted(len(pinned) - _MOST_SHOWN, 'more file')}, which the seal lists"
    for name, found in pins["sections"].items():
        if found != NO_SECTION:
            yield f"  Pinned: the test runner's settings in {name}"
    if pins["absent"]:
        names = sorted({name.rpartition("/")[2] for name in pins["absent"]})
        names = ["a conftest.py with hooks" if it == "conftest.py" else it for it in names]
        yield f"  Must not be added around the checks: {', '.join(names)}"
    for name, task in tasks.items():
        yield from (f"  Manual: {name}, {reason}" for reason in task["manual"])


def _weak_spots(target: Target, contract: Contract, pins: Pins) -> Iterator[str]:
    """Yield what a seal accepts, but its author should hear of."""
    target = at_code(target)
    files, pinned = Files(target.root), pinned_files(pins)
    reach = cache(lambda command: follow(command, files))

    def any_pinned(names: Iterable[str]) -> bool:
        return any(name_of(target, target.root / name) in pinned for name in names)

    @cache
    def folder_pins(folder: str) -> bool:
        return any_pinned(tests_of(Reach(searched={folder}), files))

    def command_pins(command: str) -> bool:
        found = reach(command)
        named = (*found.scripts, *found.tests, *found.shadows, *found.parts)
        return any_pinned(named) or any(map(folder_pins, found.searched))

    @cache
    def pattern_pins(pattern: str) -> bool:
        return any_pinned(files.matching(plain_path(pattern)))

    if not (pinned or any(duty.checks for duty in contract.duties.values())):
        yield "no file is pinned, as no task has a check."
    for duty in contract.duties.values():
        for check in duty.checks:
            for each in reach(check.command).unfollowed:
                said = f"cannot follow {each}, so every test is pinned for `{check.command}`"
                yield f"{check.location}: {said}. List what else it runs under `protect:`."
        for warning in _of_duty(duty, command_pins, pattern_pins, lambda it: reach(it).runs):
            yield f"{duty.task.location}: {warning}"


def _of_duty(
    duty: Duty,
    command_pins: Callable[[str], bool],
    pattern_pins: Callable[[str], bool],
    runs: Callable[[str], bool],
) -> Iterator[str]:
    task = duty.task
    if not (task.id or duty.rests_on_members):
        yield "this task has no id, so it cannot be run. Number it, which takes an amendment."
    yield from (f"{check.flaw}." for check in duty.checks if check.flaw)
    patterns = [each for each in duty.protect if not each.startswith("!")]
    commands = [check.command for check in duty.checks]
    if any(map(pattern_pins, patterns)) or any(map(command_pins, commands)):
        for pattern in patterns:
            if not pattern_pins(pattern):
                yield f"`protect: {pattern}` pins no file. Correct it, or seal again later."
    elif patterns or any(map(runs, commands)):
        yield (
            f"no file is pinned for {task.label}, so its checks could be weakened unnoticed. "
            "Add `protect:`, or seal again once its tests exist."
        )
