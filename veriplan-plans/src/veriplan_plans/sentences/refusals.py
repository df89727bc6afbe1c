"""Saying why a sentence cannot be read, and how to write it.

Advice names the sentence's own tasks only where their direction and polarity are certain.
Otherwise it shows the forms with A and B, since a guess could reverse the claim.
"""

from __future__ import annotations

from collections.abc import Sequence

from veriplan import Refusal
from veriplan_plans.sentences.amounts import calendar_time, has_duration
from veriplan_plans.sentences.tokens import REF, Token
from veriplan_plans.sentences.words import (
    CJK_ORDER,
    CONDITIONS,
    EARLIER,
    KEYWORDS,
    LATER,
    MUTUAL,
    OUTCOMES,
)

MARKER = "If it is about the software, put `<!-- veriplan: behaviour -->` after it."
_AT_ONCE = frozenset({"immediately", "directly", "right", "straight", "soon", "back-to-back"})
_ORDER = "`A SHALL complete BEFORE B`", "`A SHALL succeed BEFORE B starts`"
_OUTCOME = "`IF A fails THEN B SHALL run`", "`IF A fails THEN B SHALL NOT run`"
_OVERLAP = "`A and B SHALL be able to run in parallel`", "`A and B SHALL NOT overlap`"
_TIME = "`A SHALL take at most 2 hours`", "`B SHALL complete WITHIN 2 hours OF A`"


class UnreadableError(Exception):
    """The words parse, but do not make a claim that a plan can keep or break."""

    def __init__(self, reason: str = "", fix: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.fix = fix


def two_meanings(loose: str, strict: str) -> Refusal:
    """Make the doubt on the part of a claim that only its stricter meaning has."""
    return Refusal(
        f"it has two meanings, and the plan breaks the second: (1) {loose}; (2) {strict}",
        "Reword it to say which you mean.",
    )


def refuse(tokens: Sequence[Token], sign: str, error: UnreadableError | None) -> Refusal:
    """Say what keeps a sentence from being read. `sign` shows that it is about the plan."""
    words = [token.word for token in tokens]
    reason, fix = (error.reason, error.fix) if error and error.reason else _obstacle(words)
    reason = reason or f"{sign}, in words that fit no form"
    return Refusal(reason, f"{fix or candidates(words)} {MARKER}")


def _obstacle(words: Sequence[str]) -> tuple[str, str]:
    if moment := calendar_time(words):
        reason = f"`{moment}` is a time of day or a date, and a plan has only durations"
        return reason, f"Count from the start of the plan or from a task, as in {_TIME[1]}."
    foreign = CJK_ORDER.search(" ".join(words))
    if foreign and (KEYWORDS | EARLIER | LATER | MUTUAL).isdisjoint(words):
        return f"`{foreign[0]}` relates tasks, but only the English keywords are read", ""
    if word := next((each for each in words if each in _AT_ONCE), None):
        reason = f"`{word}` asks for no delay, and a plan only says what a task waits for"
        return reason, f"Leave it out, or set a limit as in {_TIME[1]}."
    for at, word in enumerate(words):
        if word == "(" and words[at - 1] == REF and ")" in words[at:]:
            return "its parentheses do more than describe the task", "Say that in the sentence."
    return "", ""


def candidates(words: Sequence[str]) -> str:
    """Ask which form is meant, showing those of the sentence's topic."""
    topics = (
        (_OUTCOME, not (CONDITIONS | OUTCOMES).isdisjoint(words)),
        (_OVERLAP, not (MUTUAL | {"while", "during"}).isdisjoint(words)),
        (_TIME, has_duration(words)),
        (_ORDER, not (EARLIER | LATER).isdisjoint(words)),
    )
    forms = [form for forms, fits in topics if fits for form in forms]
    forms = forms or [_ORDER[0], _OUTCOME[0], "`A SHALL ALWAYS run`"]
    return f"Is it one of these, with your tasks for A and B? {'; '.join(forms)}."
