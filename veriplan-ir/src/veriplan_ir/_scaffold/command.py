"""`veriplan scaffold`: from the command's options to files on disk."""

from __future__ import annotations

import io
import os
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from tokenize import detect_encoding

from veriplan import InputError, Link, Plan, Project, Verifier, edit_files, find_root, printable
from veriplan.cli import chosen_targets, complain
from veriplan.layout import default_layout, layouts_of
from veriplan.wording import counted
from veriplan_ir._commands import require_folder
from veriplan_ir._constraints.properties import Properties
from veriplan_ir._scaffold.owed import (
    Mark,
    Stub,
    marks_in,
    missing,
    parse,
    read,
    shown,
    stubs_of,
    suite_files,
    unreadable,
)
from veriplan_ir._scaffold.render import extended, file_names


def run(args: Namespace) -> int:
    project, verifiers = _chosen(args)
    folder = (args.output or project.code_root / "tests").resolve()
    require_folder(folder)
    faults: list[InputError] = []
    owed = [group for verifier in verifiers for group in _owed(project, verifier, faults)]
    suite = list(dict.fromkeys((*suite_files(project.code_root.resolve()), *suite_files(folder))))
    seen: dict[Path, bytes] = {}
    new = missing(project, owed, list(_marks(suite, seen, faults)))
    root = project.code_root.resolve()
    for path, stubs in _by_file(new, folder, suite).items():
        try:
            _add(root if folder.is_relative_to(root) else folder, path, seen, stubs)
        except InputError as error:
            faults.append(error)
        else:
            print(printable(f"{shown(path)}: added {counted(len(stubs), 'test')}"))
    for text in dict.fromkeys(map(str, faults)):
        complain(*map(str.strip, text.split("\n")))
    if not new and not faults:
        print("Nothing to add:", "every test is there." if any(owed) else "no test is owed.")
    return 2 if faults else 0


def _chosen(args: Namespace) -> tuple[Project, list[Verifier]]:
    """A project stands for its active changes and its standing specs, as in `coverage`."""
    targets = chosen_targets(args)
    places = {Path(place).resolve() for place in args.targets}
    here = places or {Path.cwd()}
    roots: set[Path | None] = {target.root for target in targets} or set(map(find_root, here))
    root = roots.pop()
    if roots or root is None:
        raise InputError("the targets are not in one project", "Scaffold one project at a time.")
    project = Project(root, {"profile": "lax"}, args.plugins)
    verifiers = list(map(project.verifier, targets))
    tops = (project.code_root, root, *(root / each.home for each in layouts_of(root)))
    whole = not places or places & {each.resolve() for each in tops}
    if whole and not args.change and layouts_of(root):
        verifiers.append(project.standing)
    return project, verifiers


def _owed(project: Project, verifier: Verifier, faults: list[InputError]) -> Iterator[list[Stub]]:
    faults += _unread(verifier.plan, project.root)
    properties = Properties(verifier.plan)
    for requirement in verifier.plan.requirements:
        finding = project.tests.tracer.resolve(Link("", requirement.id)).finding
        if finding and finding.code == "removed-link":
            print(printable(f"{requirement.id}: no test, as a change removes it"))
        else:
            yield list(stubs_of(requirement, verifier, properties, faults))


def _unread(plan: Plan, root: Path) -> Iterator[InputError]:
    """Yield what could not be read. Tests can be written before there are any tasks."""
    tasks = f"{plan.change.folder}/{default_layout(plan.change.layout).tasks}"
    for error in plan.change.errors:
        if not (error.location and error.location.file == tasks) or os.path.lexists(root / tasks):
            yield error
    task_files = {document.path for document in plan.change.task_files}
    for each in plan.findings:
        about_tasks = each.location and each.location.file in task_files
        if each.fails and (each.code == "unclosed-block" or not about_tasks):
            yield InputError(each.message, each.fix or "", each.location)


def _marks(
    suite: Iterable[Path], seen: dict[Path, bytes], faults: list[InputError]
) -> Iterator[Mark]:
    """Keep each file's bytes in `seen`: what is owed rests on them, so an edit must too."""
    for path in suite:
        try:
            data = seen[path] = read(path)
            if b"requirement" in data:
                yield from marks_in(parse(data, path))
        except InputError as error:
            faults.append(error)


def _by_file(stubs: Iterable[Stub], folder: Path, suite: Iterable[Path]) -> dict[Path, list[Stub]]:
    """Outside packages, pytest cannot collect two files with one base name."""
    elsewhere = {path.name.casefold() for path in suite if path.parent != folder}
    files: defaultdict[Path, list[Stub]] = defaultdict(list)
    for stub in stubs:
        names = file_names(stub.requirement.capability, properties=stub.block is not None)
        name = next(each for each in names if each not in elsewhere or (folder / each).exists())
        files[folder / name].append(stub)
    return files


def _add(root: Path, path: Path, seen: Mapping[Path, bytes], stubs: Sequence[Stub]) -> None:
    if path not in seen and os.path.lexists(path):
        read(path)  # Explains why it could not be read.
    data = seen.get(path, b"")
    module = parse(data, path)
    if detect_encoding(io.BytesIO(data).readline)[0] not in ("utf-8", "utf-8-sig"):
        raise unreadable(path, "its encoding is not UTF-8")
    text = extended(data.decode(), module, stubs)
    edit_files(root, {path.relative_to(root).as_posix(): (data, text.encode(errors="replace"))})
