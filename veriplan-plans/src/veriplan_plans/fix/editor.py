"""The one editor of task lines, phase headings and ids.

It gives edits and writes nothing. All that an edit is not about stays as it was, comments too.
Whether the new text reads as it was meant to is for a second check to say.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from veriplan import Document, Location, Note, Phase, Plan, Ref, Task
from veriplan.wording import PHASE, label, narrow
from veriplan_plans.text_edits import TextEdit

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
_BOX = re.compile(r"\[([ \t]*)(?:([^\]\s])[ \t]*)?\][\s>]*")

NoteTarget = tuple[Location, int]
"""A note's place, and the index of one of its targets."""


class Editor:
    """Gives edits to the task files of a plan. No edits: the text has no place for them."""

    def __init__(self, plan: Plan) -> None:
        self._files = {each.path: _File(each) for each in plan.change.task_files}
        self._documents = {each.path: each for each in plan.change.documents}

    def change_notes(
        self, task: Task, key: str, add: Sequence[str] = (), drop: Collection[NoteTarget] = ()
    ) -> list[TextEdit]:
        """Take targets out of a task's notes, and add values under a key.

        Values extend the note with that key, or join the other notes, or get new parentheses.
        """
        if not (task.source and (file := self._files.get(task.location.file))):
            return []
        groups = list(file.parentheses(task))
        notes = [note for _, _, parts in groups for note, _ in parts if note]
        alike = [note for note in notes if note.key == key and not note.any_of]
        host, edits = (alike or notes)[-1] if notes else None, list[TextEdit]()
        for start, end, parts in groups:
            new = [
                _reworded(note, part[0], key, add if note is host else (), drop)
                if note
                else part[0]
                for note, part in parts
            ]
            matches = [part for _, part in parts]
            edits += file.reword(matches, new) if any(new) else file.erase(start, end + 1)
        if add and not host:
            place = task.source.locate(len(task.source.text))
            edits.append(TextEdit(place, place, f" ({key}: {', '.join(add)})"))
        return edits

    def add_flag(self, task: Task, flag: str) -> list[TextEdit]:
        """Add a note with no value, such as `always`, beside the task's other notes."""
        if not (task.source and (file := self._files.get(task.location.file))):
            return []
        ends = [
            part.end() for _, _, parts in file.parentheses(task) for note, part in parts if note
        ]
        place = file.place(ends[-1]) if ends else task.source.locate(len(task.source.text))
        return [TextEdit(place, place, f"; {flag}" if ends else f" ({flag})")]

    def number(self, task: Task, name: str) -> list[TextEdit]:
        """Write an id on a task that has none."""
        if not (task.source and (file := self._files.get(task.location.file))):
            return []
        gap = "" if file.raw.endswith((" ", "\t"), 0, file.offset(task.location)) else " "
        return [TextEdit(task.location, task.location, gap + name + " " * bool(task.source.text))]

    def renumber(self, start: Location, end: Location, name: str) -> list[TextEdit]:
        """Put a name's number in place of another, in any file of the change.

        The underscores of `t1_1` stay, and an id that loses its dot gains a `T`, to stay an id.
        """
        if start.file not in self._files:
            self._files[start.file] = _File(self._documents[start.file])
        file, number = self._files[start.file], name.removeprefix(PHASE)
        first = file.offset(start)
        old = file.narrowed[first : file.offset(end)]
        if "_" in old:
            number = number.replace(".", "_")
        elif "." in old and "." not in name and file.narrowed[first - 1].lower() != "t":
            number = label(name)
        return [TextEdit(start, end, number)]

    def mark_parallel(self, task: Task) -> list[TextEdit]:
        if task.parallel or not task.source:
            return []
        found = _ID.match(task.source.text) if task.id else None
        place = task.source.locate(found.end() if found else 0)
        return [TextEdit(place, place, " [P]" if found else "[P] ")]

    def mark_heading(self, phase: Phase, marker: str) -> list[TextEdit]:
        """Add a marker such as `concurrent`. An `after: ...` takes the place of the old one."""
        file = self._files[phase.location.file]
        start = file.offset(phase.location)
        line = file.text[start : file.line_end(start)].rstrip()
        if marker.startswith("after") and (found := _AFTER.search(line)):
            start += found.start()
            return list(file.replace(start, start + len(found[0].rstrip()), marker))
        if line.rstrip("#").endswith(" "):  # The heading is closed: `## Title ##`.
            line = line.rstrip("#").rstrip()
        return list(file.replace(start + len(line), start + len(line), f" [{marker}]"))

    def has_box(self, task: Task) -> bool:
        """A task that is a heading may have none."""
        return bool(self._box(task))

    def tick(self, task: Task, *, ticked: bool) -> list[TextEdit]:
        if task.checked == ticked or not (box := self._box(task)):
            return []
        file = self._files[task.location.file]
        start = box.start(2) if box[2] else box.start(1)
        end = start + bool(box[2] or box[1])
        edits = [TextEdit(file.place(start), file.place(end), "x" if ticked else " ")]
        if file.raw.startswith("][", box.end() - 1):  # Markdown would take `[x][P]` for a link.
            edits.append(TextEdit(file.place(box.end()), file.place(box.end()), " "))
        return edits

    def _box(self, task: Task) -> re.Match[str] | None:
        """Find the box just before a task's text, on its line or the one above."""
        if not (file := self._files.get(task.location.file)):
            return None
        above, end = file.starts[max(task.location.line - 2, 0)], file.offset(task.location)
        opening = file.narrowed.rfind("[", above, end)
        return _BOX.fullmatch(file.narrowed, opening, end) if opening >= 0 else None


class _File:
    """One task file. An offset means the same in each form of its text."""

    def __init__(self, document: Document) -> None:
        self._path, self.raw = document.path, document.text
        self.narrowed = narrow(self.raw)
        self.starts = [0, *(found.end() for found in re.finditer("\n", self.raw))]

    @cached_property
    def _comments(self) -> list[re.Match[str]]:
        found = _CODE_OR_COMMENT.finditer(self.raw, 0, self.raw.rfind("-->") + len("-->"))
        return [each for each in found if each["comment"]]

    @cached_property
    def _written(self) -> str:
        """With spaces in place of comments, which are no part of a note or a heading."""
        return _blanked(self.raw, self._comments)

    @cached_property
    def text(self) -> str:
        """For finding things: with no comments, and with full-width punctuation as ASCII."""
        return _blanked(self.narrowed, self._comments)

    def reword(self, parts: Sequence[re.Match[str]], new: Sequence[str]) -> Iterator[TextEdit]:
        """A note that goes takes a separator with it: the one before it, if a note stays there."""
        first_kept = next(at for at, text in enumerate(new) if text)
        if first_kept:
            yield from self.replace(parts[0].start(), parts[first_kept].start(), "")
        for at in range(first_kept, len(parts)):
            part, text = parts[at], new[at]
            if not text:
                yield from self.replace(parts[at - 1].end(), part.end(), "")
            elif text.startswith((f"{part[0]};", f"{part[0]},")):
                yield from self.replace(part.end(), part.end(), text.removeprefix(part[0]))
            elif text != part[0]:
                yield from self.replace(*part.span(), text)

    def parentheses(
        self, task: Task
    ) -> Iterator[tuple[int, int, list[tuple[Note | None, re.Match[str]]]]]:
        """Yield where each pair opens and closes, and its parts as written, with their notes.

        A part whose key nobody knows, such as `owner: sre`, has no note.
        """
        groups: defaultdict[int, dict[int, Note]] = defaultdict(dict)
        for note in task.notes:
            offset = self.offset(note.location)
            groups[self.text.rfind("(", 0, offset)][offset] = note
        for start, notes in groups.items():
            end = self.text.find(")", start)
            parts = list(self._parts(start, end, notes)) if 0 <= start < end else []
            ends = [part.end() for part in parts]
            held = {bisect_right(ends, offset): note for offset, note in notes.items()}
            if len(held) == len(notes) and max(held) < len(parts):
                yield start, end, [(held.get(at), part) for at, part in enumerate(parts)]

    def _parts(self, start: int, end: int, notes: Collection[int]) -> Iterator[re.Match[str]]:
        """Split what a pair of parentheses holds. `notes` are the offsets where notes begin."""
        joints = (
            joint.start()
            for joint in _JOINT.finditer(self.text, start, end)
            if joint[0] == ";" or joint["key"] or joint.end() in notes
        )
        for before, after in pairwise((start, *joints, end)):
            if part := _PART.search(self._written, before + 1, after):
                yield part

    def erase(self, start: int, end: int) -> Iterator[TextEdit]:
        """Remove parentheses with their emphasis, and their line if nothing else is on it."""
        text = self.text
        while text[start - 1] in "*_" and text[end : end + 1] == text[start - 1]:
            start, end = start - 1, end + 1
        first, last = text.rfind("\n", 0, start) + 1, self.line_end(end)
        lead = text[first:start].rstrip()
        if (
            _EMPTY_BULLET.fullmatch(lead)
            and not text[end:last].strip()
            and not self._within(first, last)
        ):
            yield from self.replace(first - 1, last, "")
        else:
            yield from self.replace(first + len(lead) if lead else start, end, "")

    def replace(self, start: int, end: int, text: str) -> Iterator[TextEdit]:
        """Put text in place of a stretch, but for the comments in it, which are not touched."""
        comments = self._within(start, end)
        for comment in comments:
            gap = " " * (bool(text) or self.text[start - 1] not in "(\n")
            yield (TextEdit(self.place(start), self.place(comment.start()), text + gap))
            start, text = comment.end(), ""
        if comments and self.text[end : end + 1].isalnum():
            text = " "
        yield (TextEdit(self.place(start), self.place(end), text))

    def _within(self, start: int, end: int) -> list[re.Match[str]]:
        first, last = (bisect_left(self._comments, at, key=re.Match.start) for at in (start, end))
        return self._comments[first:last]

    def offset(self, place: Location) -> int:
        return self.starts[place.line - 1] + place.column - 1

    def place(self, offset: int) -> Location:
        line = bisect_right(self.starts, offset)
        return Location(self._path, line, offset - self.starts[line - 1] + 1)

    def line_end(self, offset: int) -> int:
        end = self.text.find("\n", offset)
        return len(self.text) if end < 0 else end


def _blanked(text: str, comments: Sequence[re.Match[str]]) -> str:
    pieces, done = [], 0
    for each in comments:
        pieces += [text[done : each.start()], " " * len(each[0])]
        done = each.end()
    return "".join((*pieces, text[done:]))


def _reworded(
    note: Note, text: str, key: str, add: Sequence[str], drop: Collection[NoteTarget]
) -> str:
    """Give the text that takes a note's place, once it loses some targets and gains values."""
    more = add if note.key == key and not note.any_of else ()
    targets = targets_of(note) if note.targets else []
    kept = [each for at, each in enumerate(targets) if (note.location, at) not in drop]
    if kept != targets or (more and "phases" in text.lower()):  # `phases` covers all that follows.
        head = "depends on" if text.lower().startswith("depends") else f"{note.key}:"
        text = f"{head} {', '.join((*kept, *more))}" if kept or more else ""
    else:
        text = ", ".join((text, *more))
    if add and not more:
        return "; ".join(filter(None, (text, f"{key}: {', '.join(add)}")))
    return text


def in_note(name: str) -> str:
    """Write a name for a note. A bare `1.1` is an id there, but a bare `7` looks like a count."""
    return name if "." in name else label(name)


def targets_of(note: Note) -> list[str]:
    """List a note's targets, as the author spelt them where that is plain."""
    items = [each.strip() for each in note.value.split(",")]
    if len(items) == len(note.targets) and not re.search(r"phases|[*&]|and", note.value.lower()):
        return items
    return [_spell(ref) for ref in note.targets]


def _spell(ref: Ref) -> str:
    return "-".join(in_note(each) for each in (ref.first, ref.last) if each)
