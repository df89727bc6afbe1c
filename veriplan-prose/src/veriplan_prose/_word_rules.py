"""The rules on the choice of words: unclear pronouns, hedges, and several names for one thing."""

from __future__ import annotations

import re
from collections.abc import Iterator

from veriplan_prose._reading import (
    DUTY,
    WORD,
    Advice,
    Context,
    Preview,
    Rule,
    Sentence,
    plain_words,
    words,
)

# prose-pronoun: pronouns with nothing to point to, or with more than one thing.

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


def _pronoun_cue(preview: Preview) -> bool:
    if preview.zone == "document":
        return not _PRONOUNS.isdisjoint(preview.words[:1])
    if _PRONOUNS.isdisjoint(preview.words):
        return False
    return not _PRONOUNS.isdisjoint(preview.words[:2]) or bool(_LATER.search(preview.text))


def _find_pronoun(sentence: Sentence, _: Context) -> Iterator[Advice]:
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
    find=_find_pronoun,
    cue=_pronoun_cue,
)


# prose-hedge: words that leave a decision or a measure to the reader.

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
    phrase: (fault, fix) for fault, (fix, listed) in _KINDS.items() for phrase in listed.split(", ")
}
_TOKEN = re.compile(r"\w+(?:[-/.]\w+)*")
_FIRST = {phrase.split()[0] for phrase in _PHRASES}
_LONGEST = max(len(phrase.split()) for phrase in _PHRASES)
_COMMON = {"and", "on", "should", "shall", "to", "when", "where"}
_TRIGGERS = {max(sorted({*plain_words(phrase)} - _COMMON), key=len) for phrase in _PHRASES}
"""One distinctive word of each phrase. Text with none of them needs no closer look."""
_BINDING_WORDS = {"shall", "must", "should", *_KINDS[_UNDECIDED][1].split(", ")}
"""Words without which no phrase matters in a design."""


def _matters(sentence: Sentence, fault: str, *, commits: bool) -> bool:
    """A design may describe loosely. It should not oblige loosely, or leave a choice unmade."""
    return sentence.zone != "document" or commits or fault == _UNDECIDED


def _hedge_cue(preview: Preview) -> bool:
    if _TRIGGERS.isdisjoint(preview.words):
        return False
    return preview.zone != "document" or not _BINDING_WORDS.isdisjoint(preview.words)


def _find_hedge(sentence: Sentence, _: Context) -> Iterator[Advice]:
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
            fault, fix = _PHRASES.get(phrase.lower(), ("", ""))
            if fault and _matters(sentence, fault, commits=commits):
                done = last.end()
                end = tokens[min(at + _LONGEST, len(tokens) - 1)].end()
                around = sentence.quote(tokens[max(at - 3, 0)].start(), end)
                directive = f'In "{around}", replace "{phrase}" {fix}.'
                yield Advice(token.start(), done, f'"{phrase}" {fault}', directive)
                break


HEDGE = Rule(
    code="prose-hedge",
    reason="No test can fail a vague promise, and each reader fills the gap in another way.",
    bad="The API SHALL answer quickly.",
    good="The API SHALL answer within 200 ms.",
    zones=("requirement", "task", "document"),
    find=_find_hedge,
    cue=_hedge_cue,
)


# prose-terms: one thing under several names.

# Only names that seldom mean two things in one plan: not "user" and "client".
_SYNONYMS = (
    "directory folder dir",
    "repository repo",
    "database db",
    "application app",
    "administrator admin",
    "login sign-in logon",
    "logout sign-out",
    "cart basket",
)
_PLURAL = re.compile(r"(?<=\w\w[^s])s$")


def _singular(word: str) -> str:
    if not word.endswith("s"):
        return word
    return f"{word[:-3]}y" if word.endswith("ies") else _PLURAL.sub("", word)


_THINGS = {
    _singular(name).replace("-", ""): names.split()[0]
    for names in _SYNONYMS
    for name in names.split()
}


def _find_terms(sentence: Sentence, context: Context) -> Iterator[Advice]:
    for found in WORD.finditer(sentence.text):
        name = _singular(found[0].lower())
        closed = name.replace("-", "")
        first, where = context.names.setdefault(_THINGS.get(closed, closed), (found[0], sentence))
        if first != found[0] and _singular(first.lower()) != name and name not in context.told:
            context.told.add(name)
            message = f'"{found[0]}" seems to be what {where.source.location} calls "{first}"'
            directive = (
                f'Use one name: replace "{found[0]}" with "{first}" here and below, '
                "or define both if they are two things."
            )
            yield Advice(*found.span(), message, directive)


TERMS = Rule(
    code="prose-terms",
    reason="A reader takes a new name for a new thing, and a search for one misses the other.",
    bad="The tool SHALL create a directory. The tool SHALL lock the folder.",
    good="The tool SHALL create a directory. The tool SHALL lock the directory.",
    zones=("requirement",),
    find=_find_terms,
)
