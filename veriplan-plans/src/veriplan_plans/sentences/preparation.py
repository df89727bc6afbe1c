"""From a sentence to the words that the grammar reads."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from veriplan import Directory, Ref
from veriplan_plans.sentences.opaque import OPAQUE
from veriplan_plans.sentences.phrases import is_gloss
from veriplan_plans.sentences.tokens import REF, Token, tokenize
from veriplan_plans.sentences.words import CONTRACTIONS, LABELS, MODALS

Weight = Literal["always", "if-about-the-plan", "if-read"]
"""When a sentence counts as a promise."""

_LONGEST_GLOSS = 40
_SHALL = Token("shall", "SHALL")
_RESTRICTS = frozenset({"not", "never", "only", "no", "neither", "none", "nothing", "most"})
_NEVER = {("at", "time"), ("at", "point"), ("in", "case"), ("under", "circumstances")}
_OBLIGES = (
    ("is", "required", "to"),
    ("are", "required", "to"),
    ("has", "to"),
    ("have", "to"),
    ("needs", "to"),
    ("need", "to"),
)


def prepare(text: str, directory: Directory) -> list[Token]:
    """Tokenize, without a leading label, glosses or the closing full stop."""
    tokens: list[Token] = []
    for token in tokenize(text):
        if word := CONTRACTIONS.get(token.word):
            tokens += Token(word, token.written[: len(word)]), Token("not", "not")
        elif token.word == "s" and tokens and tokens[-1].word == "'":
            tokens[-1] = Token("'s", "'s")
        elif token.word != "|":  # A sentence may run across the cells of a table.
            tokens.append(token)
    tokens = _with_never(tokens)
    while tokens and tokens[-1].word in (".", "!", ";", ","):
        tokens.pop()
    if len(tokens) > 2 and tokens[1].word in (":", ",") and not tokens[0].ref:
        if tokens[0].word in LABELS or re.fullmatch(r"[A-Z]+-?\d+", tokens[0].written):
            tokens = tokens[2:]
    return _without_glosses(tokens, directory) if "(" in text or "（" in text else tokens


def _with_never(tokens: list[Token]) -> list[Token]:
    """Put `never` for `at no time` and its like."""
    for at, token in enumerate(tokens[1:-1], 1):
        if token.word == "no" and (tokens[at - 1].word, tokens[at + 1].word) in _NEVER:
            return [*tokens[: at - 1], Token("never", "never"), *tokens[at + 2 :]]
    return tokens


def _own_words(ref: Ref, directory: Directory) -> tuple[str, ...]:
    if task := directory.task(ref.first):
        text = task.text
    elif ref.first in directory:
        text = directory.phase(directory.positions(ref.first)[0]).title
    else:
        return ()
    return tuple(token.word for token in tokenize(text))


def _without_glosses(tokens: Sequence[Token], directory: Directory) -> list[Token]:
    """Drop parentheses that only describe the task before them, and a task's text before its id."""
    words = tuple(token.word for token in tokens)
    kept: list[Token] = []
    at = 0
    while at < len(tokens):
        ahead = words[at : at + _LONGEST_GLOSS] if words[at] == "(" else ()
        inside = ahead[1 : ahead.index(")")] if ")" in ahead else ()
        end = at + len(inside) + 2
        if inside == (REF,) and (ref := tokens[at + 1].ref):
            own = _own_words(ref, directory)
            if own and tuple(token.word for token in kept[-len(own) :]) == own:
                kept[-len(own) :], at = [tokens[at + 1]], end
                continue
        elif inside and kept:
            # Parentheses that end the sentence may describe its last task, after that one's verb.
            near = kept[-1:] if end < len(tokens) else kept[-3:]
            if ref := next((token.ref for token in reversed(near) if token.ref), None):
                own = _own_words(ref, directory)
                if inside == own or is_gloss(inside, own):
                    at = end
                    continue
        kept.append(tokens[at])
        at += 1
    return kept


def forbidding(tokens: list[Token]) -> tuple[list[Token], Weight]:
    """Put SHALL for other words that bind: `MAY NOT`, `MAY ... only`, `cannot`, `has to`."""
    words = tuple(token.word for token in tokens)
    if not MODALS.isdisjoint(words[1:]):
        return tokens, "always"
    for at, token in enumerate(tokens):
        if token.word in ("may", "can") and _restricts(words, at):
            formal: Weight = "always" if token.written == "MAY" else "if-about-the-plan"
            weight = formal if token.word == "may" else "if-read"
            return [*tokens[:at], _SHALL, *tokens[at + 1 :]], weight
        for phrase in _OBLIGES:
            if words[at : at + len(phrase)] == phrase:
                weight = "always" if tokens[at + 1].written == "REQUIRED" else "if-read"
                return [*tokens[:at], _SHALL, *tokens[at + len(phrase) :]], weight
    return tokens, "always"


def _restricts(words: tuple[str, ...], at: int) -> bool:
    """`MAY run` allows. `MAY NOT run`, `MAY run only after` and `No task MAY run` forbid."""
    if words[at - 2 : at] == ("may", "or") or words[at + 1 : at + 3] == ("or", "may"):
        return False
    return "only" in words or not _RESTRICTS.isdisjoint((*words[:2], *words[at + 1 : at + 2]))


def with_shall(tokens: Sequence[Token]) -> Iterator[str]:
    """Yield the sentence with SHALL after each of its first tasks, and its verb made to fit."""
    written = [str(token.ref or token.written) for token in tokens]
    if any(OPAQUE in each for each in written):
        return
    for at in [at + 1 for at, token in enumerate(tokens[:-1]) if token.ref][:8]:
        word = tokens[at].word
        verbs = {
            "is": ["be"],
            "are": ["be"],
            "before": [f"complete {written[at]}"],
            "after": [f"run {written[at]}"],
            **{each: [""] for each in ("will", "does", "do")},
        }.get(word, [word.removesuffix("s"), word.removesuffix("es")])
        for verb in verbs:
            text = " ".join(filter(None, (*written[:at], "SHALL", verb, *written[at + 1 :])))
            yield text.replace(" ,", ",") + "."
