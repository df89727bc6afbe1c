"""Saying why a sentence cannot be read, and which form is nearest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from veriplan import Refusal
from veriplan_plans.sentences.tokens import REF, Token
from veriplan_plans.sentences.words import (
    CJK_ORDER,
    CONDITIONS,
    EARLIER,
    KEYWORDS,
    LATER,
    LOGIC,
    MODALS,
    MUTUAL,
    NEGATIONS,
)


def refuse(tokens: Sequence[Token]) -> Refusal:
    """Say what keeps a sentence from being read, and offer the nearest form."""
    return Refusal(_obstacle(tokens), f"The nearest form is: {nearest_form(tokens)}")


def _obstacle(tokens: Sequence[Token]) -> str:
    words = [token.word for token in tokens]
    if foreign := _foreign_order(tokens):
        return f"`{foreign}` relates tasks, but only the English keywords are read"
    for at, token in enumerate(tokens):
        word = token.word
        if word in LOGIC - NEGATIONS - {"only", "if"} or (word == "if" and at):
            return f"`{token.written}` changes its meaning in a way that no form has"
    modal = next((at for at, word in enumerate(words) if word in MODALS), len(words))
    if REF not in words[:modal]:
        return "it has no task as its subject"
    for token in tokens:
        if token.word in (EARLIER | LATER) - {"before", "after", "until"}:
            return f"`{token.written}` orders tasks, but is not one of the keywords"
    if not NEGATIONS.isdisjoint(words):
        return "its negation is not one that a form has"
    return "it relates tasks, but fits none of the forms"


def nearest_form(tokens: Sequence[Token]) -> str:
    words = {token.word for token in tokens}
    named = [str(token.ref) for token in tokens if token.ref]
    lists = [str(each[0].ref) for each in _lists(tokens)]
    first, second, *_ = (*(lists if len(lists) > 1 else named), "<task>", "<task>")
    if _foreign_order(tokens):  # Which way round it goes is not for veriplan to guess.
        return (
            f"{first} SHALL complete BEFORE {second}, {first} SHALL run AFTER {second}, or "
            f"{first} MUST NOT run CONCURRENTLY WITH {second}, whichever is meant."
        )
    negated = not NEGATIONS.isdisjoint(words)
    ordering = [token.word for token in tokens if token.word in EARLIER | LATER]
    if "most" in words or "exclusive" in words:
        listed = ", ".join(named if named[1:] else (first, second))
        return f"AT MOST ONE of {listed} SHALL be active."
    if not (MUTUAL - {"order", "sequence", "sequentially", "serially"}).isdisjoint(words):
        return f"{first} {'MUST NOT' if negated else 'SHALL'} run CONCURRENTLY WITH {second}."
    if "within" in words and not ordering:
        return f"{first} SHALL complete WITHIN 2 days."
    if len(lists) > 1 and ("fails" in words or not ordering) and words & (CONDITIONS | LATER):
        failing = next((at for at, token in enumerate(tokens) if token.word == "fails"), 0)
        if failing and str(tokens[failing - 1].ref) == second:
            first, second = second, first
        if not ordering or ordering[0] in LATER:
            return f"IF {first} fails THEN {second} SHALL {'NOT ' * negated}run."
    if not ordering and not named[1:]:
        return f"{first} SHALL {'ALWAYS run' if 'always' in words else 'be reachable'}."
    if len(named) == 1 and not tokens[0].ref:
        first, second = second, first
    if ordering and (ordering[0] in LATER) != (negated and ordering[0] != "until"):
        return f"{first} SHALL run AFTER {second}."
    return f"{first} SHALL complete BEFORE {second}."


def _foreign_order(tokens: Sequence[Token]) -> str | None:
    """Find a Chinese or Japanese word of order, in a sentence that has no English one."""
    words = [token.word for token in tokens]
    found = CJK_ORDER.search(" ".join(words))
    return found[0] if found and (KEYWORDS | EARLIER | LATER | MUTUAL).isdisjoint(words) else None


def _lists(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    current: list[Token] = []
    for token in tokens:
        if token.ref:
            current.append(token)
        elif current and token.word not in (",", "and", "or", "&", "/"):
            yield current
            current = []
    if current:
        yield current
