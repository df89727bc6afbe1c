"""Passive voice, where it hides who has a duty or puts the actor last."""

from __future__ import annotations

import re
from collections.abc import Iterator

from veriplan_prose._rule import Advice, Context, Glance, Rule, Sentence, words

# Only verbs that someone must do. "Is required" and "is based on" describe a state.
_REGULAR = """
    add apply approve archive audit back block cache call capture check clean clear collect
    compute configure convert copy create delete deploy detect discard display document drop emit
    encrypt enforce evaluate execute export generate handle implement import inject install
    invalidate invoke load log merge migrate monitor move notify parse perform persist print
    process produce publish record redact refresh register reject remove render replace report
    resolve restart restore retry return review rotate save schedule sign start stop store test
    track trigger update upload validate verify
"""
_IRREGULAR = {
    "built": "build", "chosen": "choose", "dropped": "drop", "emitted": "emit", "logged": "log",
    "read": "read", "run": "run", "sent": "send", "shown": "show", "stopped": "stop",
    "written": "write",
}  # fmt: skip


def _participle(verb: str) -> str:
    return _y_as_i(verb).removesuffix("e") + "ed"


def _third_person(verb: str) -> str:
    stem = _y_as_i(verb)
    return stem + ("es" if stem.endswith(("i", "ss", "sh")) else "s")


def _y_as_i(verb: str) -> str:
    """Before an ending, "copy" becomes "copi", but "deploy" stays."""
    return re.sub(r"(?<=[^ao])y$", "i", verb)


_VERBS = {_participle(verb): verb for verb in _REGULAR.split()} | _IRREGULAR
_PASSIVE = re.compile(
    r"\b(?:(?P<modal>(?:shall|must|should)(?:\s+not|\s+never)?)"
    r"\s+be|is|are)\s+(?:\w+ly\s+)?(?P<verb>\w+)(?![\w-])",
    re.IGNORECASE,
)
_ACTOR = re.compile(
    r"\s+by\s+((?:the|an?|each)\s+(?:[\w-]+\s+){0,2}?[\w-]+)"
    r"(?=\s*(?:[,.;)]|$)|\s+(?:before|after|when|within|on|in|at)\b)"
)
# In a design, whoever carries out the plan does these, so the actor is known.
_AUTHORING = words("add build document implement migrate move remove replace run test update")
_BY = re.compile(r"\bby\b")
_SUBORDINATE = re.compile(
    r"\b(?:that|which|when|if|what|whether|how|where|until|unless)\b", re.IGNORECASE
)


def _cue(glance: Glance) -> bool:
    found = glance.words
    if "be" not in found and "by" not in found:
        return False
    return any(
        word in _VERBS and ("be" in found[max(at - 2, 0) : at] or found[at + 1 : at + 2] == ["by"])
        for at, word in enumerate(found)
    )


def _find(sentence: Sentence, _: Context) -> Iterator[Advice]:
    text = sentence.text
    for found in _PASSIVE.finditer(text):
        if not (verb := _VERBS.get(found["verb"].lower())):
            continue
        floor = max(found.start() - 200, 0)
        start = max(floor, *(text.rfind(mark, floor, found.start()) + 1 for mark in ",;:("))
        subject = sentence.quote(start, found.start())
        if not subject or _SUBORDINATE.search(text, start, found.start()):
            continue
        subject = re.sub(r"^(?:(?:and|but|so) )?(The |An? |All |Each |Every )?", _lower, subject)
        phrase, modal = sentence.quote(*found.span()), " ".join((found["modal"] or "").split())
        if actor := _ACTOR.match(text, found.end()):
            name = sentence.quote(*actor.span(1))
            action = f"{modal} {verb}" if modal else _third_person(verb)
            message = f'"{phrase}" is passive, and puts the actor last'
            yield Advice(
                *found.span(), message, f'Start with the actor: "{name} {action} {subject}".'
            )
        elif " " in modal or (sentence.zone == "document" and verb in _AUTHORING):
            continue  # "SHALL NOT be deleted" binds every actor alike.
        elif modal and not _BY.search(text, found.end(), found.end() + 80):
            message = f'"{phrase}" is passive, and does not say who acts'
            directive = f'Name the component or person: "<actor> {modal} {verb} {subject}".'
            yield Advice(*found.span(), message, directive)


def _lower(article: re.Match[str]) -> str:
    return (article[1] or "").lower()


PASSIVE = Rule(
    code="prose-passive",
    reason="A duty with no actor belongs to nobody, so no task builds it and no test looks for it.",
    bad="The token SHALL be validated.",
    good="The gateway SHALL validate the token.",
    zones=("requirement", "document"),
    find=_find,
    cue=_cue,
)
