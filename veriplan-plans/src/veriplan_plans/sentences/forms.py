"""The sentence forms, as a recursive descent that must account for every word."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from veriplan import Directory, Form, Ref
from veriplan.logic import State
from veriplan_plans.durations import SECONDS_PER_UNIT
from veriplan_plans.sentences.cursor import Cursor, NoFormError
from veriplan_plans.sentences.patterns import lazy
from veriplan_plans.sentences.tokens import Token
from veriplan_plans.sentences.words import (
    AT_A_TIME,
    CONCURRENTLY,
    MODALS,
    NEGATIONS,
    QUANTIFIERS,
    Verb,
)

_Refs = tuple[Ref, ...]
_RUNS = ("run", "start")
_RELATIONS = ("before", "after", "until", "only")
_TRIGGERS: dict[Verb | None, State] = {"fail": "failed", "succeed": "succeeded", "complete": "done"}
_DURATION = lazy(r"(\d{1,9}(?:\.\d{1,9})?) ?([a-z]+)")
_NUMBERS = {"a": "1", "an": "1", "one": "1", "two": "2", "three": "3", "four": "4", "five": "5"}


@dataclass(slots=True)
class Reading:
    """What a sentence was found to say."""

    forms: list[Form[Ref]] = field(default_factory=list)
    behavioural: bool = False


@dataclass(frozen=True, slots=True)
class _Clause:
    """`A SHALL [NOT] [ALWAYS] verb`, where a verb of None is a phrase about the software."""

    subjects: _Refs
    verb: Verb | None
    negated: bool
    always: bool
    only: bool


def read_forms(tokens: Sequence[Token], directory: Directory) -> Reading | None:
    """Read a whole sentence as forms; None if any of its words is left over."""
    parser = _Parser(tokens, directory)
    try:
        parser.sentence()
    except NoFormError:
        return None
    return parser.reading


class _Parser(Cursor):
    def __init__(self, tokens: Sequence[Token], directory: Directory) -> None:
        super().__init__(tokens, directory)
        self.reading = Reading()

    def sentence(self) -> None:
        always = self.accept("always ,", "always")
        if self.accept("if"):
            trigger = self._trigger()
            self.expect(", then", "then", ",")
            self._consequent(self._clause(), *trigger)
            while self.accept(", and", "and"):
                self._consequent(self._clause(), *trigger)
        elif self.accept("at most one", "no more than one", "at most 1"):
            self._one_of()
        elif self.word in _RELATIONS:
            relation = self._relation(fronted=True)
            self.expect(",")
            self._order(self._clause(), *relation)
        else:
            self._predicate(self._clause(), always=always)
        self.gloss()
        self.accept(", always", "always")
        if self.word:
            raise NoFormError

    def _add(self, form: Form[Ref]) -> None:
        self.reading.forms.append(form)

    def _modal(self) -> bool:
        found = self.word in MODALS
        self.at += found
        return found

    def _clause(self) -> _Clause:
        subjects = self.names()
        self.accept("always")
        if not self._modal():
            raise NoFormError
        adverbs: list[str] = []
        while self.word in NEGATIONS | QUANTIFIERS | {"always", "only", "also"}:
            adverbs.append(self.word)
            self.at += 1
        negations = [word for word in adverbs if word in NEGATIONS]
        if negations and len(adverbs) > 1:  # `NOT ALWAYS`, `NOT both` and `NOT NEVER` all differ.
            raise NoFormError
        verb = self._verb_or_phrase()
        return _Clause(subjects, verb, bool(negations), "always" in adverbs, "only" in adverbs)

    def _verb_or_phrase(self) -> Verb | None:
        """Read a verb of the forms, unless it only begins a longer phrase: `run the linter`."""
        start = self.at
        verb = self.verb()
        end = self.at
        if verb and (self.word == "(" or self.accept(*CONCURRENTLY, *AT_A_TIME)):
            self.at = end
            return verb
        self.at = start
        # `succeed quickly` and `fail twice` speak of outcomes, which must not be lost.
        if verb not in ("succeed", "fail") and self.own_phrase() and self.at > end:
            self.reading.behavioural = True
            return None
        self.at = end
        if not verb:
            raise NoFormError
        return verb

    def _predicate(self, clause: _Clause, *, always: bool) -> None:
        if self.word in _RELATIONS:
            self._order(clause, *self._relation())
            while self._sees_relation():
                self.expect(", and", "and")
                self._order(clause, *self._relation())
        elif clause.only:
            raise NoFormError
        elif self.accept("if", ", if"):
            self._consequent(clause, *self._trigger())
        elif self.accept(*CONCURRENTLY):
            self._concurrency(clause)
        elif clause.negated:
            raise NoFormError
        elif self.accept("within"):
            self._deadline(clause)
        elif (always or clause.always or self.words[-1] == "always") and clause.verb in (
            *_RUNS,
            "complete",
            "reachable",
        ):
            self._add(Form("always", clause.subjects))
        elif clause.verb == "reachable":
            self._add(Form("reachable", clause.subjects))
        else:
            raise NoFormError

    def _sees_relation(self) -> bool:
        """Whether `and BEFORE` or `and AFTER` comes next."""
        mark = self.at
        found = self.accept(", and", "and") and self.word in ("before", "after")
        self.at = mark
        return found

    def _relation(self, *, fronted: bool = False) -> tuple[str, list[tuple[_Refs, Verb | None]]]:
        """Read `AFTER A completes AND B succeeds`."""
        only = self.accept("only")
        keyword = self.word
        self.expect(*(("after",) if only else ("before", "after", "until")))
        objects = [self._object(fronted=fronted)]
        while not fronted and not self._sees_relation() and self.accept("and"):
            objects.append(self._object(fronted=False))
        return keyword, objects

    def _object(self, *, fronted: bool) -> tuple[_Refs, Verb | None]:
        refs = self.names()
        modal = self._modal()
        self.at += self.word in QUANTIFIERS
        mark = self.at
        if not modal and (verb := self.verb()) and self.word in ("", ",", "and", "(", "always"):
            return refs, verb
        self.at = mark
        # With no SHALL, a phrase of its own (`T2.3 writes the rows`) must still look like a verb.
        if modal or (not fronted and self.word.endswith("s") and self.word != "always"):
            return refs, self._verb_or_phrase()
        return refs, None

    def _order(
        self, clause: _Clause, keyword: str, objects: list[tuple[_Refs, Verb | None]]
    ) -> None:
        # `B MUST NOT run BEFORE A` and `B MUST NOT start until A` both put B after A.
        if clause.negated != (keyword == "until") and not (clause.negated and keyword == "before"):
            raise NoFormError
        if clause.negated and clause.verb not in _RUNS:
            raise NoFormError
        for refs, verb in objects:
            if keyword == "before" and not clause.negated:
                if clause.only:
                    raise NoFormError
                self._before(clause.subjects, clause.verb, refs, verb)
            elif verb == "start":
                raise NoFormError
            else:
                self._before(refs, verb, clause.subjects, clause.verb)

    def _before(self, first: _Refs, ends: Verb | None, second: _Refs, begins: Verb | None) -> None:
        plain = (*_RUNS, "complete", None)
        if ends not in (*plain, "succeed") or begins not in plain:
            raise NoFormError
        self._add(Form("order", first, second, "succeeded" if ends == "succeed" else "done"))

    def _trigger(self) -> tuple[_Refs, State]:
        refs = self.names()
        self.at += self.word in QUANTIFIERS
        state = _TRIGGERS.get(self.verb())
        if not state:
            raise NoFormError
        return refs, state

    def _consequent(self, clause: _Clause, triggers: _Refs, state: State) -> None:
        if clause.only or not (
            clause.verb in _RUNS or (clause.verb is None and not clause.negated)
        ):
            raise NoFormError
        self._add(Form("if-not" if clause.negated else "if-run", triggers, clause.subjects, state))

    def _concurrency(self, clause: _Clause) -> None:
        mutual = self.accept("with each other", "with one another")
        others = self.names() if not mutual and self.accept("with", "to", "as") else ()
        verbs = (*_RUNS, "complete", "active", None)
        if clause.verb not in verbs or len(clause.subjects + others) + _ranges(clause.subjects) < 2:
            raise NoFormError
        if not clause.negated:
            self._add(Form("together", clause.subjects + others))
        elif clause.verb is None:
            raise NoFormError
        else:
            self._add(Form("apart" if others else "one-of", clause.subjects, others))

    def _one_of(self) -> None:
        self.accept("task")
        self.expect("of the tasks", "of the", "of", "among")
        refs = self.names()
        if not self._modal() or len(refs) + _ranges(refs) < 2:
            raise NoFormError
        self.accept("ever", "always")
        verb = self.verb()
        # `AT MOST ONE SHALL run` could mean that the others never do; `at a time` settles it.
        at_a_time = self.accept(*AT_A_TIME)
        if not (verb == "active" or (verb == "run" and at_a_time)):
            raise NoFormError
        self._add(Form("one-of", refs))

    def _deadline(self, clause: _Clause) -> None:
        for length in (1, 2):
            amount, *unit = self.words[self.at : self.at + length] or ("",)
            found = _DURATION.fullmatch(" ".join((_NUMBERS.get(amount, amount), *unit)))
            if found and found[2] in SECONDS_PER_UNIT and clause.verb == "complete":
                self.at += length
                origin = self.names() if self.accept("of") else ()
                seconds = float(found[1]) * SECONDS_PER_UNIT[found[2]]
                self._add(Form("deadline", clause.subjects, origin, seconds=seconds))
                return
        raise NoFormError


def _ranges(refs: _Refs) -> int:
    return sum(ref.last is not None for ref in refs)
