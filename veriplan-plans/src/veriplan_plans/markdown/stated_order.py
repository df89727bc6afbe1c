"""Order that a task file states in words: `1.2 depends on 1.1`, `1.1 and 1.2 can run in parallel`.

Such words never shape the model. They are compared with it, so that an order which it lacks is
not lost in silence. Words that name no other task or phase of the plan are only text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from veriplan import Passage, UnresolvedError
from veriplan.model import Model
from veriplan.wording import PHASE, narrow
from veriplan_plans.markdown.notes import read_targets
from veriplan_plans.sentences.opaque import hide_opaque
from veriplan_plans.sentences.patterns import lazy
from veriplan_plans.sentences.tokens import DASHES, DOTTED

_ID = rf"(?:(?:phases?|tasks?) t?\d+(?:\.\d+)*[a-z]?|t?{DOTTED}|t\d+)(?![\w%]|\.\d)"
_MORE = (
    rf"(?:,? and |, ?| ?& ?| or | ?[{DASHES}] ?| through | to )(?:{_ID}|\d+(?=[ ,.)]|$)(?!\.\d))"
)
_NAMES = lazy(rf"(?<![a-z0-9./#@=-]){_ID}(?:{_MORE}){{0,50}}")
"""A list of ids and ranges, which is no part of a path, a version or a longer word."""
_CLAUSE = lazy(r"(?:[^.;!?\n]|\.(?=\w))+")
_ID_IN_CODE = lazy(rf"`({_ID})`")

# Each of these matches the words just before some names.
_FILLER = r"[ :*_]*(?:(?:the|both|all|of|on|for|by|to|completion|success|tasks?|steps?):? ){0,4}$"
_WAITS = lazy(
    r"(?:depend(?:s|ent|ing|ency|encies)?|\b(?:deps|after|once|until|blocked|waits?|needs?|requires?"
    rf"|follows?|(?<!the )following|prerequisites?|prereqs?)|依[赖賴存]于?|等待){_FILLER}"
    r"|\b(?:after|needs|on-failure): (?:[a-z]+ ){1,3}$"
)
_LEADS = lazy(
    rf"\b(?:before|blocks|unblocks|precedes?|prior|ahead|prerequisite (?:for|of)){_FILLER}"
)
_GUARDS = lazy(rf"\b(?:if|when|unless|once|after|should){_FILLER}")
_SKIPS = lazy(
    r"\b(?:skip(?:ped)?|stop|abort(?:ed)?|cancel(?:l?ed)?|halt|omit(?:ted)?)"
    r"(?: (?:it|this|this step|this task|here))? (?:if|when|unless)\b"
)
"""`skip this if`, which turns the condition around. `Stop the service if` does not."""
_GUARD_KEY = lazy(r"\b(?:unless|if): ?$")

# Each of these matches the words just after some names.
_OPENS_STATEMENT = lazy(r" (?:depends|needs|requires|waits|after|before|blocks)\b")
_FAILS = lazy(r" (?:has )?fail(?:s|ed)?\b")
_SUCCEEDS = lazy(r" (?:has )?(?:succeed(?:s|ed)?|pass(?:es|ed)?|is (?:green|successful))\b")

_AT_ONCE = lazy(
    r"\b(?:parallel\w*|concurrent\w*|simultaneous\w*|same time|alongside|any order)|[并並]行"
)
_BESIDE = lazy(rf"(?:{_AT_ONCE.pattern})[ *_]*(?:with|to|as|work|tasks|groups?)?{_FILLER}")
"""`in parallel with`, before some names."""
_CAN_RUN = (
    r"(?:(?:can|may|could|should|must|will|are|is|all|both|be|runs?|done|worked|on|executed"
    r"|developed|implemented|proceed|happen|start|independent|and|in|at|the|safe|to"
    r"|not|never|cannot)\W+){0,8}"
)
_AT_ONCE_NEXT = lazy(rf"[^a-z0-9]*(?:\([^()]*\) )?{_CAN_RUN}(?:{_AT_ONCE.pattern})")
"""`can run in parallel`, after some names."""
_THESE_AT_ONCE = lazy(
    rf"(?:\b(?:these|all|following|its) (?:tasks|steps|items)(?: below| above| here| in this \w+)? "
    rf"{_CAN_RUN}(?:{_AT_ONCE.pattern})|[(\[]{_CAN_RUN}(?:{_AT_ONCE.pattern})[)\]])"
)
"""`these tasks can run in parallel` or `(in parallel)`, with no names."""
_NEGATED = lazy(r"\b(?:not|never|no|cannot|without)\b|n't")
_ARROW = lazy(r"(?: \([^()]*\))? ?(?:-+>|=>|→|⇒|,? (?:and )?then) ?")
_LAST_JOINT = lazy(r"(?:,? and|,) (?!.*(?:,| and) )")
_REACH = 80
"""How many characters before some names may say how they are meant."""

_BARE_NAMES = lazy(rf"{_NAMES.pattern}(?: \([^()]*\))?\.?")
_ROW = lazy(rf"({_NAMES.pattern}) ?: ({_NAMES.pattern})\.?")
_WAITS_TITLE = lazy(r"\b(?:depend|deps\b|prereq|blocked by|waits? for|needs$|after$)|依[赖賴]")
"""A heading, or a table's column, above what tasks wait for."""

_MAY_STATE_ORDER = lazy(
    rf"(?:t|(?:phase|task)s?[\s`]+)\d|\d[a-z]?\.\d|\||{_AT_ONCE.pattern}", re.IGNORECASE
)


def may_state_order(text: str) -> bool:
    """Whether some prose has a name, a table or a word for "at once". The rest states no order."""
    return bool(_MAY_STATE_ORDER.search(narrow(text).replace("*", "")))


class Lack(NamedTuple):
    """An order that words state and the model does not have."""

    words: Passage
    tasks: Sequence[int]
    """Those that the missing note or marker would change."""
    advice: str


class _Names(NamedTuple):
    start: int
    end: int
    names: tuple[str, ...]
    members: tuple[int, ...]


_Advice = tuple[Sequence[int], str]
"""The `tasks` and the `advice` of a `Lack`."""


def _plain(text: str) -> str:
    """Lower the case and hide code, but for ids. Offsets stay as they are."""
    return hide_opaque(_ID_IN_CODE.sub(r" \1 ", narrow(text).replace("İ", "I").lower()))


def _words(plain: str) -> str:
    return " ".join(plain.replace("*", "").split())


def _list_end(text: str, names: re.Match[str]) -> int:
    """In "2 depends on 1.1, 1.3 depends on 1.2", the last id opens the next statement."""
    start, end = names.span()
    if _OPENS_STATEMENT.match(text, end) and (joint := _LAST_JOINT.search(names[0])):
        lead = text[max(0, start - _REACH) : start]
        if _WAITS.search(lead) or _LEADS.search(lead):
            return start + joint.start()
    return end


def _clauses(prose: Passage, lead: str, *, of_task: bool) -> Iterator[tuple[tuple[int, int], str]]:
    """Yield the span and the words of each clause. A list item or a table's row is made one."""
    plain, lead = _plain(prose.text), _words(_plain(lead))
    if lead.endswith(":") and _BARE_NAMES.fullmatch(_words(plain)):
        yield (0, len(plain)), f"{_CLAUSE.findall(lead)[-1].strip()} {_words(plain)}"
        return
    if _WAITS_TITLE.search(lead) and (row := _ROW.fullmatch(_words(plain))):
        yield (0, len(plain)), f"{row[1]} depends on {row[2]}"
        return
    yield from _rows(plain) if "|" in plain else ()
    for clause in _CLAUSE.finditer(plain.replace("\n", " ") if of_task else plain):
        yield clause.span(), _words(clause[0])


def _rows(plain: str) -> Iterator[tuple[tuple[int, int], str]]:
    """Read a table with tasks in its first column, and what they wait for in another."""
    column = None
    for line in re.finditer(r".+", plain):
        cells = [_words(cell) for cell in line[0].strip().strip("|").split("|")]
        if column is None:
            titles = (at for at, cell in enumerate(cells) if at and _WAITS_TITLE.search(cell))
            column = next(titles, None)
        elif column < len(cells) and (task := _NAMES.match(cells[0])):
            yield line.span(), f"{task[0]} depends on {cells[column]}"


class StatedOrder:
    def __init__(self, model: Model) -> None:
        self._model = model

    def lacks(
        self, prose: Passage, own: Sequence[int], lead: str, *, of_task: bool
    ) -> Iterator[Lack]:
        """Compare some prose with the model.

        `own` are its tasks: one task's, or a heading's. `lead` is the heading or the words that
        introduce it.
        """
        for span, text in _clauses(prose, lead, of_task=of_task):
            if lack := next(self._in_clause(text, own, of_task=of_task), None):
                yield Lack(prose.cut(*span), *lack)

    def _in_clause(self, text: str, own: Sequence[int], *, of_task: bool) -> Iterator[_Advice]:
        found = list(self._names(text))
        padded = (None, *found, None)
        for before, this, later in zip(padded, found, padded[2:], strict=False):
            gap = text[max(before.end if before else 0, this.start - _REACH) : this.start]
            after = text[this.end : later.start if later else None]
            # In a task's own text, the words are about that task unless an id opens them.
            subject = before.members if before and (not of_task or len(gap) < 30) else own
            if not subject and later:  # "After 1.1, run 1.2".
                subject = later.members
            if before and not of_task and _ARROW.fullmatch(gap):
                yield from self._wait(before.names, before.members, this.members)
            elif subject and set(this.members).isdisjoint(subject):
                yield from self._relation(gap, this, after, subject)
            beside_later = later and _BESIDE.search(after)
            at_once = _BESIDE.search(gap) or (_AT_ONCE_NEXT.match(after) and not beside_later)
            if at_once and len(this.members) > 1 and (this.names[1:] or not before):
                yield from self._together(gap + after, self._parts(this))
        if not found and _THESE_AT_ONCE.search(text) and not _NEGATED.search(text):
            yield from self._free(own, of_task=of_task)

    def _relation(
        self, gap: str, this: _Names, after: str, subject: Sequence[int]
    ) -> Iterator[_Advice]:
        negated, names = bool(_NEGATED.search(gap)), ", ".join(this.names)
        if _GUARDS.search(gap) and ((fails := _FAILS.match(after)) or _SUCCEEDS.match(after)):
            inputs = (set(self._model.cone([task])) for task in subject)
            turns = bool(fails), negated or "unless" in gap, bool(_SKIPS.search(gap))
            key = "on-failure" if sum(turns) % 2 else "needs"
            blind = not all(each.issuperset(this.members) for each in inputs)
            if blind or self._does_the_opposite(key, this.members, subject):
                yield subject, f"add ({key}: {names}) to {self._label(subject)}"
        elif _GUARD_KEY.search(gap):
            yield subject, f"use (needs: {names}), (on-failure: {names}) or (unless: {names})"
        elif _LEADS.search(gap) and not negated:
            tasks = self._model.plan.tasks
            ids = tuple(filter(None, (tasks[each].id for each in subject[-3:])))
            yield from self._wait(ids, subject, this.members)
        elif _LEADS.search(gap) or (_WAITS.search(gap) and (not negated or "until" in gap)):
            yield from self._wait(this.names, this.members, subject)
        elif _BESIDE.search(gap):
            yield from self._together(gap, [subject, this.members])

    def _does_the_opposite(self, key: str, causes: Sequence[int], tasks: Sequence[int]) -> bool:
        """Whether tasks said to run on a failure run only without it, or the other way round."""
        well, badly = (self._model.outcomes(tasks, frozenset(it)) for it in ((), causes))
        meant, other = (badly, well) if key == "on-failure" else (well, badly)
        return all(meant[task] == "skipped" != other[task] for task in tasks)

    def _wait(
        self, names: Sequence[str], first: Sequence[int], second: Sequence[int]
    ) -> Iterator[_Advice]:
        if not self.ordered(first, second):
            yield second, f"add (after: {', '.join(names)}) to {self._label(second)}"

    def ordered(self, first: Sequence[int], second: Sequence[int]) -> bool:
        """Whether all of `second` wait for all of `first`.

        A task that another of `first` waits for is covered by that one, and tasks with the same
        waits have the same answer, so two long phases cost no more than their lengths.
        """
        model, later = self._model, set(second)
        last = set(first).difference(*(model.waits[task] for task in first))
        heads = {model.waits[at]: at for at in second if later.isdisjoint(model.waits[at])}
        return all(model.precedes(early, late) for late in heads.values() for early in last)

    def _together(self, words: str, groups: Sequence[Sequence[int]]) -> Iterator[_Advice]:
        tasks = [task for group in groups for task in group]
        for one, other in pairwise(groups):
            apart = self.ordered(one, other) or self.ordered(other, one)
            if apart != bool(_NEGATED.search(words)):
                free = "give them [P], their heading [concurrent], or a later phase [after: ...]"
                yield tasks, free if apart else "give the later one an (after: ...) note"

    def _free(self, own: Sequence[int], *, of_task: bool) -> Iterator[_Advice]:
        """Judge `(can run in parallel)`: it is about a heading's tasks, or a task's neighbours."""
        model = self._model
        beside = (own[0] - 1, *own, own[-1] + 1) if of_task and len(own) == 1 else own
        tasks = [each for each in beside if each >= 0 and model.is_leaf(each)]
        if tasks[1:] and all(model.precedes(*pair) for pair in pairwise(tasks)):
            yield tasks, "give the tasks [P]" if of_task else "add [concurrent] to the heading"

    def _names(self, text: str) -> Iterator[_Names]:
        directory, at = self._model.plan.directory, 0
        while found := _NAMES.search(text, at):
            start, at = found.start(), _list_end(text, found)
            written = text[start:at]
            refs = read_targets(written, any_of=True, phases=written.startswith("phase"))
            names: list[str] = []
            for ref in refs:
                with suppress(UnresolvedError):
                    names += directory.resolve(ref)
            if names:
                yield _Names(start, at, tuple(names), directory.all_members(names))

    def _parts(self, listed: _Names) -> list[tuple[int, ...]]:
        """Split what runs in parallel: the names of a list, or the tasks of one phase."""
        if listed.names[1:]:
            return list(map(self._model.members, listed.names))
        return [(task,) for task in listed.members]

    def _label(self, tasks: Sequence[int]) -> str:
        plan = self._model.plan
        phase = plan.directory.phase(tasks[0])
        whole = tasks[1:] and len(tasks) == len(plan.directory.members(PHASE + phase.id))
        return f"each task of {phase.name}" if whole else plan.tasks[tasks[0]].label
