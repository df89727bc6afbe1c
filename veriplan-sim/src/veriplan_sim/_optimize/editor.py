"""From moves to edits of `tasks.md`, and to words."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from veriplan import Document, Location, Note, Phase, Plan, Ref, Task
from veriplan.fixes import TextEdit
from veriplan_sim._optimize.moves import Concurrent, Drop, Move, Parallel, Rewire

_ID = re.compile(r"[*_`]{0,3}(?:task )?t?\d[\w.]{0,40}[*_`:.)]{0,4}(?=\s)", re.IGNORECASE)
_AFTER = re.compile(r"(?<=[\[;,]) ?after ?:(?:(?!, ?(?:conc|par))[^\];\\]){0,500}", re.IGNORECASE)
_EMPTY_BULLET = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])?")


def _name(name: str) -> str:
    return name if "." in name or " " in name else f"T{name}"


def _written(note: Note) -> list[str]:
    """List a note's targets, as the author spelt them where that is plain."""
    items = [each.strip() for each in note.value.split(",")]
    if len(items) == len(note.targets) and not re.search(r"phases|[*&]|and", note.value.lower()):
        return items
    return [_spell(ref) for ref in note.targets]


def _spell(ref: Ref) -> str:
    return "-".join(_name(each) for each in (ref.first, ref.last) if each)


def describe(plan: Plan, move: Move) -> str:
    match move:
        case Drop(task, note, index):
            return f"remove (after: {_written(note)[index]}) from {plan.tasks[task].label}"
        case Parallel(tasks):
            return f"add [P] to {', '.join(plan.tasks[at].label for at in tasks)}"
        case Concurrent(phase):
            return f"add [concurrent] to {plan.phases[phase].name}"
        case Rewire(phase, after):
            return f"give {plan.phases[phase].name} [after: {', '.join(after) or 'none'}]"


def describe_added(plan: Plan, added: Mapping[int, list[str]]) -> Iterator[str]:
    for task, names in added.items():
        note = f"(after: {', '.join(map(_name, names))})"
        yield f"keep an order with {note} on {plan.tasks[task].label}"


class Editor:
    def __init__(self, plan: Plan, document: Document) -> None:
        self._plan, self._path, self._text = plan, document.path, document.text
        self._starts = [0, *(found.end() for found in re.finditer("\n", self._text))]

    def _offset(self, place: Location) -> int:
        return self._starts[place.line - 1] + place.column - 1

    def _place(self, offset: int) -> Location:
        line = bisect_right(self._starts, offset)
        return Location(self._path, line, offset - self._starts[line - 1] + 1)

    def _edit(self, start: int, end: int, text: str) -> TextEdit:
        return TextEdit(self._place(start), self._place(end), text)

    def _line_end(self, offset: int) -> int:
        end = self._text.find("\n", offset)
        return len(self._text) if end < 0 else end

    def edits(self, moves: Sequence[Move], added: Mapping[int, list[str]]) -> Iterator[TextEdit]:
        plan = self._plan
        dropped: defaultdict[int, set[tuple[Location, int]]] = defaultdict(set)
        for move in moves:
            match move:
                case Drop(task, note, index):
                    dropped[task].add((note.location, index))
                case Parallel(tasks):
                    for at in tasks:
                        yield from self._parallel(plan.tasks[at])
                case Concurrent(phase):
                    yield self._mark(plan.phases[phase], "concurrent")
                case Rewire(phase, after):
                    yield self._mark(plan.phases[phase], f"after: {', '.join(after) or 'none'}")
        for at in sorted({*dropped, *added}):
            names = [_name(each) for each in added.get(at, ())]
            yield from self._notes(plan.tasks[at], dropped[at], names)

    def _parallel(self, task: Task) -> Iterator[TextEdit]:
        if task.source and not task.parallel:
            found = _ID.match(task.source.text) if task.id else None
            place = task.source.locate(found.end() if found else 0)
            yield TextEdit(place, place, " [P]" if found else "[P] ")

    def _mark(self, phase: Phase, marker: str) -> TextEdit:
        start = self._offset(phase.location)
        line = self._text[start : self._line_end(start)].rstrip()
        if marker.startswith("after") and (found := _AFTER.search(line)):
            return self._edit(start + found.start(), start + found.end(), marker)
        if line.rstrip("#").endswith(" "):
            line = line.rstrip("#").rstrip()
        return self._edit(start + len(line), start + len(line), f" [{marker}]")

    def _notes(
        self, task: Task, dropped: set[tuple[Location, int]], names: list[str]
    ) -> Iterator[TextEdit]:
        """Write again each pair of parentheses that gains or loses a target."""
        if not task.notes and task.source:
            place = task.source.locate(len(task.source.text))
            yield TextEdit(place, place, f" (after: {', '.join(names)})")
            return
        host = next((note for note in task.notes if note.key == "after"), task.notes[-1])
        groups: defaultdict[int, list[Note]] = defaultdict(list)
        for note in task.notes:
            groups[self._text.rfind("(", 0, self._offset(note.location))].append(note)
        for start, notes in groups.items():
            end = self._text.find(")", start)
            old = [each.strip() for each in self._text[start + 1 : end].split(";") if each.strip()]
            if start < 0 or end < 0 or len(old) != len(notes):
                continue
            new = []
            for note, part in zip(notes, old, strict=True):
                extra = names if note is host else []
                written = _written(note) if note.key == "after" else []
                left = [
                    each for at, each in enumerate(written) if (note.location, at) not in dropped
                ]
                if note.key != "after" or left + extra == written:
                    new.append(part)
                if left + extra not in (written, []):
                    key = (
                        "depends on" if written and part.lower().startswith("depends") else "after:"
                    )
                    new.append(f"{key} {', '.join(left + extra)}")
            if not new:
                yield self._erase(start, end + 1)
            elif new != old:
                parts = (" ".join(map(str.strip, each.split("\n"))) for each in new)
                yield self._edit(start + 1, end, "; ".join(parts))

    def _erase(self, start: int, end: int) -> TextEdit:
        """Remove parentheses with their emphasis, and their line if nothing else is on it."""
        text = self._text
        while text[start - 1] in "*_" and text[end : end + 1] == text[start - 1]:
            start, end = start - 1, end + 1
        first, last = self._starts[self._place(start).line - 1], self._line_end(end)
        lead = text[first:start].rstrip()
        if _EMPTY_BULLET.fullmatch(lead) and not text[end:last].strip():
            return self._edit(first - 1, last, "")
        return self._edit(first + len(lead) if lead else start, end, "")
