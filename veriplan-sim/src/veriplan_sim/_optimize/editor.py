"""From moves to edits of the task files. Whether they came out right is for the second check."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from veriplan import Document, Location, Note, Phase, Plan, Task
from veriplan.fixes import TextEdit
from veriplan_sim._optimize.moves import Concurrent, Drop, Move, Parallel, Rewire
from veriplan_sim._optimize.spelling import in_note, marker, targets_of

_ID = re.compile(r"[*_`]{0,3}(?:task )?t?\d[\w.]{0,40}[*_`:.)]{0,4}(?=\s)", re.IGNORECASE)
_AFTER = re.compile(r"(?<=[\[;,]) ?after ?:(?:(?!, ?(?:conc|par))[^\];\\]){0,500}", re.IGNORECASE)
_PART = re.compile(r"\S(?:.*\S)?", re.DOTALL)
_JOINT = re.compile(r";|,\s*(?P<key>[*_]*[a-z][a-z _-]{0,20}\*{0,2} ?:\*{0,2}\s)?", re.IGNORECASE)
"""A semicolon parts notes. So does a comma, before a key."""
_EMPTY_BULLET = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])?")
_CODE_OR_COMMENT = re.compile(
    r"^[ \t]*(?P<fence>`{3,}(?=[^`\n]*$)|~{3,}).*?(?:^[ \t]*(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`+)(?!`)[^\n]*?(?P=ticks)|(?P<comment><!(?=--).*?-->)",
    re.DOTALL | re.MULTILINE,
)
_NARROW = str.maketrans("（）［］【】；：，、", "()[][];:,,")

_Target = tuple[Location, int]
"""A note's place, and the index of one of its targets."""


def edits_for(
    plan: Plan, moves: Sequence[Move], added: Mapping[int, list[str]]
) -> dict[str, list[TextEdit]]:
    """Give the edits, by file, that make the moves and write out the `added` waits."""
    editors = {each.path: _Editor(each) for each in plan.change.task_files}

    def editor(item: Task | Phase) -> _Editor:
        return editors[item.location.file]

    dropped: defaultdict[int, set[_Target]] = defaultdict(set)
    for move in moves:
        match move:
            case Drop(at, note, index):
                dropped[at].add((note.location, index))
            case Parallel(tasks):
                for at in tasks:
                    editor(plan.tasks[at]).mark_parallel(plan.tasks[at])
            case Concurrent(at):
                editor(plan.phases[at]).mark_heading(plan.phases[at], "concurrent")
            case Rewire(at):
                editor(plan.phases[at]).mark_heading(plan.phases[at], marker(move))
    for at in sorted({*dropped, *added}):
        names = [in_note(each) for each in added.get(at, ())]
        editor(plan.tasks[at]).change_waits(plan.tasks[at], dropped[at], names)
    return {path: each.edits for path, each in editors.items() if each.edits}


class _Editor:
    """Gathers the edits of one file."""

    def __init__(self, document: Document) -> None:
        self.edits: list[TextEdit] = []
        self._path, self._comments = document.path, _comments(document.text)
        self._written = _blanked(document.text, self._comments)
        """With spaces in place of comments, which are no part of a note or a heading."""
        self._text = self._written.translate(_NARROW)
        """For finding things, with full-width punctuation as ASCII."""
        self._starts = [0, *(found.end() for found in re.finditer("\n", document.text))]

    def mark_parallel(self, task: Task) -> None:
        if task.source and not task.parallel:
            found = _ID.match(task.source.text) if task.id else None
            place = task.source.locate(found.end() if found else 0)
            self.edits.append(TextEdit(place, place, " [P]" if found else "[P] "))

    def mark_heading(self, phase: Phase, text: str) -> None:
        start = self._offset(phase.location)
        line = self._text[start : self._line_end(start)].rstrip()
        if text.startswith("after") and (found := _AFTER.search(line)):
            self._replace(
                start + found.start(), start + found.start() + len(found[0].rstrip()), text
            )
            return
        if line.rstrip("#").endswith(" "):  # The heading is closed: `## Title ##`.
            line = line.rstrip("#").rstrip()
        self._replace(start + len(line), start + len(line), f" [{text}]")

    def change_waits(self, task: Task, dropped: Collection[_Target], names: list[str]) -> None:
        """Write again each note that gains or loses a target, and no other."""
        if not task.notes and task.source:
            place = task.source.locate(len(task.source.text))
            self.edits.append(TextEdit(place, place, f" (after: {', '.join(names)})"))
            return
        host = next((note for note in task.notes if note.key == "after"), task.notes[-1])
        for start, end, parts in self._parentheses(task):
            new = [
                _reworded(note, part[0], dropped, names if note is host else [])
                if note
                else part[0]
                for note, part in parts
            ]
            if any(new):
                self._reword([part for _, part in parts], new)
            else:
                self._erase(start, end + 1)

    def _reword(self, parts: Sequence[re.Match[str]], new: Sequence[str]) -> None:
        """A note that goes takes a separator with it: the one before it, if a note stays there."""
        first_kept = next(at for at, text in enumerate(new) if text)
        if first_kept:
            self._replace(parts[0].start(), parts[first_kept].start(), "")
        for at in range(first_kept, len(parts)):
            part, text = parts[at], new[at]
            if not text:
                self._replace(parts[at - 1].end(), part.end(), "")
            elif text.startswith(f"{part[0]};"):
                self._replace(part.end(), part.end(), text.removeprefix(part[0]))
            elif text != part[0]:
                self._replace(*part.span(), text)

    def _parentheses(
        self, task: Task
    ) -> Iterator[tuple[int, int, list[tuple[Note | None, re.Match[str]]]]]:
        """Yield where each pair opens and closes, and its parts as written, with their notes.

        A part whose key nobody knows, such as `owner: sre`, has no note.
        """
        groups: defaultdict[int, dict[int, Note]] = defaultdict(dict)
        for note in task.notes:
            offset = self._offset(note.location)
            groups[self._text.rfind("(", 0, offset)][offset] = note
        for start, notes in groups.items():
            end = self._text.find(")", start)
            parts = list(self._parts(start, end, notes)) if 0 <= start < end else []
            ends = [part.end() for part in parts]
            held = {bisect_right(ends, offset): note for offset, note in notes.items()}
            if len(held) == len(notes) and max(held) < len(parts):
                yield start, end, [(held.get(at), part) for at, part in enumerate(parts)]

    def _parts(self, start: int, end: int, notes: Collection[int]) -> Iterator[re.Match[str]]:
        """Split what a pair of parentheses holds. `notes` are the offsets where notes begin."""
        joints = (
            joint.start()
            for joint in _JOINT.finditer(self._text, start, end)
            if joint[0] == ";" or joint["key"] or joint.end() in notes
        )
        for before, after in pairwise((start, *joints, end)):
            if part := _PART.search(self._written, before + 1, after):
                yield part

    def _erase(self, start: int, end: int) -> None:
        """Remove parentheses with their emphasis, and their line if nothing else is on it."""
        text = self._text
        while text[start - 1] in "*_" and text[end : end + 1] == text[start - 1]:
            start, end = start - 1, end + 1
        first, last = text.rfind("\n", 0, start) + 1, self._line_end(end)
        lead = text[first:start].rstrip()
        if (
            _EMPTY_BULLET.fullmatch(lead)
            and not text[end:last].strip()
            and not self._within(first, last)
        ):
            self._replace(first - 1, last, "")
        else:
            self._replace(first + len(lead) if lead else start, end, "")

    def _replace(self, start: int, end: int, text: str) -> None:
        """Put text in place of a stretch, but for the comments in it, which are not touched."""
        comments = self._within(start, end)
        for comment in comments:
            gap = " " * (bool(text) or self._text[start - 1] not in "(\n")
            self.edits.append(
                TextEdit(self._place(start), self._place(comment.start()), text + gap)
            )
            start, text = comment.end(), ""
        if comments and self._text[end : end + 1].isalnum():
            text = " "
        self.edits.append(TextEdit(self._place(start), self._place(end), text))

    def _within(self, start: int, end: int) -> list[re.Match[str]]:
        first, last = (bisect_left(self._comments, at, key=re.Match.start) for at in (start, end))
        return self._comments[first:last]

    def _offset(self, place: Location) -> int:
        return self._starts[place.line - 1] + place.column - 1

    def _place(self, offset: int) -> Location:
        line = bisect_right(self._starts, offset)
        return Location(self._path, line, offset - self._starts[line - 1] + 1)

    def _line_end(self, offset: int) -> int:
        end = self._text.find("\n", offset)
        return len(self._text) if end < 0 else end


def _comments(text: str) -> list[re.Match[str]]:
    found = _CODE_OR_COMMENT.finditer(text, 0, text.rfind("-->") + len("-->"))
    return [each for each in found if each["comment"]]


def _blanked(text: str, comments: Sequence[re.Match[str]]) -> str:
    pieces, done = [], 0
    for each in comments:
        pieces += [text[done : each.start()], " " * len(each[0])]
        done = each.end()
    return "".join((*pieces, text[done:]))


def _reworded(note: Note, text: str, dropped: Collection[_Target], names: list[str]) -> str:
    """Give the notes that take this one's place, once it loses some targets and gains `names`."""
    if note.key != "after":
        return f"{text}; after: {', '.join(names)}" if names else text
    targets = targets_of(note)
    kept = [each for at, each in enumerate(targets) if (note.location, at) not in dropped]
    if kept + names == targets:
        return text
    key = "depends on" if text.lower().startswith("depends") else "after:"
    return f"{key} {', '.join(kept + names)}" if kept or names else ""
