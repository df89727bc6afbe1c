"""Steps that a sentence names without an id: `the backfill`, `the scan in T2.3`, `step 2.3`.

No claim is bound to a task by its words. But a sentence that would be a claim with ids in their
place is about the plan, and must not be left to a test.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, islice, pairwise
from typing import NamedTuple

from veriplan import Directory, Ref, Refusal
from veriplan.wording import PHASE
from veriplan_plans import likeness
from veriplan_plans.sentences.amounts import durations
from veriplan_plans.sentences.grammar import Grammar
from veriplan_plans.sentences.meanings import Reading, read
from veriplan_plans.sentences.patterns import lazy
from veriplan_plans.sentences.refusals import MARKER
from veriplan_plans.sentences.tokens import DOTTED, REF, Token
from veriplan_plans.sentences.words import CONDITIONS, DETERMINERS, PREPOSITIONS, RESERVED

_NUMBERED = lazy(rf"(?i)\b(?:section|stage) \d|(?<![\w.]){DOTTED}")
_LIGHT_VERBS = frozenset(map(likeness.stem, "run execute perform do take get".split()))
"""`Run the tests` is the step `the tests`. In `Write the parser`, `the parser` is the software."""
_ENDS_A_NAME = RESERVED | PREPOSITIONS | DETERMINERS | {"is", "are", "was", "were", "has", "have"}
_LONGEST_NAME = 4
_MOST_NAMES = 6
_OUTCOMES = frozenset({"failed", "succeeded", "unsuccessful", "unfailed"})
_MINUTE = 60


class _Step(NamedTuple):
    start: int
    end: int
    ref: Ref


def may_number_a_step(text: str) -> bool:
    return bool(_NUMBERED.search(text))


def find_unnumbered(tokens: Sequence[Token], directory: Directory) -> Refusal | None:
    """Refuse a sentence that ids in place of some words would make a claim.

    With no id at all, it takes two steps in words: one alone is as likely to be the software.
    """
    words = tuple(token.word for token in tokens)
    if any(it < _MINUTE for at in range(len(words)) for it, _ in durations(words, at)):
        return None  # So short a time is the software's.
    described = list(islice(_described(tokens, directory), _MOST_NAMES))
    sizes = (1, 2, 3) if REF in words else (2, 3)
    trials = (steps for size in sizes for steps in combinations(described, size))
    for steps in (tuple(_numbered(tokens, directory)), *trials):
        if steps and _is_claim(tokens, steps, directory):
            start, end, ref = steps[0]
            name = " ".join(token.written for token in tokens[start:end])
            reason = f'"{name}" may be a step of the plan, and only an id names one'
            return Refusal(reason, f"Name each step by its id: this may be {ref}. {MARKER}")
    return None


def _is_claim(tokens: Sequence[Token], steps: Sequence[_Step], directory: Directory) -> bool:
    """Whether, with the steps' ids, the sentence has a form or hangs on a step's outcome."""
    if any(one.end > other.start or one.ref == other.ref for one, other in pairwise(steps)):
        return False
    named = list(tokens)
    for start, end, ref in reversed(steps):
        named[start:end] = [Token(REF, str(ref), ref)]
    if isinstance(found := read(named, directory), Reading) and found.forms:
        return True
    grammar = Grammar(tuple(token.word for token in tokens))
    states = {link.sense for step in steps for link, _ in grammar.match("state", step.end)}
    other = REF in grammar.words[: steps[0].start] + grammar.words[steps[-1].end :]
    return other and not CONDITIONS.isdisjoint(grammar.words) and not _OUTCOMES.isdisjoint(states)


def _numbered(tokens: Sequence[Token], directory: Directory) -> Iterator[_Step]:
    """Find `2.3`, `step 2.3` and `section 2`."""
    for at, token in enumerate(tokens):
        noun = tokens[at - 1].word if at else ""
        if "." in token.word and token.word in directory:
            yield _Step(at - (noun in ("step", "steps", "item")), at + 1, Ref(token.word))
        elif noun in ("section", "stage") and PHASE + token.word in directory:
            yield _Step(at - 1, at + 1, Ref(PHASE + token.word))


def _described(tokens: Sequence[Token], directory: Directory) -> Iterator[_Step]:
    """Find `the scan in T2.3`, and `the scan` where the sentence does not have that task's id."""
    words = (*(token.word for token in tokens), "", "")
    mentioned = {token.ref.first for token in tokens if token.ref}
    for start in (at for at, word in enumerate(words) if word == "the"):
        for end in range(start + 2, start + 2 + _LONGEST_NAME):
            if not words[end - 1][:1].isalnum() or words[end - 1] in _ENDS_A_NAME:
                break
            phrase = " ".join(words[start + 1 : end])
            if words[end] in ("in", "of", "from") and words[end + 1] == REF:
                ref = tokens[end + 1].ref
                if ref and _steps(directory).called(phrase, ref.first):
                    yield _Step(start, end + 2, ref)
            elif words[end] != "(" and (name := _steps(directory).called(phrase)):
                if name not in mentioned:
                    yield _Step(start, end, Ref(name))


class _Steps:
    """The tasks and phases of a plan, to be found by their words."""

    def __init__(self, directory: Directory) -> None:
        texts = {task.id: task.text for task in directory.tasks if task.id}
        for phase in map(directory.phase, range(len(directory.tasks))):
            if phase.name in directory:
                texts[phase.name] = phase.title
        self._names = list(texts)
        self._places = {name: at for at, name in enumerate(texts)}
        self._with: defaultdict[str, set[int]] = defaultdict(set)
        self._by_verb: defaultdict[str, set[int]] = defaultdict(set)
        for at, text in enumerate(texts.values()):
            for word in likeness.forms(text):
                self._with[word].add(at)
            spelt = likeness.spelt(text)  # `Back up` is `backup`.
            for verb in (*likeness.words(text)[:1], likeness.stem("".join(spelt[:2]))):
                self._by_verb["" if verb in _LIGHT_VERBS else verb].add(at)

    def called(self, phrase: str, only: str | None = None) -> str | None:
        """Find a step whose work a phrase names, and not just a thing that it works on."""
        words = likeness.words(phrase)
        among = [self._with[word] for word in words]
        if only is not None:
            among.append({self._places.get(only, -1)})
        for verb in (*words, "") if words else ():
            smallest, *others = sorted([self._by_verb[verb], *among], key=len)
            if found := smallest.intersection(*others):
                return self._names[min(found)]
        return None


_steps = lru_cache(maxsize=1)(_Steps)
