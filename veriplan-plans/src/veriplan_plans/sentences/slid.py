"""Claims that have slid: the id names one task, and the gloss beside it another."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from veriplan import Grounding, Plan, Ref, Requirement, Rule, Statement, Unread
from veriplan.wording import PHASE, label, listing, narrow
from veriplan_plans import likeness
from veriplan_plans.likeness import missing, spelt, stem, words
from veriplan_plans.sentences.patterns import lazy
from veriplan_plans.sentences.tokens import ids_in

WRONG_GLOSS = Rule(
    code="wrong-gloss",
    severity="blocker",
    cause="The words beside an id describe another task, and not the one with that id.",
    reason="The tasks were probably renumbered, so the claim would be checked on the wrong one.",
    fix="Write the id that is shown. `veriplan renumber` moves ids and their mentions together.",
    tasks="- [ ] 1.1 Snapshot\n- [ ] 1.2 Migrate",
    bad="T1.2 (Snapshot) SHALL ALWAYS run.",
    good="T1.1 (Snapshot) SHALL ALWAYS run.",
    lowest="blocker",
)

_AFTER = lazy(
    r"""[*_`]*\s*[*_]*(?:\(((?:[^()]|\([^()]*\)){1,400})\)|["“「]([^"”」]{1,400})["”」])"""
)
_BEFORE = lazy(r"([^(),;:]{1,120})\(\s*[*_`]*(?:task |phase )?[tT]?$")
_KEYWORD = lazy(
    r"(?i)\b(?:shall|must|should|before|after|if|then|when|unless|until|while|with|and|or|of)\b"
)
_FOLLOW_UPS = (
    "announce approve check clean confirm delete document docs drop monitor notify remove restore "
    "revert review roll rollback test undo validate verify wait watch"
)
"""`Verify the backup` names the work of another task, so `(backup)` does not describe it."""
_MOST_MEANT = 3
"""A word that fits more tasks than this is the plan's topic, and picks out none."""


class Gloss(NamedTuple):
    ref: Ref
    text: str


def glosses(sentence: str, *, leading: bool = True) -> Iterator[Gloss]:
    """Find `T1.1 (parser)` and `T1.1 "parser"`, and with `leading` also `the parser (T1.1)`."""
    text = narrow(sentence)
    for start, end, _, ref in ids_in(sentence):
        if after := _AFTER.match(text, end):
            if not any(ids_in(gloss := sentence[slice(*after.span(after.lastindex or 0))])):
                yield Gloss(ref, gloss)
        elif leading and text[end:].lstrip("*_` ").startswith(")"):
            before = _BEFORE.search(text, max(start - 130, 0), start)
            if before and (phrase := _KEYWORD.split(before[1])[-1].strip(" *_")):
                yield Gloss(ref, phrase)


def glosses_for(statement: Statement, requirement: Requirement | None) -> list[Gloss]:
    """A formula has no room for glosses, so it takes those of its requirement's body."""
    if not statement.formula:
        # In `It SHALL keep a backup (T1.2)`, the words before the id do not name the task.
        return list(glosses(statement.text, leading=bool(statement.forms)))
    body = requirement.body if requirement else ()
    found = (each for passage in body for each in glosses(passage.text, leading=False))
    return [each for each in found if each.ref in statement.mentions]


def refuse_slid(
    plan: Plan, statement: Statement, owner: Requirement | None, grounding: Grounding
) -> Grounding:
    """Leave a statement unchecked if one of its glosses belongs to another task."""
    if grounding.problem or not grounding.names:
        return grounding
    if not statement.formula and set(narrow(statement.text)).isdisjoint('("“「'):
        return grounding
    findings = []
    for ref, gloss in dict.fromkeys(glosses_for(statement, owner)):
        if ref in grounding.names and not ref.last and (meant := _meant(plan, ref.first, gloss)):
            names = listing([label(name) for name in meant], "or")
            message = f'"{gloss}" describes {names}, but {ref} is "{own_text(plan, ref.first)}"'
            fix = f"If the ids have moved, write {names}. If {ref} is right, gloss it in its words."
            place, unread = statement.location, Unread("claim")
            findings.append(WRONG_GLOSS.finding(message, place, fix, unread=unread))
    if not findings:
        return grounding
    return replace(grounding, problem=findings[0].message, findings=tuple(findings))


def own_text(plan: Plan, name: str) -> str:
    """Give a task's text, or a phase's title."""
    task = plan.directory.task(name)
    return task.text if task else plan.directory.phase(plan.directory.positions(name)[0]).title


def fits(gloss: str, text: str) -> bool:
    """Whether each word of a gloss is in a text, in full or cut short."""
    return all(likeness.abbreviates(word, text) for word in missing(gloss, text))


def _meant(plan: Plan, name: str, gloss: str) -> list[str]:
    """List what a gloss describes in place of `name`. Every doubt counts for the author."""
    own = own_text(plan, name)
    if fits(gloss, own):
        return []
    others, around = _surroundings(plan, name)
    others = {other: text for other, text in others.items() if likeness.overlap(gloss, text)}
    if exact := [other for other, text in others.items() if likeness.same(gloss, text)]:
        return exact
    wider = " ".join((own, *around))
    foreign = [
        word
        for word in missing(gloss, wider)
        if not (likeness.abbreviates(word, own) or likeness.paraphrases(word, own))
    ]
    if not foreign:
        return []
    meant = [other for other, text in others.items() if _describes(gloss, foreign, text, own)]
    return meant if len(meant) <= _MOST_MEANT else []


def _surroundings(plan: Plan, name: str) -> tuple[Mapping[str, str], Sequence[str]]:
    """Give the texts of a name's rivals, and the other texts that an author may gloss it by."""
    directory = plan.directory
    first = directory.positions(name)[0]
    if name.startswith(PHASE):
        inside = [at for root in directory.positions(name) for at in plan.tasks[root].walk()]
        phases = {each.name: each.title for each in plan.phases if each.name != name}
        return phases, [task.text for task in inside]
    kin = [*(plan.tasks[at] for at in directory.lineage(first)), *plan.tasks[first].walk()]
    ids = {task.id for task in kin}
    around = [directory.phase(first).title, *(task.text for task in kin)]
    around += (bullet.text for bullet in plan.tasks[first].bullets)
    return {task.id: task.text for task in plan.tasks if task.id and task.id not in ids}, around


def _describes(gloss: str, foreign: Sequence[str], text: str, own: str) -> bool:
    """Whether a gloss names what a text is mainly about. `own` lacks its `foreign` words."""
    lacking = missing(gloss, text)
    if len(lacking) > len(words(gloss)) // 3 or len(lacking) >= len(foreign):
        return False
    head = _main_clause(text)
    if head == _main_clause(own):  # `Deploy to staging` and `Deploy to production`.
        return True
    unsaid = set(missing(head, f"{gloss} {own}"))
    in_head = not set(foreign) <= set(missing(gloss, head))
    return in_head and unsaid.isdisjoint(map(stem, _FOLLOW_UPS.split()))


def _main_clause(text: str) -> str:
    opening = text.partition("(")[0].partition(",")[0].partition(";")[0]
    return " ".join(takewhile(lambda word: word not in likeness.LINKS, spelt(opening)))
