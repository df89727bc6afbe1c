"""A change as a Markdown page: its diagram, tables of phases and claims, and an index of tasks."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from veriplan import Location, Phase, printable
from veriplan.wording import label, listing
from veriplan_viz._diagram.draw import draw
from veriplan_viz._diagram.focus import claims_on, neighbourhood
from veriplan_viz._diagram.mermaid import to_mermaid
from veriplan_viz._diagram.picture import MARKS, TICK, Picture
from veriplan_viz._diagram.subject import Marked, Subject, phase_title

_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~#$]")


def fenced(picture: Picture) -> str:
    return f"```mermaid\n{to_mermaid(picture)}```\n"


def to_markdown(subject: Subject, folder: Path, focus: int | None = None) -> str:
    """Write the page, with links that work from `folder`."""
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
        fenced(draw([subject], focus)),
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
        _text(" ".join(map(str, task.notes))),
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
    return _SPECIAL.sub(r"\\\g<0>", printable(" ".join(text.split())))


def _table(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    if body := list(rows):
        yield f"## {title}\n"
        yield "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *body))
