"""Reading tokens from left to right."""

from __future__ import annotations

from collections.abc import Sequence

from veriplan import Directory, Ref
from veriplan_plans.sentences.opaque import OPAQUE
from veriplan_plans.sentences.phrases import ENDS_PHRASE, is_behaviour, is_gloss, is_noun_phrase
from veriplan_plans.sentences.tokens import REF, Token, tokenize
from veriplan_plans.sentences.words import (
    QUANTIFIERS,
    VERBS,
    Verb,
)

_LONGEST_VERB = max(map(len, VERBS))
_LONGEST_GLOSS = 40


class NoFormError(Exception):
    """The tokens do not go on as any form does."""


class Cursor:
    """A position among tokens, with the phrases that all forms share."""

    def __init__(self, tokens: Sequence[Token], directory: Directory) -> None:
        self._tokens = tokens
        self._directory = directory
        self.words = tuple(token.word for token in tokens)
        self.at = 0
        self._in_parentheses = False

    @property
    def word(self) -> str:
        return self.words[self.at] if self.at < len(self.words) else ""

    def accept(self, *phrases: str) -> bool:
        """Step over the first of these phrases that comes next, if any does."""
        word = self.word
        for phrase in phrases if word else ():
            if phrase.startswith(word):
                words = tuple(phrase.split())
                if self.words[self.at : self.at + len(words)] == words:
                    self.at += len(words)
                    return True
        return False

    def expect(self, *phrases: str) -> None:
        if not self.accept(*phrases):
            raise NoFormError

    def verb(self) -> Verb | None:
        """Step over a verb of the forms, taking the longest wording that fits."""
        for length in range(min(_LONGEST_VERB, len(self.words) - self.at), 0, -1):
            if verb := VERBS.get(self.words[self.at : self.at + length]):
                self.at += length
                return verb
        return None

    def names(self) -> tuple[Ref, ...]:
        """Read `T1.1`, or a list such as `both T1.1 (parser) and the linker (T1.2)`."""
        if self.word in QUANTIFIERS:
            self.at += 1
            self.accept("of")
        self.accept("tasks in", "tasks of", "the tasks in", "the tasks of")
        refs = self._item()
        if not refs:
            raise NoFormError
        while True:
            mark = self.at
            # In `A, and B SHALL ...`, B begins a new clause. Only a longer list has that comma.
            joined = (len(refs) > 1 and self.accept(", and")) or self.accept("and", "&", ",")
            if not (joined and (more := self._item())):
                self.at = mark
                return tuple(refs)
            refs += more

    def _item(self) -> list[Ref]:
        if self.word == "the" and self.words[self.at + 1 : self.at + 2] == (REF,):
            self.at += 1
        if self.word == REF and (ref := self._tokens[self.at].ref):
            self.at += 1
            self.accept(OPAQUE, "tasks")
            self.gloss(ref)
            return [ref]
        return [] if self._in_parentheses else self._described()

    def _described(self) -> list[Ref]:
        """Read `the parser (T2.1)`."""
        mark = self.at
        ahead = self.words[mark : mark + _LONGEST_GLOSS]
        phrase = ahead[: ahead.index("(")] if "(" in ahead else ()
        if not phrase or REF in phrase or ahead[len(phrase) + 1 : len(phrase) + 2] != (REF,):
            return []
        self.at += len(phrase) + 1
        self._in_parentheses = True
        refs = self.names()
        self._in_parentheses = False
        if self.accept(")") and (is_noun_phrase(phrase) or self._is_own_text(phrase, refs[0])):
            return list(refs)
        self.at = mark
        return []

    def gloss(self, ref: Ref | None = None) -> None:
        """Step over parentheses that only describe, and so change nothing."""
        ahead = self.words[self.at : self.at + _LONGEST_GLOSS] if self.word == "(" else ()
        if ")" in ahead:
            inside = ahead[1 : ahead.index(")")]
            if is_gloss(inside) or (ref and self._is_own_text(inside, ref)):
                self.at += len(inside) + 2

    def _is_own_text(self, words: tuple[str, ...], ref: Ref) -> bool:
        task = self._directory.task(ref.first)
        return task is not None and words == tuple(token.word for token in tokenize(task.text))

    def own_phrase(self) -> bool:
        """Step over a verb phrase about the software, such as `validate the ids`."""
        end = self.at
        while end < len(self.words) and self.words[end] not in ENDS_PHRASE:
            end += 1
        while end > self.at and self.words[end - 1] in (",", "and", "in"):
            end -= 1
        if not is_behaviour(self.words[self.at : end]):
            return False
        self.at = end
        return True
