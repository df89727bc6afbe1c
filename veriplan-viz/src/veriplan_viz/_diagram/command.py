"""`veriplan visualize`: a diagram alone, or in a Markdown page."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from veriplan import InputError, Location, Phase, Report, Style, Verifier
from veriplan.cli import chosen_targets, chosen_verifiers, name_one, write_output
from veriplan.wording import label, listing, project_names
from veriplan_trace.markdown import literal
from veriplan_viz._diagram.draw import draw
from veriplan_viz._diagram.languages import to_dot, to_mermaid
from veriplan_viz._diagram.picture import MARKS, TICK, Picture
from veriplan_viz._diagram.subject import (
    Marked,
    Subject,
    claims_on,
    find_task,
    neighbourhood,
    phase_title,
)
from veriplan_viz._sharing import shareable

_SUFFIXES = {".dot": "dot", ".gv": "dot", ".html": "html", ".htm": "html"}


def run(args: Namespace) -> int:
    output: Path | None = None if str(args.output) == "-" else args.output
    suffix = output.suffix.lower() if output else ""
    chosen = args.format or _SUFFIXES.get(suffix, "mermaid")
    verifiers = list(chosen_verifiers(args))
    projects = project_names(each.plan.change.root for each in verifiers)
    _refuse_unusable(verifiers, projects)
    if args.focus is not None and chosen == "html":
        raise InputError(
            "the HTML page shows the whole plan", "Drop --focus, or use another format."
        )
    if args.focus is not None and verifiers[1:]:
        raise InputError("--focus needs one change", name_one(chosen_targets(args)))
    if chosen == "html":
        from veriplan_viz._html import render  # noqa: PLC0415

        report = shareable(Report(tuple(verifier.report() for verifier in verifiers)))
        write_output(render(report, Style(), pictures_first=True), output)
        return 0
    several = len(verifiers) > 1
    subjects = [
        Subject(each, f"c{at}_" if several else "", projects.get(each.plan.change.root))
        for at, each in enumerate(verifiers, 1)
    ]
    focus = None if args.focus is None else find_task(subjects[0], args.focus)
    if chosen == "markdown":
        folder = output.absolute().parent if output else _home(subjects)
        text = "\n".join(_to_markdown(subject, folder, focus) for subject in subjects)
    elif chosen == "dot":
        text = to_dot(draw(subjects, focus))
    else:
        text = (_fenced if suffix in (".md", ".markdown") else to_mermaid)(draw(subjects, focus))
    write_output(text, output)
    return 0


def _refuse_unusable(verifiers: Sequence[Verifier], projects: dict[Path | None, str]) -> None:
    if not verifiers:
        raise InputError("there is no active change to draw", "Give a change's folder.")
    for change in (verifier.plan.change for verifier in verifiers):
        if change.errors:
            error, project = change.errors[0], projects.get(change.root)
            message = f"{error.message} (project {project})" if project else error.message
            raise InputError(message, error.fix, error.location)


def _home(subjects: Sequence[Subject]) -> Path:
    """Choose where links start from when the page has no file: beside a lone change's tasks."""
    change = subjects[0].plan.change
    home = change.root / change.folder if change.root and not subjects[1:] else Path.cwd()
    return home if home.is_dir() else home.parent


def _fenced(picture: Picture) -> str:
    return f"```mermaid\n{to_mermaid(picture)}```\n"


def _to_markdown(subject: Subject, folder: Path, focus: int | None = None) -> str:
    """Write a diagram with tables of phases, claims and tasks, whose links work from `folder`."""
    plan = subject.plan
    paths = {each.path: _path(subject, each.path, folder) for each in plan.change.documents}

    def link(place: Location) -> str:
        name = _text(place.file.removeprefix(f"{plan.change.folder}/"))
        return f"[{name}:{place.line}]({paths.get(place.file, '')}#L{place.line})"

    shown = range(len(plan.tasks)) if focus is None else sorted(neighbourhood(subject, focus))
    marked = subject.claims if focus is None else claims_on(subject, focus)
    phases = ((*_phase_cells(each), link(each.location)) for each in plan.phases)
    claims = ((*_claim_cells(each), link(each.claim.location)) for each in marked)
    tasks = ((*_task_cells(subject, at), link(plan.tasks[at].location)) for at in shown)
    blocks = (
        f"# {_text(subject.title)}\n",
        *(f"> {_text(note)}\n" for note in subject.notes()),
        _fenced(draw([subject], focus)),
        *_table("Phases", ("Phase", "Tasks", "Ticked", "Source"), phases),
        *_table("Claims", ("Verdict", "Requirement", "Read as", "Source"), claims),
        *_table("Task index", ("Id", "Task", "Phase", "Waits for", "Notes", "Source"), tasks),
    )
    return "\n".join(blocks)


def _phase_cells(phase: Phase) -> tuple[str, ...]:
    ticks = [each.checked for task in phase.tasks for each in task.walk()]
    return _text(phase_title(phase)), str(len(ticks)), str(sum(ticks))


def _claim_cells(marked: Marked) -> tuple[str, ...]:
    reading = marked.claim.reading or marked.claim.text
    return _text(MARKS[marked.mark]), _text(marked.requirement.title), _text(reading)


def _task_cells(subject: Subject, at: int) -> tuple[str, ...]:
    task = subject.plan.tasks[at]
    name = task.label if task.id else ""
    return (
        f"{TICK} {name}" if task.checked else name,
        _text(task.text),
        _text(subject.plan.directory.phase(at).id),
        _waits(subject.model.waits_for[at]),
        _text(" ".join(map(str, task.markers + task.notes))),
    )


def _path(subject: Subject, file: str, folder: Path) -> str:
    path = (subject.plan.change.root or Path.cwd()) / file
    try:
        return quote(os.fsencode(Path(os.path.relpath(path, folder)).as_posix()))
    except ValueError:  # On another drive.
        return path.as_uri()


def _waits(names: Sequence[str]) -> str:
    return _text(listing([label(name) if name[:1].isdigit() else name for name in names]))


def _text(text: str) -> str:
    return literal(" ".join(text.split()))


def _table(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    if body := list(rows):
        yield f"## {title}\n"
        yield "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *body))
