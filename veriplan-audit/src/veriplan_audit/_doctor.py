"""`veriplan doctor`: examine the installation, config, key, plans, seals and logs.

It only reads, and starts no tool.
"""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from shutil import which
from typing import Literal

from veriplan import (
    Change,
    Document,
    Finding,
    InputError,
    Plugins,
    Project,
    Severity,
    Target,
    Verifier,
    find_root,
    find_targets,
    printable,
)
from veriplan.cli import as_argument, chosen_targets, write_output
from veriplan.layout import default_layout
from veriplan.wording import counted, project_names
from veriplan_audit._change import given_roots
from veriplan_audit._log import KEY, KEY_FILE, RESTORE_LOG, Log, Reading, audit_key
from veriplan_audit._seal.state import RESTORE_SEAL, verify_seal

FORMAT_VERSION = 1
_MARKS = {"ok": "✓", "absent": "·", "warning": "!", "problem": "✗"}
_PROGRAMS = (
    ("spin", ("spin",), "`apt install spin` or `brew install spin`"),
    ("compiler", ("gcc", "cc", "clang"), "`apt install gcc` or `xcode-select --install`"),
)
_OF_SETTINGS: dict[str, Severity] = {
    "misspelt-code": "warning",
    "checker-missing": "blocker",
    "unreadable-input": "blocker",
}
_SHORTEST_KEY = 16
_NEW_KEY = f"Set {KEY} to a long random secret, or {KEY_FILE} to a file outside the project."


Status = Literal["ok", "absent", "warning", "problem"]


@dataclass(frozen=True, slots=True)
class _Diagnosis:
    subject: str
    status: Status
    """Only a `problem` fails. What is `absent` is optional."""
    message: str
    fix: str | None = None
    change: str | None = None
    project: str | None = None
    """Set if there are several."""


def _fault(subject: str, cause: InputError | Finding, change: str | None = None) -> _Diagnosis:
    mild = isinstance(cause, Finding) and cause.severity != "blocker"
    message = f"{cause.location}: {cause.message}" if cause.location else cause.message
    return _Diagnosis(subject, "warning" if mild else "problem", message, cause.fix, change)


def run(args: Namespace) -> int:
    found = list(dict.fromkeys(_examine(args)))
    problems = sum(each.status == "problem" for each in found)
    if args.format == "json":
        checks = [asdict(each) for each in found]
        data = {"format_version": FORMAT_VERSION, "ok": not problems, "checks": checks}
        write_output(json.dumps(data, indent=2) + "\n", None)
    else:
        print(*map(printable, _lines(found)), sep="\n")
        print(f"\nProblems: {problems or 'none'}")
    return 2 if problems else 0


def _examine(args: Namespace) -> Iterator[_Diagnosis]:
    root = find_root(Path.cwd())
    targets = chosen_targets(args) if root or args.targets or args.change else []
    roots = list(dict.fromkeys([*(target.root for target in targets), *given_roots(args)]))
    if not roots:
        yield from _examine_installation(args.plugins)
        yield _Diagnosis("config", "absent", "no OpenSpec project here", _way_to_a_project())
        yield from _examine_records(Path.cwd(), None, [])
    names = project_names(roots)
    for root in roots:
        changes = [each for each in targets if each.root == root and not each.standing]
        for each in _examine_project(args, root, changes):
            is_local = each.change or each.subject == "config"
            yield replace(each, project=names.get(root)) if is_local else each


def _way_to_a_project() -> str:
    try:
        find_targets([], Path.cwd())
    except InputError as error:  # It names the projects below a monorepo's top.
        return error.fix
    return f"Run `{start}`." if (start := default_layout().start) else "Write a plan."


def _examine_project(
    args: Namespace, root: Path, changes: Sequence[Target]
) -> Iterator[_Diagnosis]:
    project = None
    try:
        project = Project(root, {"cache": False}, args.plugins)
    except InputError as error:
        yield from _examine_installation(args.plugins)
        yield _fault("config", error)
    else:
        yield from _examine_installation(args.plugins.without(project.settings.disable))
        yield from _examine_config(project)
        yield from _examine_plans(project, changes)
    yield from _examine_records(root, project, changes)


def _lines(found: Sequence[_Diagnosis]) -> Iterator[str]:
    width = max(len(each.subject) for each in found)
    for each in found:
        place = "".join(f"{name}: " for name in (each.project, each.change) if name)
        yield f"{_MARKS[each.status]} {each.subject:{width}}  {place}{each.message}"
        yield from (" " * (width + 4) + line for line in (each.fix or "").splitlines())


def _examine_installation(plugins: Plugins) -> Iterator[_Diagnosis]:
    loaded = [
        f"{info.name} (turned off)" if info.disabled else info.name
        for info in plugins.infos
        if info.entries and not info.error
    ]
    yield _Diagnosis("plugins", "ok", ", ".join(loaded))
    yield from (_fault("plugins", finding) for finding in plugins.findings())
    for subject, names, install in _PROGRAMS:
        if path := next(filter(None, map(which, names)), None):
            yield _Diagnosis(subject, "ok", path)
        else:
            message = "not on PATH; only `--checker spin` and `--compare` need it"
            yield _Diagnosis(subject, "absent", message, f"Run {install}.")
    yield _z3()


def _z3() -> _Diagnosis:
    try:
        if find_spec("z3"):
            return _Diagnosis("z3", "ok", import_module("z3").get_version_string())
    except Exception as error:  # noqa: BLE001
        fix = "Run `pip install --force-reinstall z3-solver` where veriplan is installed."
        return _Diagnosis("z3", "warning", f"installed, but cannot be loaded: {error}", fix)
    fix = "Install the `smt` extra: in a checkout of veriplan, run `pip install '.[smt]'`."
    message = "not installed; `veriplan consistency` and checks of constraints need it"
    return _Diagnosis("z3", "absent", message, fix)


def _examine_config(project: Project) -> Iterator[_Diagnosis]:
    """The settings can be read by now. Try them on a plan of our own, which has no fault."""
    change = Change("trial", "", tasks=Document("trial", "## 1. Work\n- [ ] 1.1 Build\n"))
    try:
        findings = Verifier(change, project.settings, project.plugins).report().findings
    except InputError as error:
        yield _fault("config", error)
        return
    faults = [
        _fault("config", replace(each, severity=_OF_SETTINGS[each.code]))
        for each in findings
        if each.code in _OF_SETTINGS
    ]
    yield from faults
    if not faults:
        message = f"{project.root}, under the {project.settings.profile} profile"
        yield _Diagnosis("config", "ok", message)


def _examine_plans(project: Project, targets: Sequence[Target]) -> Iterator[_Diagnosis]:
    """Say whether each change can be read. What it says is for `veriplan check` to judge."""
    for target in targets:
        verifier, name = project.verifier(target), target.folder.name
        plan, unread = verifier.plan, verifier.unread()
        if Log(target, None).exists:  # Work is under way, and `run` or `audit` would refuse it.
            unread = [replace(finding, severity="blocker") for finding in unread]
        if unread:
            yield from (_fault("plan", finding, name) for finding in unread)
        elif errors := plan.change.errors:  # A change starts as a proposal, with no tasks yet.
            yield replace(_fault("plan", errors[0], name), status="absent")
        else:
            tasks = counted(len(plan.tasks), "task")
            requirements = counted(len(plan.requirements), "requirement")
            yield _Diagnosis("plan", "ok", f"{tasks}, {requirements}", change=name)


def _examine_records(
    root: Path, project: Project | None, targets: Sequence[Target]
) -> Iterator[_Diagnosis]:
    """Examine the key, and what it signs. `project` is None if its settings cannot be read."""
    try:
        key = audit_key(root)
    except InputError as error:
        yield _fault("key", error)
        yield from _unexamined(("seal", "log"), "key", targets)
        return
    if key is None:
        yield _Diagnosis("key", "absent", "none, so edits show but a forgery would not", _NEW_KEY)
    elif len(key) < _SHORTEST_KEY:
        yield _Diagnosis("key", "warning", "short enough to guess", _NEW_KEY)
    else:
        yield _Diagnosis("key", "ok", "set")
    for target in targets:
        log = Log(target, key)
        reading = log.read()
        if not project:
            yield from _unexamined(("seal",), "config", [target])
        elif any(each.status == "problem" for each in _examine_plans(project, [target])):
            yield from _unexamined(("seal",), "plan", [target])
        else:
            yield from _examine_seal(target, project, key, reading)
        yield _examine_log(log, reading, target.folder.name)


def _unexamined(subjects: Sequence[str], cause: str, targets: Sequence[Target]) -> list[_Diagnosis]:
    return [
        _Diagnosis(subject, "warning", "not examined", f"Fix the {cause}.", target.folder.name)
        for target in targets
        for subject in subjects
    ]


def _examine_seal(
    target: Target, project: Project, key: bytes | None, reading: Reading
) -> Iterator[_Diagnosis]:
    name = target.folder.name
    try:
        state = verify_seal(target, project.verifier(target), key, reading)
    except InputError as error:
        yield _fault("seal", error, name)
        return
    if not (state.exists or Log(target, key).exists):
        fix = f"Run `veriplan seal {as_argument(target)}`."
        yield _Diagnosis("seal", "absent", "not sealed", fix, name)
    elif state.broken:
        yield from (
            _Diagnosis("seal", "problem", each, RESTORE_SEAL, name) for each in state.broken
        )
    elif state.weakened:
        fix = f"Undo that, or run `veriplan seal {as_argument(target)} --amend --reason TEXT`."
        yield from (_Diagnosis("seal", "problem", each, fix, name) for each in state.weakened)
    else:
        amended = f"; amendments: {len(state.amendments)}" if state.amendments else ""
        yield _Diagnosis("seal", "ok", f"{state.digest}{amended}", change=name)


def _examine_log(log: Log, reading: Reading, name: str) -> _Diagnosis:
    if not log.exists:
        return _Diagnosis("log", "absent", "none", "`veriplan seal` starts one.", name)
    if reading.problem:
        return _Diagnosis("log", "problem", reading.problem, RESTORE_LOG, name)
    if reading.torn:
        message = "a writer was killed in the last line; no finished record is lost"
        return _Diagnosis("log", "warning", message, "The next `veriplan run` repairs it.", name)
    message = f"the chain of {counted(len(reading.records), 'record')} is whole"
    return _Diagnosis("log", "ok", message, change=name)
