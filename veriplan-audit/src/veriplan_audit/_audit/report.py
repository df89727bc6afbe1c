"""An audit as text, JSON and JUnit XML."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from datetime import datetime, timezone
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from veriplan import printable
from veriplan.reporting import aligned
from veriplan_audit._audit.result import Audit, Problem, TaskResult
from veriplan_audit._log import RESTORE_LOG
from veriplan_audit._seal.state import NEVER_SEALED, RESTORE_SEAL

_HEADLINES = ("✓ PROVEN", "✗ FAILED", "~ NOT ESTABLISHED")
_OUTPUT_LINES = 10
_MOST_UNTESTED = 3
_WIDEST_PADDING = 48
_ADVICE = {
    "broken-seal": RESTORE_SEAL,
    "broken-log": RESTORE_LOG,
    "weakened-seal": "Undo the change, or record it: `veriplan seal --amend --reason TEXT`.",
    "unapproved-seal": "Have the owner review the seal, and approve its digest.",
}
SCHEMA_VERSION = 1
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def as_text(audit: Audit) -> str:
    blocks = (_heading(audit), _evidence(audit), _table(audit), _problems(audit), _outputs(audit))
    texts = ("\n".join(printable(line).rstrip() for line in block) for block in blocks)
    return "\n\n".join(filter(None, texts)) + "\n"


def _amendments(audit: Audit) -> Iterator[str]:
    for time, reason in audit.seal.amendments if audit.seal else ():
        yield f"{datetime.fromtimestamp(time, timezone.utc):%Y-%m-%d %H:%M} UTC: {reason}"


def _heading(audit: Audit) -> Iterator[str]:
    yield f"Audit: {audit.change} — {_HEADLINES[audit.exit_code]}"
    if audit.project:
        yield f"  Project: {audit.project}"
    if audit.commit:
        yield f"  Commit:  {audit.commit[:12]}, which archived the change"
    if audit.since:
        yield f"  Since:   {audit.since[:12]}"
        if owed := [each.task for each in audit.tasks.values() if each.standing != "skipped"]:
            yield f"  Tasks:   {sum(each.checked for each in owed):,} of {len(owed):,} ticked"
    if audit.run and audit.run.tests:
        counts = (f"{count:,} {fate}" for fate, count in audit.run.tests.counts.items() if count)
        yield f"  Tests:   {', '.join(counts) or 'none ran'}"
    if audit.seal:
        yield from [f"  Seal:    {audit.seal.digest}"] * bool(audit.seal.digest)
        key = "set" if audit.signed else "none, so edits show but a forgery would not"
        yield f"  Key:     {key}"
    yield from (f"  Amended: {line}" for line in _amendments(audit))
    yield from (f"  Note:    {note}" for note in audit.notes)


def _evidence(audit: Audit) -> Iterator[str]:
    """With no seal, tests and the model speak for a requirement, and no task does."""
    if not audit.seal:
        rows = [(it.requirement.id, it.standing, it.evidence) for it in audit.requirements]
        yield from _columns(("Requirement", "Result", "Evidence"), rows)


def _table(audit: Audit) -> Iterator[str]:
    if not audit.seal:
        shown = (it for it in audit.tasks.values() if it.checks or it.manual)
        return _columns(
            ("Task", "Check", "Result"), [row for it in shown for row in _task_rows(it)]
        )
    rows: list[Sequence[str]] = []
    for each in audit.requirements:
        rows.append((each.requirement.id, "", "", each.standing))
        rows += (("", *row) for at in each.tasks for row in _task_rows(audit.tasks[at]))
    listed = {at for each in audit.requirements for at in each.tasks}
    if others := [result for at, result in audit.tasks.items() if at not in listed]:
        rows.append(("(no requirement)", "", "", ""))
        rows += (("", *row) for result in others for row in _task_rows(result))
    return _columns(("Requirement", "Task", "Check", "Result"), rows)


def _columns(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    if rows:
        yield from aligned([[*map(printable, row)] for row in (titles, *rows)], _WIDEST_PADDING)


def _task_rows(result: TaskResult) -> Iterator[tuple[str, str, str]]:
    label = result.task.label
    for check in result.checks:
        unproven = check.passed and result.standing != "proven"
        outcome = f"passed; task {result.standing}" if unproven else check.problem
        yield (
            label,
            check.command,
            outcome or ("passed in its turn" if check.recorded else "passed"),
        )
    for reason in result.manual:
        word = f"the word of {result.signed_by}" if result.signed_by else result.standing
        yield label, f"manual: {reason}", word
    if not (result.checks or result.manual):
        yield label, "", result.standing


def _problems(audit: Audit) -> Iterator[str]:
    untested = [each for each in audit.problems if each.kind == "untested"]
    folded = set(untested[_MOST_UNTESTED:])
    for problem in (each for each in audit.problems if each not in folded):
        yield f"{'~' if problem.kind == 'unverified' else '✗'} {problem.kind}: {problem.message}"
    if folded:
        yield f"✗ untested: {len(folded):,} more, as the table shows"
    if any("no test is linked" in each.message for each in untested):
        yield "Write the tests, or find those that exist with `veriplan link`."
    if audit.void:
        yield "No check was run."
        kinds = {problem.kind for problem in audit.problems if problem.message != NEVER_SEALED}
        yield from (advice for kind, advice in _ADVICE.items() if kind in kinds)


def _outputs(audit: Audit) -> Iterator[str]:
    if (run := audit.run) and audit.problems and not run.passed and run.output.strip():
        yield f"The output of `{run.command}` ends:"
        yield from (f"  | {line}" for line in run.output.splitlines()[-_OUTPUT_LINES:])
    for result in audit.tasks.values():
        for check in result.checks:
            if not check.passed and check.output.strip():
                yield f"{result.task.label}: the output of `{check.command}` ends:"
                yield from (f"  | {line}" for line in check.output.splitlines()[-_OUTPUT_LINES:])


def as_json(audit: Audit) -> str:
    def task_id(position: int | None) -> str | None:
        return None if position is None else audit.tasks[position].task.id

    data = {
        "schema_version": SCHEMA_VERSION,
        "change": audit.change,
        "project": audit.project,
        "verdict": audit.verdict,
        "exit_code": audit.exit_code,
        "since": audit.since,
        "commit": audit.commit,
        "tests": audit.run and audit.run.shareable,
        "seal": audit.seal
        and {
            "digest": audit.seal.digest,
            "keyed": audit.signed,
            "protected": audit.seal.protected,
            "amendments": [
                {"time": time, "reason": reason} for time, reason in audit.seal.amendments
            ],
        },
        "problems": [{**asdict(each), "task": task_id(each.task)} for each in audit.problems],
        "notes": audit.notes,
        "requirements": [
            {
                "id": row.requirement.id,
                "result": row.standing,
                "tasks": [*map(task_id, row.tasks)],
                "evidence": row.evidence or None,
            }
            for row in audit.requirements
        ],
        "tasks": [_task_data(result) for result in audit.tasks.values()],
    }
    return json.dumps(data) + "\n"


def _task_data(result: TaskResult) -> dict[str, object]:
    task = result.task
    return {
        "id": task.id,
        "text": task.text,
        "file": task.location.file,
        "line": task.location.line,
        "checked": task.checked,
        "result": result.standing,
        "manual": result.manual,
        "signed_by": result.signed_by,
        "checks": [{**check.shareable, "passed": check.passed} for check in result.checks],
    }


def as_junit(audits: Iterable[Audit]) -> str:
    """Write a test case for each task, and one for the audit as a whole.

    The file is for others to read, so it holds none of the checks' output.
    """
    suites = Element("testsuites")
    for audit in audits:
        _add_suite(suites, audit)
    indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(suites, encoding="unicode")}\n'


def _add_suite(suites: Element, audit: Audit) -> None:
    suite = _add(suites, "testsuite", name=f"veriplan audit {audit.change}")
    _properties(suite, "amendment", list(_amendments(audit)))
    _add_problems(_testcase(suite, "the audit as a whole", audit.change), audit.problems)
    covered: defaultdict[int, list[str]] = defaultdict(list)
    for row in audit.requirements:
        for at in row.tasks:
            covered[at].append(row.requirement.id)
    messages: defaultdict[int | None, list[str]] = defaultdict(list)
    for problem in audit.problems:
        messages[problem.task].append(problem.message)
    for at, result in audit.tasks.items():
        case = _testcase(suite, result.task.label, audit.change)
        case.set("time", f"{sum(check.seconds for check in result.checks):.3f}")
        _properties(case, "requirement", covered[at])
        if result.standing != "proven":
            tag = "failure" if result.standing == "failed" else "skipped"
            _add(case, tag, "\n".join(messages[at]), message=result.standing)
        checks = (f"$ {each.command}\n{each.problem or 'passed'}" for each in result.checks)
        _add(case, "system-out", "\n".join((result.task.text, *checks)))
    suite.set("tests", str(len(suite.findall("testcase"))))
    for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(total, str(len(suite.findall(f"testcase/{tag}"))))


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    element = SubElement(parent, tag, {key: _legal(value) for key, value in attributes.items()})
    element.text = _legal(text)
    return element


def _legal(text: str) -> str:
    """Write the characters that XML cannot hold as escapes."""
    return _NOT_XML.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _testcase(suite: Element, name: str, change: str) -> Element:
    return _add(suite, "testcase", name=name, classname=f"audit.{change}")


def _properties(parent: Element, name: str, values: Sequence[str]) -> None:
    if values:
        holder = _add(parent, "properties")
        for value in values:
            _add(holder, "property", name=name, value=value)


def _add_problems(case: Element, problems: Sequence[Problem]) -> None:
    if problems:
        tag = "failure" if any(problem.fails for problem in problems) else "error"
        text = "\n".join(f"{problem.kind}: {problem.message}" for problem in problems)
        _add(case, tag, text, message=problems[0].message)
