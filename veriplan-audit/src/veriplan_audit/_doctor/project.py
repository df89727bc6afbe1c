"""A project's config and key, and each change's plan, seal and log. This only reads."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from veriplan import (
    Change,
    Document,
    InputError,
    Project,
    Severity,
    Target,
    Verifier,
)
from veriplan.cli import as_argument
from veriplan.wording import counted
from veriplan_audit._doctor.diagnosis import Diagnosis, fault
from veriplan_audit._key import KEY, KEY_FILE, audit_key
from veriplan_audit._log import RESTORE_LOG, Log, Reading
from veriplan_audit._seal.state import RESTORE_SEAL, verify_seal

_OF_SETTINGS: dict[str, Severity] = {
    "misspelt-code": "warning",
    "checker-missing": "blocker",
    "unreadable-input": "blocker",
}
_SHORTEST_KEY = 16
_NEW_KEY = f"Set {KEY} to a long random secret, or {KEY_FILE} to a file outside the project."


def config(project: Project) -> Iterator[Diagnosis]:
    """The settings can be read by now. Try them on a plan of our own, which has no fault."""
    change = Change("trial", "", tasks=Document("trial", "## 1. Work\n- [ ] 1.1 Build\n"))
    try:
        findings = Verifier(change, project.settings, project.plugins).report().findings
    except InputError as error:
        yield fault("config", error)
        return
    faults = [
        fault("config", replace(each, severity=_OF_SETTINGS[each.code]))
        for each in findings
        if each.code in _OF_SETTINGS
    ]
    yield from faults
    if not faults:
        message = f"{project.root}, under the {project.settings.profile} profile"
        yield Diagnosis("config", "ok", message)


def plans(project: Project, targets: Sequence[Target]) -> Iterator[Diagnosis]:
    """Say whether each change can be read. What it says is for `veriplan check` to judge."""
    for target in targets:
        verifier, name = project.verifier(target), target.folder.name
        plan, unread = verifier.plan, verifier.unread()
        if Log(target, None).exists:  # Work is under way, and `run` or `audit` would refuse it.
            unread = [replace(finding, severity="blocker") for finding in unread]
        if unread:
            yield from (fault("plan", finding, name) for finding in unread)
        elif errors := plan.change.errors:  # A change starts as a proposal, with no tasks yet.
            yield replace(fault("plan", errors[0], name), status="absent")
        else:
            tasks = counted(len(plan.tasks), "task")
            requirements = counted(len(plan.requirements), "requirement")
            yield Diagnosis("plan", "ok", f"{tasks}, {requirements}", change=name)


def records(root: Path, project: Project | None, targets: Sequence[Target]) -> Iterator[Diagnosis]:
    """Examine the key, and what it signs. `project` is None if its settings cannot be read."""
    try:
        key = audit_key(root)
    except InputError as error:
        yield fault("key", error)
        yield from _unexamined(("seal", "log"), "key", targets)
        return
    if key is None:
        yield Diagnosis("key", "absent", "none, so edits show but a forgery would not", _NEW_KEY)
    elif len(key) < _SHORTEST_KEY:
        yield Diagnosis("key", "warning", "short enough to guess", _NEW_KEY)
    else:
        yield Diagnosis("key", "ok", "set")
    for target in targets:
        log = Log(target, key)
        reading = log.read()
        if not project:
            yield from _unexamined(("seal",), "config", [target])
        elif any(each.status == "problem" for each in plans(project, [target])):
            yield from _unexamined(("seal",), "plan", [target])
        else:
            yield from _seal(target, project, key, reading)
        yield _log(log, reading, target.folder.name)


def _unexamined(subjects: Sequence[str], cause: str, targets: Sequence[Target]) -> list[Diagnosis]:
    return [
        Diagnosis(subject, "warning", "not examined", f"Mend the {cause}.", target.folder.name)
        for target in targets
        for subject in subjects
    ]


def _seal(
    target: Target, project: Project, key: bytes | None, reading: Reading
) -> Iterator[Diagnosis]:
    name = target.folder.name
    try:
        state = verify_seal(target, project.verifier(target), key, reading)
    except InputError as error:
        yield fault("seal", error, name)
        return
    if not (state.exists or Log(target, key).exists):
        fix = f"Run `veriplan seal {as_argument(target)}`."
        yield Diagnosis("seal", "absent", "not sealed", fix, name)
    elif state.broken:
        yield from (Diagnosis("seal", "problem", each, RESTORE_SEAL, name) for each in state.broken)
    elif state.weakened:
        fix = f"Undo that, or run `veriplan seal {as_argument(target)} --amend --reason TEXT`."
        yield from (Diagnosis("seal", "problem", each, fix, name) for each in state.weakened)
    else:
        amended = f"; amendments: {len(state.amendments)}" if state.amendments else ""
        yield Diagnosis("seal", "ok", f"{state.digest}{amended}", change=name)


def _log(log: Log, reading: Reading, name: str) -> Diagnosis:
    if not log.exists:
        return Diagnosis("log", "absent", "none", "`veriplan seal` starts one.", name)
    if reading.problem:
        return Diagnosis("log", "problem", reading.problem, RESTORE_LOG, name)
    if reading.torn:
        message = "a writer was killed in the last line; no finished record is lost"
        return Diagnosis("log", "warning", message, "The next `veriplan run` mends it.", name)
    message = f"the chain of {counted(len(reading.records), 'record')} is whole"
    return Diagnosis("log", "ok", message, change=name)
