"""An audit for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime, timezone

from veriplan import printable
from veriplan.reporting import aligned
from veriplan_audit._audit.results import Audit, TaskResult
from veriplan_audit._log import RESTORE_LOG
from veriplan_audit._seal.state import NEVER_SEALED, RESTORE_SEAL

_HEADLINES = ("✓ PROVEN", "✗ FAILED", "~ NOT ESTABLISHED")
_OUTPUT_LINES = 10
_WIDEST_PADDING = 48
_ADVICE = {
    "broken-seal": RESTORE_SEAL,
    "broken-log": RESTORE_LOG,
    "weakened-seal": "Undo the change, or own up to it: `veriplan seal --amend --reason TEXT`.",
    "unapproved-seal": "Have the owner review the seal, and approve its digest.",
}


def as_text(audit: Audit) -> str:
    blocks = (_heading(audit), _table(audit), _problems(audit), _outputs(audit))
    texts = ("\n".join(printable(line).rstrip() for line in block) for block in blocks)
    return "\n\n".join(filter(None, texts)) + "\n"


def amendments(audit: Audit) -> Iterator[str]:
    for time, reason in audit.amendments:
        yield f"{datetime.fromtimestamp(time, timezone.utc):%Y-%m-%d %H:%M} UTC: {reason}"


def _heading(audit: Audit) -> Iterator[str]:
    yield f"Audit: {audit.change} — {_HEADLINES[audit.exit_code]}"
    if audit.project:
        yield f"  Project: {audit.project}"
    if audit.digest:
        yield f"  Seal:    {audit.digest}"
    yield f"  Key:     {'set' if audit.signed else 'none, so edits show but a forgery would not'}"
    yield from (f"  Amended: {line}" for line in amendments(audit))
    yield from (f"  Note:    {note}" for note in audit.notes)


def _table(audit: Audit) -> Iterator[str]:
    rows: list[Sequence[str]] = []
    for each in audit.requirements:
        rows.append((each.requirement.id, "", "", each.standing))
        rows += (("", *row) for at in each.tasks for row in _task_rows(audit.tasks[at]))
    listed = {at for each in audit.requirements for at in each.tasks}
    if others := [result for at, result in audit.tasks.items() if at not in listed]:
        rows.append(("(no requirement)", "", "", ""))
        rows += (("", *row) for result in others for row in _task_rows(result))
    if rows:
        rows.insert(0, ("Requirement", "Task", "Check", "Result"))
        yield from aligned([[printable(cell) for cell in row] for row in rows], _WIDEST_PADDING)


def _task_rows(result: TaskResult) -> Iterator[tuple[str, str, str]]:
    label = result.task.label
    for check in result.checks:
        unproven = check.passed and result.standing != "proven"
        outcome = f"passed; task {result.standing}" if unproven else check.problem
        yield label, check.command, outcome or "passed"
    for reason in result.manual:
        yield label, f"manual: {reason}", result.standing
    if not (result.checks or result.manual):
        yield label, "", result.standing


def _problems(audit: Audit) -> Iterator[str]:
    for problem in audit.problems:
        yield f"{'~' if problem.kind == 'unverified' else '✗'} {problem.kind}: {problem.message}"
    if audit.void:
        yield "No check was run."
        kinds = {problem.kind for problem in audit.problems if problem.message != NEVER_SEALED}
        yield from (advice for kind, advice in _ADVICE.items() if kind in kinds)


def _outputs(audit: Audit) -> Iterator[str]:
    for result in audit.tasks.values():
        for check in result.checks:
            if not check.passed and check.output.strip():
                yield f"{result.task.label}: the output of `{check.command}` ends:"
                yield from (f"  | {line}" for line in check.output.splitlines()[-_OUTPUT_LINES:])
