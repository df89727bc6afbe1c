"""Pronouns with nothing to point to, or with more than one thing."""

from __future__ import annotations

import re
from collections.abc import Iterator

from veriplan_prose._rule import DUTY, Advice, Context, Glance, Rule, Sentence, words

_OPENING = re.compile(
    r"\s*(it|they|(?:this|these|that|those)(?=\s+(?:is|are|was|shall|must|should|will|can|may"
    r"|would|has|does|means|makes|keeps|allows|ensures|avoids|causes|creates|requires|fails)\b))"
    r"\s+\w+",
    re.IGNORECASE,
)
# "It is safe to retry" and "This is a new command" point to nothing, and need not.
_EMPTY = re.compile(
    r"\s*(?:it\s+(?:is|was|\w+\s+be)\s+(?:\w+\s+){1,2}(?:to|that)\b|this\s+is\s+(?!\w+ed\b))",
    re.IGNORECASE,
)
_PRONOUNS = words("it they this these that those")
_LATER = re.compile(
    r"[.!?|\n][ *_]*(?:[A-Z]{3,5}[*_:,]* +)?(?:it|th(?:ey|is|ese|at|ose))\b", re.IGNORECASE
)
_ACTOR = re.compile(
    r"\b(?:the|an?|each|every)\s+(?:[\w-]+\s+)?(client|server|service|worker|gateway|proxy|caller"
    r"|scheduler|database|cache|queue|browser|api|backend|frontend|parser|job|handler)"
    r"(?=\s*(?:[,.;]|$)|\s+(?:shall|must|should|and|to|for|with|\w+s)\b)",
    re.IGNORECASE,
)


def _actors(text: str) -> list[str]:
    """List what could act in a sentence. After "the tool reads the file", "it" is the tool."""
    return list(dict.fromkeys(found[1].lower() for found in _ACTOR.finditer(text)))


def _cue(glance: Glance) -> bool:
    if glance.zone == "document":
        return not _PRONOUNS.isdisjoint(glance.words[:1])
    if _PRONOUNS.isdisjoint(glance.words):
        return False
    return not _PRONOUNS.isdisjoint(glance.words[:2]) or bool(_LATER.search(glance.text))


def _find(sentence: Sentence, _: Context) -> Iterator[Advice]:
    if not (found := _OPENING.match(sentence.text)) or _EMPTY.match(sentence.text):
        return
    pronoun, opening = found[1], sentence.quote()
    directive = f'In "{opening}", replace "{pronoun}" with the name of the thing.'
    if not sentence.before:
        yield Advice(*found.span(1), f'"{pronoun}" has nothing before it to refer to', directive)
    elif sentence.zone == "document":
        return
    elif pronoun.lower() not in ("it", "they"):
        if not DUTY.search(sentence.text):
            return
        message = f'"{pronoun}" could mean any part of the sentence before'
        yield Advice(*found.span(1), message, directive)
    elif pronoun.lower() == "it" and len(things := _actors(sentence.before)) > 1:
        message = f'"{pronoun}" could mean "the {things[0]}" or "the {things[-1]}"'
        yield Advice(*found.span(1), message, directive)


PRONOUN = Rule(
    code="prose-pronoun",
    reason="A reader who picks the wrong referent builds or tests the wrong thing.",
    bad="The client SHALL call the server. It SHALL log the call.",
    good="The client SHALL call the server. The server SHALL log the call.",
    zones=("requirement", "document", "step"),
    find=_find,
    cue=_cue,
)
