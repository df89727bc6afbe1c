"""Choosing the most detailed picture that is readable and that Mermaid accepts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from veriplan import InputError
from veriplan.wording import counted
from veriplan_viz._diagram.claims import draw_claims
from veriplan_viz._diagram.focus import claims_on, neighbourhood
from veriplan_viz._diagram.mermaid import fits
from veriplan_viz._diagram.phases import Folding
from veriplan_viz._diagram.picture import Box, Edge, Node, Picture, short
from veriplan_viz._diagram.subject import Subject
from veriplan_viz._diagram.tasks import draw_tasks, task_ids

_MOST_TASKS = 150
_MOST_CLAIM_EDGES = 80
_FOLDED_SIZES = (60, 20, 5, 1)
_FOCUS_SIZES = (40, 15, 1)


def draw(subjects: Sequence[Subject], focus: int | None = None) -> Picture:
    """Draw changes side by side, or the surroundings of one task of one change."""
    for picture in _whole(subjects) if focus is None else _focused(subjects[0], focus):
        if fits(picture):
            return picture
    message = f"{counted(len(subjects), 'change')} cannot fit in one diagram"
    raise InputError(message, "Name fewer, or use --format markdown, which draws one for each.")


def _whole(subjects: Sequence[Subject]) -> Iterator[Picture]:
    claim_edges = _MOST_CLAIM_EDGES // len(subjects)
    size = sum(len(subject.plan.tasks) for subject in subjects)
    if size <= _MOST_TASKS:
        for most in (claim_edges, claim_edges // 4):
            yield _together([_unfolded(subject, most) for subject in subjects])
    note = f"Folded by phase: {size:,} tasks are too many to draw. --focus shows one task."
    for most in _FOLDED_SIZES:
        yield _together([_folded(each, most, min(most, claim_edges)) for each in subjects], note)


def _unfolded(subject: Subject, claim_edges: int) -> Picture:
    ids = task_ids(subject, range(len(subject.plan.tasks)))
    claims = draw_claims(subject, subject.claims, ids, claim_edges)
    return _picture(subject, *draw_tasks(subject, ids), *claims)


def _folded(subject: Subject, most: int, claim_edges: int) -> Picture:
    folding = Folding(subject, most)
    claims = draw_claims(subject, subject.claims, folding.ids, claim_edges)
    return _picture(subject, *folding.draw(), *claims)


def _focused(subject: Subject, task: int) -> Iterator[Picture]:
    near = neighbourhood(subject, task)
    for most in _FOCUS_SIZES:
        ids = task_ids(subject, sorted(near[:most]))
        size, label = len(subject.plan.tasks), subject.plan.tasks[task].label
        notes = [f"Around {short(label)}: {len(ids)} of {counted(size, 'task')}."]
        if near[most:]:
            notes.append(f"Not drawn: {counted(len(near) - most, 'more neighbour')}.")
        claims = draw_claims(subject, claims_on(subject, task), ids, 2 * most)
        yield _picture(subject, *notes, *draw_tasks(subject, ids, task), *claims)


def _picture(subject: Subject, *parts: Box | Node | Edge | str) -> Picture:
    items = tuple(part for part in parts if isinstance(part, Box | Node))
    return Picture(
        Box(f"{subject.prefix}plan", short(subject.title), items),
        tuple(part for part in parts if isinstance(part, Edge)),
        (*subject.notes(), *(part for part in parts if isinstance(part, str))),
    )


def _together(pictures: Sequence[Picture], *notes: str) -> Picture:
    if not pictures[1:]:
        return Picture(pictures[0].box, pictures[0].edges, (*notes, *pictures[0].notes))
    boxes = tuple(each.box for each in pictures if each.box.items)
    named: Iterable[str] = (f"{each.box.title}: {note}" for each in pictures for note in each.notes)
    edges = tuple(edge for each in pictures for edge in each.edges)
    return Picture(Box("plans", counted(len(pictures), "change"), boxes), edges, (*notes, *named))
