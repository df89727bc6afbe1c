"""The notes in a task's parentheses: `(needs: 1.1; takes: 2h)`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from veriplan import ORDER_KEYS, Location, Note, Passage, Ref, Rule
from veriplan.wording import PHASE, narrow
from veriplan_plans.sentences.opaque import hide_code
from veriplan_plans.sentences.patterns import lazy
from veriplan_plans.sentences.tokens import DASHES, DOTTED
from veriplan_plans.sentences.words import CJK_AND, CJK_TASK

ONLY_TEXT = "If it is only text, put it in a code span or a fenced block."
DATA_KEYS = frozenset({"takes", "success", "reads", "writes", "sets", "requires", "uses"})
"""These keep their values for plugins, which may declare more."""
FLAGS = ("stop-on-failure", "continue-on-failure", "always")
"""These have no value."""
MOST_RETRIES = 99
_KEYS = "|".join((*ORDER_KEYS, *sorted(DATA_KEYS), "retries"))
_FLAG = lazy(rf"[\s*_]*({'|'.join(FLAGS)})[\s*_]*(?=[;,]|$)", re.IGNORECASE)
_NEAR_FLAG = lazy(r"(?:stop|continue)\W?on\W?(?:fail|err)", re.IGNORECASE)

_GROUP = lazy(r"\(([^()]*)\)")
_KEYED = lazy(
    r"[\s*_]*(depends\s+on\b|[a-z][a-z _-]{0,20}(?=[\s*]*:))"
    r"[\s*_]*:?[*_]*",
    re.IGNORECASE,
)
_JOINT = lazy(
    r";|,(?=[\s*_]{0,9}(?:depends\s+on\b|[a-z][a-z _-]{0,20}\*{0,2} ?:\*{0,2}\s"
    rf"|(?:{_KEYS})\*{{0,2}} ?:)|{_FLAG.pattern})",
    re.IGNORECASE,
)
_INNER_KEY = lazy(rf"(?:{_KEYS})[*_]{{0,3}} ?:|depends on\b|{_NEAR_FLAG.pattern}", re.IGNORECASE)
_NAME = rf"(?:(phases? )|tasks? )?t?({DOTTED}|\d+)"
_TARGET = lazy(rf"{_NAME}(?: ?(?:[{DASHES}]|--|\.\.|through|to) ?{_NAME})?\.?")


MISSPELT_NOTE = Rule(
    code="misspelt-note",
    severity="warning",
    cause="A note or marker is nearly, but not quite, one that veriplan knows.",
    reason="It is read as text, so the claims that can see its tasks are unchecked.",
    fix="Correct it.",
    place="tasks",
    bad="- [ ] 1.1 Build\n- [ ] 1.2 Ship (neds: 1.1)",
    good="- [ ] 1.1 Build\n- [ ] 1.2 Ship (needs: 1.1)",
    baseline=True,
)


class Noted(NamedTuple):
    description: str
    notes: list[Note]
    rest: Passage
    """The text as written, with spaces in place of the notes."""


def read_notes(source: Passage, keys: frozenset[str] = DATA_KEYS) -> Noted:
    """Take the notes out of a task's text.

    Parentheses are read if each part of them is a flag or `key: value`, and the keys that nobody
    knows stay text. Words with no key could qualify the notes beside them, so then none is read.
    """
    text = narrow(source.text)
    if "(" not in text:
        return Noted(" ".join(source.text.split()), [], source)
    notes: list[Note] = []
    pieces: list[str] = []
    rest, done = [], 0
    for group in _GROUP.finditer(hide_code(text)):
        spans = list(_parts(group))
        parts = [Passage(text, source.file, source.anchors).cut(*span) for span in spans]
        read = [_note(part, keys) for part in parts]
        if not any(read) or not all(
            it or _KEYED.match(part.text) for it, part in zip(read, parts, strict=True)
        ):
            continue
        if at_odds([*notes, *filter(None, read)]):
            continue
        notes += filter(None, read)
        start, end = _with_emphasis(text, *group.span())
        others = [span for span, note in zip(spans, read, strict=True) if not note]
        pieces.append(source.text[done:start].rstrip())
        if others:
            pieces.append(f" ({'; '.join(source.text[a:b].strip() for a, b in others)})")
        rest += [span for span in spans if span not in others] if others else [(start, end)]
        done = end
    description = " ".join("".join((*pieces, source.text[done:])).split())
    return Noted(description, notes, blanked(source, rest))


def at_odds(notes: Iterable[Note]) -> bool:
    """Whether the notes of one task or heading say both to stop and to continue."""
    return {note.key for note in notes}.issuperset(FLAGS[:2])


def blanked(source: Passage, spans: list[tuple[int, int]]) -> Passage:
    """Put spaces in place of some spans, which are in order and do not overlap."""
    if not spans:
        return source
    pieces: list[str] = []
    done = 0
    for start, end in spans:
        pieces += source.text[done:start], re.sub(r"[^\n]", " ", source.text[start:end])
        done = end
    return Passage("".join((*pieces, source.text[done:])), source.file, source.anchors)


def note_end(text: str, start: int) -> int:
    """Find where the note that starts at an offset of narrowed text ends."""
    close = text.find(")", start) % (len(text) + 1)
    joint = _JOINT.search(text, start, close)
    return start + len(text[start : joint.start() if joint else close].rstrip())


def _with_emphasis(text: str, start: int, end: int) -> tuple[int, int]:
    while start and text[start - 1] in "*_" and text[end : end + 1] == text[start - 1]:
        start, end = start - 1, end + 1
    return start, end


def _parts(group: re.Match[str]) -> Iterator[tuple[int, int]]:
    first, last = group.span(1)
    joints = (found.start() for found in _JOINT.finditer(group.string, first, last))
    for before, end in pairwise((first - 1, *joints, last)):
        if group.string[before + 1 : end].strip():
            yield before + 1, end


def read_targets(value: str, *, any_of: bool = False, phases: bool = False) -> tuple[Ref, ...]:
    """Read a list of ids and ranges; empty if it holds anything else."""
    text = re.sub(CJK_TASK, "task ", re.sub(CJK_AND, ",", value.lower()))
    text = " ".join(re.sub(r"[*`]", "", text).split())
    text = re.sub(r"\b(?:and|or)\b|&" if any_of else r"\band\b|&", ",", text)
    refs = []
    for item in filter(None, map(str.strip, text.split(","))):
        found = [_TARGET.fullmatch(item)]
        for match in found if found[0] else map(_TARGET.fullmatch, item.split()):
            if not match:
                return ()
            phases = phases or (match[1] or "").startswith("phases")
            prefix = PHASE if match[1] or phases else ""
            refs.append(Ref(prefix + match[2], match[4] and prefix + match[4]))
    return tuple(refs)


def order_note(key: str, value: str, location: Location, *, heading: bool = False) -> Note | None:
    """Read a note that names tasks. On a heading, a bare number is a phase.

    `needs` takes a list or alternatives, never both: `1.1, 1.2 or 1.3` could mean two things.
    """
    if heading:
        value = re.sub(r"(?<![\w.])(?<!task )(?<!phase )(?=\d+[a-z]?(?![\w.]))", PHASE, value)
    choices = re.split(r",? or ", value.lower()) if key == "needs" else [value]
    read = [read_targets(each, any_of=key in ("on-failure", "unless")) for each in choices]
    any_of = len(read) > 1
    if not all(read) or (any_of and any(refs[1:] or refs[0].last for refs in read)):
        return None
    return Note(key, value, location, tuple(ref for refs in read for ref in refs), any_of)


def failure_note(key: str, value: str, location: Location) -> Note | None:
    """Read a flag or `retries`."""
    counted = key == "retries" and re.fullmatch(r"[0-9]{1,9}", value)
    if (key in FLAGS and not value) or (counted and int(value) <= MOST_RETRIES):
        return Note(key, value, location)
    return None


def _note(part: Passage, keys: frozenset[str]) -> Note | None:
    if flag := _FLAG.fullmatch(part.text):
        return Note(flag[1].lower(), "", part.location)
    if not (keyed := _KEYED.match(part.text)):
        return None
    key, value = " ".join(keyed[1].lower().split()), " ".join(part.text[keyed.end() :].split())
    key = "after" if key == "depends on" else key
    if key in ORDER_KEYS:
        return order_note(key, value, part.location)
    if key == "retries":
        return failure_note(key, value.strip("*`"), part.location)
    # A second note must not vanish into the value of the first.
    hides = _INNER_KEY.search(hide_code(value)) or (key == "requires" and read_targets(value))
    return Note(key, value, part.location) if key in keys and value and not hides else None
