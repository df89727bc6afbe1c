"""Words that leave a decision or a measure to the reader."""

from __future__ import annotations

import re
from collections.abc import Iterator

from veriplan_prose._rule import DUTY, Advice, Context, Glance, Rule, Sentence, plain_words

_UNDECIDED = "leaves the matter undecided"
_KINDS = {
    "leaves the condition open": (
        "with the condition under which it applies, or delete it",
        "as needed, if needed, where needed, when needed, as necessary, if necessary, "
        "when necessary, as appropriate, where appropriate, when appropriate, if appropriate, "
        "if possible, where possible, when possible, wherever possible, whenever possible, "
        "where applicable, if applicable, as applicable, where practical, when practical, "
        "if feasible, where feasible, where useful",
    ),
    "does not say what counts as right": (
        "with the behaviour or value that a test would see",
        "appropriate, appropriately, properly, gracefully, reasonable, reasonably, adequate, "
        "adequately, sensible, suitable, user-friendly, intuitive, seamless, seamlessly, robust",
    ),
    "has no measure": (
        "with a number and its unit",
        "quickly, promptly, timely, efficiently, be fast, be efficient, be scalable, performant, "
        "as soon as possible",
    ),
    "leaves the list open": ("with the rest of the list", "etc, and so forth, and so on"),
    _UNDECIDED: (
        "with the decision, or with what would settle it",
        "maybe, perhaps, probably, possibly, hopefully, ideally, presumably, somehow, tbd, "
        "should try to, shall try to",
    ),
}
_PHRASES = {
    phrase: (fault, cure)
    for fault, (cure, listed) in _KINDS.items()
    for phrase in listed.split(", ")
}
_TOKEN = re.compile(r"\w+(?:[-/.]\w+)*")
_FIRST = {phrase.split()[0] for phrase in _PHRASES}
_LONGEST = max(len(phrase.split()) for phrase in _PHRASES)
_COMMON = {"and", "on", "should", "shall", "to", "when", "where"}
_TRIGGERS = {max(sorted({*plain_words(phrase)} - _COMMON), key=len) for phrase in _PHRASES}
"""One telling word of each phrase. Text with none of them needs no closer look."""
_WEIGHTY = {"shall", "must", "should", *_KINDS[_UNDECIDED][1].split(", ")}
"""Words without which no phrase matters in a design."""


def _matters(sentence: Sentence, fault: str, *, commits: bool) -> bool:
    """A design may describe loosely. It should not oblige loosely, or leave a choice unmade."""
    return sentence.zone != "document" or commits or fault == _UNDECIDED


def _cue(glance: Glance) -> bool:
    if _TRIGGERS.isdisjoint(glance.words):
        return False
    return glance.zone != "document" or not _WEIGHTY.isdisjoint(glance.words)


def _find(sentence: Sentence, _: Context) -> Iterator[Advice]:
    text, done = sentence.text, 0
    if "?" in text or sentence.before.endswith("?") or _TRIGGERS.isdisjoint(plain_words(text)):
        return
    tokens = list(_TOKEN.finditer(text))
    commits = bool(DUTY.search(text))
    for at, token in enumerate(tokens):
        if token.start() < done or token[0].lower() not in _FIRST:
            continue
        for last in reversed(tokens[at : at + _LONGEST]):
            phrase = " ".join(text[token.start() : last.end()].split())
            fault, cure = _PHRASES.get(phrase.lower(), ("", ""))
            if fault and _matters(sentence, fault, commits=commits):
                done = last.end()
                end = tokens[min(at + _LONGEST, len(tokens) - 1)].end()
                around = sentence.quote(tokens[max(at - 3, 0)].start(), end)
                directive = f'In "{around}", replace "{phrase}" {cure}.'
                yield Advice(token.start(), done, f'"{phrase}" {fault}', directive)
                break


HEDGE = Rule(
    code="prose-hedge",
    reason="No test can fail a vague promise, and each reader fills the gap in another way.",
    bad="The API SHALL answer quickly.",
    good="The API SHALL answer within 200 ms.",
    zones=("requirement", "task", "document"),
    find=_find,
    cue=_cue,
)
