"""What a task file says that did not reach the model, and which tasks that bears on."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from veriplan import (
    ORDER_KEYS,
    Directory,
    Finding,
    Location,
    Note,
    Passage,
    Plan,
    Rule,
    Task,
    Unread,
    UnresolvedError,
)
from veriplan.model import Model
from veriplan.wording import narrow, within_edits
from veriplan_plans.durations import read_span
from veriplan_plans.markdown.blocks import BOX
from veriplan_plans.markdown.near_flags import near_flags
from veriplan_plans.markdown.notes import (
    DATA_KEYS,
    MISSPELT_NOTE,
    ONLY_TEXT,
    blanked,
    order_note,
    read_notes,
    read_targets,
)
from veriplan_plans.markdown.stated_order import StatedOrder, may_state_order
from veriplan_plans.markdown.statements import INDENTED_BLOCK, claims_outside
from veriplan_plans.markdown.tasks import MISPLACED_TASK, Prose
from veriplan_plans.sentences.examples import TWO_TASKS
from veriplan_plans.sentences.opaque import hide_code
from veriplan_plans.sentences.patterns import lazy
from veriplan_plans.sentences.tokens import DOTTED

_ALIASES = {
    "after": "dependson depends deps dependencies blockedby waitsfor waitfor prerequisite prereq",
    "needs": "requires onsuccess ifsucceeded ifsucceeds",
    "on-failure": "iffailed iffails onfail onerror",
    "unless": "skipif",
}
_WORDS = frozenset({"user", "users", "used", "seeds", "steps", "ready", "tasks", "heads", "leads"})
"""Each is one letter from a key, and more likely meant as written."""

_START = lazy(r"(?<=[(\[{;,])|(?<![\w-])(?=[\w-]{2,14}[*_]{0,2} ?:)")
_HEADS = tuple(map(lazy, (r"[^:\n]{2,16}:", r"\s*\S{2,14}", r"[^\d\n]{2,16}(?=\d)")))
_VALUE = lazy(r"[\s*_:;.,)(=]*((?:[^;()\[\]{}\n,]|,(?! ?[a-zA-Z-]{2,20}:)){0,300})")
_CLOSED = lazy(r"[^(\[{]{0,300}[)\]}]")
_NAMES = r"[`\w./*:-]+(?:(?:, ?| and )[`\w./*:-]+)*"
_SHAPES = {
    "success": r"[\d.]+ ?%|0?\.\d+",
    "sets": r"[`!]?[^\W\d]\w*`?(?: ?=.*|,.*)?",
    "requires": r"[`!]?[^\W\d]\w*`?(?: ?[=<>!≥≤≠].*|,.*)?",
    "reads": _NAMES,
    "writes": _NAMES,
    "uses": _NAMES,
}
_IDS = lazy(r"[*`]*(?:(?:tasks?|phases?) )?t?(?:\d[\d.]*[a-z]?\b|\w?\.\d|\w\d+\.\d)", re.IGNORECASE)
_SURE_ID = lazy(r"[*`]*(?:t\d|\d+\.\d|(?:task|phase)s? \d)", re.IGNORECASE)
_INNER_ID = lazy(rf"(?<![\w./-])t?({DOTTED})(?![\w%])|\b(phase \d+)", re.IGNORECASE)
_MEASURE = lazy(r"[*`]*[\d.]+ ?(?:%|(?:ms|[kmg]i?b)\b)", re.IGNORECASE)
"""The value of `(before: 70%, after: 87.9%)`, which is no id."""


class NearNote(NamedTuple):
    meant: Note
    span: tuple[int, int]
    problem: str
    keyed: bool
    """It has a colon. Without one, `(uses Redis)` may well be plain English."""


def near_notes(rest: Passage, keys: frozenset[str], directory: Directory) -> Iterator[NearNote]:
    """Find a key, or a slip for one, before the kind of value that it takes."""
    text = narrow(rest.text)
    shown, done = hide_code(text), 0
    for start in (found.start() for found in _START.finditer(shown)):
        opened = shown[start - 1 : start] in ("(", "[", "{")
        if start >= done and (near := _near_note(rest, text, shown, start, keys, directory)):
            enclosed = opened or _CLOSED.match(shown, start)
            orders = near.meant.key in ORDER_KEYS and _SURE_ID.match(near.meant.value)
            if enclosed or (near.keyed and orders):
                done = near.span[1]
                yield near


def _near_note(
    rest: Passage, text: str, shown: str, start: int, keys: frozenset[str], directory: Directory
) -> NearNote | None:
    for head in filter(None, (pattern.match(shown, start) for pattern in _HEADS)):
        letters = re.sub(r"[^a-z]", "", head[0].lower())
        keyed = ":" in head[0]
        for key in _meant(letters, keys):
            found = _VALUE.match(text, head.end())
            value = found[1].strip() if found else ""
            exact = head[0].strip(" *_").lower() == f"{key}:"
            guards = exact and _is_meant_as_guard(key, value, directory)
            if found and (guards or _fits(key, value, keyed=keyed)):
                targets = read_targets(value, any_of=True) if key in ORDER_KEYS else ()
                note = Note(key, value, rest.cut(start, found.end()).location, targets)
                return NearNote(note, (start, found.end()), _problem(note, exact=exact), keyed)
    return None


@lru_cache(maxsize=4096)
def _meant(letters: str, keys: frozenset[str]) -> list[str]:
    spellings = [(key.replace("-", ""), key) for key in (*ORDER_KEYS, *sorted(keys))]
    spellings += [(each, key) for key, aliases in _ALIASES.items() for each in aliases.split()]
    spellings.sort(key=lambda pair: pair[0] != letters)
    return [
        key
        for spelling, key in (() if letters in _WORDS else spellings)
        if within_edits(letters, spelling, 1 + (len(spelling) > 7))
    ]


def _is_meant_as_guard(key: str, value: str, directory: Directory) -> bool:
    """Tell `(needs: either 1.1 or 1.2)` and `(on-failure: any)` from `(needs: a review)`."""
    if key == "on-failure":  # It is not English, as the other keys are.
        return not any(near_flags(f"({key}: {value})"))
    names = ((found[1] or found[2]).lower() for found in _INNER_ID.finditer(value))
    return key in ("needs", "unless") and any(name in directory for name in names)


def _fits(key: str, value: str, *, keyed: bool) -> bool:
    if key in ORDER_KEYS:
        return bool((_IDS if keyed else _SURE_ID).match(value)) and not _MEASURE.match(value)
    if key == "takes":
        return read_span(value) is not None
    if key in DATA_KEYS:
        # The slip may be the `;` before the next note.
        first = re.sub(r"\W? ?[a-z-]{4,10}: .*", "", value)
        return bool(re.fullmatch(_SHAPES[key], first))
    return keyed and bool(value)


def _problem(note: Note, *, exact: bool) -> str:
    if note.key in ORDER_KEYS and not order_note(note.key, note.value, note.location):
        if note.key == "needs" and note.targets:
            return "`or` joins single tasks, and cannot share a note with a list or a range"
        return "it holds more than task ids"
    if exact:
        return "it does not stand in its task's parentheses, with nothing but notes beside it"
    return "that is not how the key is written"


_WORTH_A_LOOK = lazy(
    r"[\d:#(\[\]){}（【]|(?i:parallel|concurrent|simultaneous|same time|order|on.failure)"
)
_NOTE_OR_LINE = lazy(r"[(\[{;,:\n]|(?i:on.failure)")
_BOX_LINE = lazy(rf"[^\w\n]{{0,9}}(?:\w[^\w\n]{{0,3}})?{BOX.pattern}[ \t]+\S")
_ID_LINE = lazy(
    rf"(?P<box>.{{0,10}}?(?:[\[\]☐☑)][ \t]+|\]))?[*|\s]*T?(?P<id>{DOTTED}|(?<=T)\d+)\b[.:*]*\s"
)
_HEADING_LINE = lazy(r"\S{0,3}#\S{0,2}(?: #+)? ?(?:(?i:phase |task )\d|\d+\.(?:\d+\.?)? \S)")
_MARKER = lazy(
    r"\[ ?(?:concurrent|parallel|after: ?(?:\d+|none)[\d, ]*) ?\](?![(\[])", re.IGNORECASE
)
_NEAR_P = lazy(r"(?<!\S)(?:[(\[{] ?P ?[)\]}]|\[PP?|\[PP\]|P\])(?!\S)")
_LEAD_LENGTH = 120
"""How much of the words above a list is read again with each of its items."""


MISSPELT_TASK = Rule(
    code="misspelt-task",
    severity="warning",
    cause="A line is nearly a task or a heading, and is read as text.",
    reason="The plan lacks it, so the claims that can see its neighbours are unchecked.",
    fix="Correct it, or put it in a code span.",
    place="tasks",
    bad="- [ ] 1.1 Build\n- [ 1.2 Ship",
    good=TWO_TASKS,
    baseline=True,
)


ORDER_IN_WORDS = Rule(
    code="order-in-words",
    severity="warning",
    cause="A task file states an order in words, and the plan does not have that order.",
    reason="Words do not shape the plan, so the claims that can see those tasks are unchecked.",
    fix="Add the note or marker that the message gives.",
    place="tasks",
    bad="- [ ] 1.1 [P] Build\n- [ ] 1.2 [P] Ship, which depends on 1.1",
    good="- [ ] 1.1 [P] Build\n- [ ] 1.2 [P] Ship (after: 1.1)",
    baseline=True,
)


def _is_plain_task(prose: Prose) -> bool:
    """Whether this is a task's own line, with no punctuation of a note and no order in words."""
    text = prose.source.text
    return prose.opens_task and not (_NOTE_OR_LINE.search(narrow(text)) or may_state_order(text))


class UnreadTasks:
    """Looks through the prose of a plan's task files, once the plan itself is read."""

    def __init__(self, plan: Plan, keys: frozenset[str]) -> None:
        self._plan = plan
        self._keys = keys
        self._members: dict[int, tuple[int, ...]] = {}

    def findings(self, prose: Sequence[Prose]) -> Iterator[Finding]:
        lead = ""
        for each in prose:
            text = each.source.text
            lead = "" if each.opens_task else lead
            if _WORTH_A_LOOK.search(text) and not _is_plain_task(each):
                yield from self._in_prose(each, lead)
            if each.kind == "heading" or text.rstrip("*_ ").endswith((":", "：")):
                lead = text[-_LEAD_LENGTH:]
        for phase in self._plan.phases:
            yield from _in_list(phase.tasks)

    @cached_property
    def _model(self) -> Model:
        return Model(self._plan)

    @cached_property
    def _positions(self) -> dict[Location, int]:
        return {task.location: at for at, task in enumerate(self._plan.tasks)}

    def _own(self, prose: Prose) -> tuple[int, ...]:
        """Find the tasks that run for the task or the heading that some prose belongs to."""
        if id(prose.own) not in self._members:
            tasks = self._plan.tasks
            self._members[id(prose.own)] = tuple(
                at
                for root in map(self._positions.__getitem__, prose.own)
                for at, task in enumerate(tasks[root].walk(), root)
                if not task.subtasks
            )
        return self._members[id(prose.own)]

    def _in_prose(self, prose: Prose, lead: str) -> Iterator[Finding]:
        if prose.kind == "loose" and "SHALL" in prose.source.text.replace("MUST", "SHALL"):
            yield from claims_outside(prose.source, self._plan.directory)
        lost = list(self._lost_lines(prose))
        yield from (finding for _, finding in lost)
        source = blanked(prose.source, [span for span, _ in lost])
        near = (
            []
            if prose.kind == "heading"
            else list(near_notes(source, self._keys, self._plan.directory))
        )
        near = [each for each in near if each.keyed or self._is_about_the_plan(each.meant)]
        yield from (self._near_note(each, prose) for each in near)
        source = blanked(source, [each.span for each in near])
        if prose.kind != "heading":
            yield from _near_flags(source, prose)
        if may_state_order(source.text):
            stated, own = StatedOrder(self._model), self._own(prose)
            for lack in stated.lacks(source, own, lead, of_task=prose.kind == "task"):
                words = " ".join(lack.words.text.split())[:200]
                tasks = tuple(self._plan.tasks[at].location for at in lack.tasks)
                yield ORDER_IN_WORDS.finding(
                    message=f'"{words}" states an order that the plan does not have',
                    location=lack.words.location,
                    fix=f"To make it so, {lack.advice}. {ONLY_TEXT}",
                    unread=Unread("order", tasks),
                )

    def _lost_lines(self, prose: Prose) -> Iterator[tuple[tuple[int, int], Finding]]:
        """Find the lines that were meant as a task or a heading."""
        source = prose.source
        for found in re.finditer(r".+", hide_code(narrow(source.text))):
            line = found[0]
            if prose.kind == "heading" or (prose.opens_task and not found.start()):
                continue
            if _BOX_LINE.match(line) or self._has_new_id(line, prose):
                what, spelling = "task", "`- [ ] 1.1 Task`"
            elif _HEADING_LINE.match(line) or (prose.kind != "task" and _MARKER.search(line)):
                what, spelling = "heading", "`## 1. Title [concurrent]`"
            else:
                continue
            words = source.cut(*found.span())
            rule, message = MISSPELT_TASK, f"this looks like a {what}, but is read as text"
            fix = f"Write it as {spelling}, on a line of its own. {ONLY_TEXT}"
            if prose.kind == "code":
                rule = INDENTED_BLOCK
                noun = "checkbox" if what == "task" else what
                message = f"this {noun} is indented so far that Markdown takes it for code"
                fix = f"Indent it less to make it a {what}, or fence it if it is an example."
            notes = tuple(read_notes(words, self._keys).notes)
            unread = Unread("task" if what == "task" else "order", prose.around, notes)
            yield (
                found.span(),
                rule.finding(message, words.location, fix, unread=unread),
            )

    def _has_new_id(self, line: str, prose: Prose) -> bool:
        """Whether a line opens with an id that no task has, behind a damaged box or in its turn."""
        found = _ID_LINE.match(line)
        if not found or found["id"] in self._plan.directory:
            return False
        stem, _, last = found["id"].rpartition(".")
        beside = [int(last) - 1, int(last) + 1] if last.isdigit() and len(last) < 9 else []
        names = (f"{stem}.{each}" if stem else f"{each:0{len(last)}}" for each in beside)
        return bool(found["box"]) or any(name in self._plan.directory for name in names)

    def _is_about_the_plan(self, note: Note) -> bool:
        """Tell `(after 1.1)` and `(reads db)` from English, by whether the plan has those names."""
        if note.key in ORDER_KEYS:
            return bool(self._targets(note))
        names = re.findall(r"[^\W\d][\w./-]*", note.value)[:1]
        return note.key in ("takes", "success") or not self._data_names.isdisjoint(names)

    @cached_property
    def _data_names(self) -> set[str]:
        values = (note.value for task in self._plan.tasks for note in task.notes)
        names = {name for value in values for name in re.findall(r"[^\W\d][\w./-]*", value)}
        return names.union(self._model.variables.kinds)

    def _targets(self, note: Note) -> tuple[int, ...]:
        directory = self._plan.directory
        with suppress(UnresolvedError):
            return directory.all_members(
                it for ref in note.targets for it in directory.resolve(ref)
            )
        return ()

    def _near_note(self, near: NearNote, prose: Prose) -> Finding:
        note = near.meant
        written = " ".join(prose.source.text[slice(*near.span)].split())
        message = f"({written}) is read as text, not as a note: {near.problem}"
        if note.key in ORDER_KEYS and "more than" in near.problem:
            fix = f"List only ids, as in ({note.key}: 1.1, 1.2), and split notes with `;`."
        elif "`or`" in near.problem:
            fix = "Split it into notes that must all be met: (needs: 1.1; needs: 1.2 or 1.3)."
        else:
            fix = f"Write {note} on the task's line."
        fix += f" {ONLY_TEXT}"
        if note.key == "after" and prose.own and (first := self._targets(note)):
            if StatedOrder(self._model).ordered(first, self._own(prose)):  # Nothing was lost.
                return MISSPELT_NOTE.finding(message, note.location, fix, evidence="heuristic")
        unread = Unread("order", prose.own if prose.kind == "task" else prose.around, (note,))
        return MISSPELT_NOTE.finding(message, note.location, fix, unread=unread)


def _near_flags(source: Passage, prose: Prose) -> Iterator[Finding]:
    for span, meant in near_flags(hide_code(narrow(source.text))):
        words = source.cut(*span)
        written, of_task = " ".join(words.text.split()), prose.kind == "task"
        problem = "that is not how it is written"
        if written.lower() == meant:
            problem = "it is not in its task's parentheses, beside notes that agree with it"
        where = f"({meant}) on the task's line" if of_task else f"[{meant}] on a heading"
        yield MISSPELT_NOTE.finding(
            f"({written}) is read as text, not as a note: {problem}",
            words.location,
            f"Write {where}. {ONLY_TEXT}",
            unread=Unread("order", prose.own if of_task else prose.around or None),
        )


def _in_list(tasks: Sequence[Task], parent: Task | None = None) -> Iterator[Finding]:
    """Find what only neighbours show: a damaged `[P]`, or an id at odds with its indent."""
    padded = (None, *tasks, None)
    for before, task, after in zip(padded, tasks, padded[2:], strict=False):
        beside_one = bool((before and before.parallel) or (after and after.parallel))
        if not task.parallel and (mark := _near_p(task, beside_one)):
            beside = filter(None, (before, after))
            message = f"{mark} is not a task's marker, so it changes nothing"
            fix = f"Write [P] after the id, or [concurrent] on the heading. {ONLY_TEXT}"
            unread = Unread("order", tuple(each.location for each in (task, *beside)))
            yield MISSPELT_NOTE.finding(message, task.location, fix, unread=unread)
        if parent and _are_peers(parent, task):
            yield _misnested(task, parent, "a peer of", "is indented under it", "Indent it less")
        if task.subtasks:
            yield from _in_list(task.subtasks, task)
    for above, task in pairwise(tasks):
        if above.id and task.id and task.id.startswith(f"{above.id}.") and "." in above.id:
            yield _misnested(task, above, "a part of", "is not indented under it", "Indent it")


def _near_p(task: Task, beside_one: bool) -> str | None:
    if not (beside_one or "P" in task.text or "[" in task.text):
        return None
    text = hide_code(narrow(task.text))
    if found := _NEAR_P.search(text) or _MARKER.search(text):
        return found[0]
    words = (*text.split(), *re.findall(r"\S\[P\]", text)) if beside_one else ()
    near = (word for word in words if within_edits(word.upper(), "[P]", 1))
    return next((word for word in near if not re.fullmatch(r"\[P\d\]", word)), None)


def _are_peers(parent: Task, task: Task) -> bool:
    if not (parent.id and task.id and "." in parent.id) or task.id.startswith(parent.id + "."):
        return False
    return not (task.id.startswith(parent.id) and task.id[len(parent.id) :].isalpha())


def _misnested(task: Task, other: Task, number: str, indent: str, action: str) -> Finding:
    return MISPLACED_TASK.finding(
        message=f"{task.label} is numbered as {number} {other.label}, but {indent}",
        location=task.location,
        fix=f"{action}, or give it another number.",
        unread=Unread("order", (other.location, task.location)),
    )
