"""`veriplan link`: reading its arguments, and saying what it did to the links file."""

from __future__ import annotations

import re
import shlex
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path

from veriplan import InputError, Link, Location, Project, as_document, find_root, read_document
from veriplan.cli import stdout_style, write_output
from veriplan.layout import find_change, no_project
from veriplan.reporting import Page
from veriplan.wording import counted, folded, listing
from veriplan_trace.links import project_links
from veriplan_trace.links._editing import Edit, Editor, fingerprint
from veriplan_trace.links._file import Record, parse_links

_FENCED = re.compile(r"(?ms)\A(.*?^```\w*\n)(.*)^```\s*$.*")


def run(args: Namespace) -> int:
    edits = args.remove or args.confirm or args.accept or args.manual is not None
    if edits and (args.format or args.output):
        raise InputError("--format and -o are for suggestions", "Leave them out.")
    if args.suggest or args.format or args.output or not (edits or args.targets[1:]):
        from veriplan_trace.suggest._command import suggest  # noqa: PLC0415

        return suggest(args)
    if not (root := find_root(Path.cwd())):
        raise no_project(Path.cwd())
    project = Project(root, {"profile": "lax"}, args.plugins)
    changes = (find_change(name, project.root) for name in args.change)
    editor = Editor(project_links(project), [each.shown(each.folder) for each in changes])
    page = Page(stdout_style(verbose=True))
    if args.accept:
        if args.targets:
            raise InputError("--accept takes only its file", "Leave the rest out.")
        _accept(page, editor, args.accept)
    else:
        _edit(page, editor, args)
    write_output(str(page), None)
    return 0


def _edit(page: Page, editor: Editor, args: Namespace) -> None:
    if not args.targets:
        raise InputError("name a requirement", "Write it as `capability::Title`, in quotes.")
    reference, *tests = args.targets
    if args.remove:
        _write_records(page, "Removed", editor.remove(reference, tests, args.scenario).removed)
    elif args.confirm:
        _write_records(page, "Confirmed", editor.confirm(reference, tests, args.scenario).added)
    else:
        edit = _add(editor, reference, tests, args)
        _write_records(page, "Recorded" if args.manual else "Linked", edit.added)
        if not edit.added:
            page.line(f"{editor.links.path} already says that.")
        _write_advice(page, editor, edit.added)


def _accept(page: Page, editor: Editor, name: str) -> None:
    """Take an agent's answers, all or none. They have the form of the links file."""
    document = (
        as_document(sys.stdin.read(), name) if name == "-" else read_document(Path(name), name)
    )
    if fenced := _FENCED.match(document.text):  # An agent may answer in a code block.
        document = as_document("\n" * fenced[1].count("\n") + fenced[2], name)
    records, faults = list[Record](), list[str]()
    for each in parse_links(document).records:
        try:
            requirement, scenario = editor.requirement(each.requirement, each.scenario)
            values = [each.value] if each.kind == "manual" else _one_test(editor, each.value)
        except InputError as error:
            faults.append(f"{Location(name, each.line)}: {error.message}. {error.fix}")
            continue
        records += (editor.record(requirement, each.kind, it, scenario, "agent") for it in values)
    kinds = {(it.requirement, it.scenario, it.value): it.kind for it in records}
    both = (it.value for it in records if kinds[it.requirement, it.scenario, it.value] != it.kind)
    faults += (f"{name}: {test} is both accepted and rejected." for test in both)
    if faults or not records:
        problem = f"{counted(len(faults), 'answer')} cannot be taken" if faults else "it is empty"
        raise InputError(f"nothing was taken from {name}: {problem}", "\n".join(faults))
    added = editor.add(records).added
    _write_records(page, "Linked", (each for each in added if each.kind == "tests"))
    _write_records(page, "Recorded", (each for each in added if each.kind == "manual"))
    rejected = counted(sum(each.kind == "rejected" for each in added), "rejection")
    page.line(f"Saved as an agent's in {editor.links.path}, with {rejected}.")
    if known := len(kinds) - len(added):
        page.line(f"{counted(known, 'answer')} changed nothing: the file had already decided.")


def _one_test(editor: Editor, name: str) -> list[str]:
    """An answer is about a test that was read, so it cannot name a whole group or file."""
    if (tests := editor.tests(name))[1:]:
        raise InputError(f"{name} holds {len(tests)} tests", "Name each test by its id.")
    return [tests[0].id]


def _add(editor: Editor, reference: str, tests: Sequence[str], args: Namespace) -> Edit:
    requirement, scenario = editor.requirement(reference, args.scenario)
    if args.manual is None:
        if not tests:
            raise InputError("name a test", "Write FILE::GROUP::NAME or FILE:LINE.")
        ids = dict.fromkeys(test.id for name in tests for test in editor.tests(name))
        return editor.add([editor.record(requirement, "tests", it, scenario) for it in ids])
    if tests or not args.manual.strip():
        raise InputError("--manual takes a reason, and no test", "Put the reason in quotes.")
    reason = " ".join(args.manual.split())
    return editor.add([editor.record(requirement, "manual", reason, scenario)])


def _write_records(page: Page, verb: str, records: Iterable[Record]) -> None:
    for each in records:
        name = f"{each.requirement} ({each.scenario})" if each.scenario else each.requirement
        value = each.value if each.kind == "tests" else f"{each.kind}: {each.value}"
        page.line(f"{verb} ", f"{name} → {value}")


def _write_advice(page: Page, editor: Editor, added: Sequence[Record]) -> None:
    """Say what would still keep the requirement from holding."""
    if not added or (new := added[0]).kind != "tests":
        return
    versions = editor.links.catalog.versions(Link("", new.requirement))
    if any(fingerprint(each) not in new.wordings for each in versions):
        command = f"veriplan link --confirm {shlex.quote(new.requirement)}"
        page.line(f"A change modifies it. If its tests fit the new wording too, run: {command}")
    name = editor.id_of(new.requirement)
    links = (it.link for it in editor.links.declared if editor.id_of(it.link.requirement) == name)
    named = {folded(it or "") for it in (new.scenario, *(link.scenario for link in links))} - {""}
    if named and (
        left := [it.title for it in versions[0].scenarios if folded(it.title) not in named]
    ):
        titles = listing([f'"{title}"' for title in left])
        page.line(
            "Once one scenario has a test, each needs one. ",
            f"{counted(len(left), 'scenario')} to go: {titles}.",
        )
