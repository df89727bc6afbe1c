"""Telling words that only describe from words that would change a claim."""

from __future__ import annotations

from collections.abc import Sequence

from veriplan_plans.durations import SECONDS_PER_UNIT
from veriplan_plans.sentences.opaque import OPAQUE
from veriplan_plans.sentences.tokens import REF
from veriplan_plans.sentences.words import (
    CJK_LOGIC,
    CJK_ORDER,
    EARLIER,
    LATER,
    MODALS,
    MUTUAL,
    RESERVED,
    VERB_WORDS,
)

_MOMENTS = frozenset({"start", "end", "completion", "failure", "success", "beginning"})
_OUTCOMES = frozenset(
    "successfully successful success succeed succeeds succeeded failure fails failed".split()
)
_ATTEMPTS = _OUTCOMES | {"run", "attempt", "completion", "execution"}
_RELATES = (EARLIER | LATER | MUTUAL) - {"trigger", "gate"}
_SOON = frozenset({"immediately", "directly", "right", "just", "soon", "shortly", "long"})
_FORBIDS = frozenset(
    "avoid refrain cease prevented forbidden prohibited barred blocked unable disallowed "
    "skipped cancelled canceled delayed deferred postponed".split()
)
_TO_RUN = {("to", "run"), ("to", "start"), ("from", "running"), ("from", "starting")}
ENDS_PHRASE = (RESERVED | MODALS | {REF, ";"}) - {"any", "some", "part", "/"}


def is_gloss(words: tuple[str, ...]) -> bool:
    """Whether words in parentheses say nothing of another task, or of an outcome."""
    outcome = len(words) <= 3 and not _OUTCOMES.isdisjoint(words[-1:])
    return _is_plain(words) and not outcome and {REF, "("}.isdisjoint(words)


def is_behaviour(phrase: tuple[str, ...]) -> bool:
    """Whether a verb phrase is about the software alone, as `validate the ids` is."""
    if not phrase or not phrase[0].replace("-", "").isalpha() or phrase[0] in _RELATES:
        return False
    foreign = [word for word in phrase if not word.isascii()]
    return _is_plain(foreign) and not _is_about_running(phrase)


def _is_plain(words: Sequence[str]) -> bool:
    """Whether no word could negate, qualify or order what is around it."""
    text = " ".join(words)
    return RESERVED.isdisjoint(words) and not (CJK_LOGIC.search(text) or CJK_ORDER.search(text))


def _is_about_running(phrase: tuple[str, ...]) -> bool:
    """Whether a phrase bends the order itself: `avoid running`, `start 2 days`, `run right`."""
    head = phrase[1] if phrase[0] == "be" and phrase[1:] else phrase[0]
    short = len(phrase) <= 2 and phrase[-1] in ("run", "complete", "succeed", "fail", "skipped")
    timed = phrase[0] in VERB_WORDS and (phrase[-1] in SECONDS_PER_UNIT or phrase[-1] in _SOON)
    outcome = phrase[-1] in ("succeed", "succeeds")
    return short or timed or outcome or head in _FORBIDS or phrase[-2:] in _TO_RUN


def is_noun_phrase(words: tuple[str, ...]) -> bool:
    """Whether words before `(T2.1)` only name the task, as `the parser` does."""
    plain = all(word[0].isalnum() or word == OPAQUE for word in words)
    moment = "of" in words and not _MOMENTS.isdisjoint(words)
    outcome = words[-1] in _ATTEMPTS and not _OUTCOMES.isdisjoint(words)
    verbal = words[0] in VERB_WORDS | _RELATES | {"finishing", "completing", "and"}
    return len(words) <= 8 and plain and _is_plain(words) and not (moment or outcome or verbal)
