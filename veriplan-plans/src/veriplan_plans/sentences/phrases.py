"""Telling words that only describe from words that would change a claim."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from veriplan_plans.durations import SECONDS_PER_UNIT
from veriplan_plans.sentences.amounts import calendar_time, has_duration
from veriplan_plans.sentences.opaque import OPAQUE
from veriplan_plans.sentences.tokens import REF
from veriplan_plans.sentences.words import (
    CJK_LOGIC,
    CJK_ORDER,
    DETERMINERS,
    EARLIER,
    LATER,
    MODALS,
    MUTUAL,
    NO_OBJECT,
    OF_ITSELF,
    OUTCOMES,
    PARTICLES,
    PREPOSITIONS,
    RESERVED,
    RUNNING,
    WHEN,
)

_MOMENTS = frozenset({"start", "end", "completion", "failure", "success", "beginning"})
_RELATES = (EARLIER | LATER | MUTUAL) - {"trigger", "gate"}
_ENDS_PHRASE = (RESERVED | MODALS | {REF, ";", "(", "because", "even"}) - {
    "any",
    "some",
    "part",
    "/",
}
_ADDS = frozenset("and plus also with including together along then + &".split())
_CHANGES_A_REASON = MODALS | {"unless", "except", "but", "if", "only", "until", "when", ";"}
_REASONS = "because|so that|in order to|, since|, as|to avoid|to prevent|to ensure".split("|")


def _is_plain(words: Sequence[str]) -> bool:
    """Whether no word could negate, qualify or order what is around it."""
    text = " ".join(words)
    foreign = not text.isascii() and (CJK_LOGIC.search(text) or CJK_ORDER.search(text))
    return RESERVED.isdisjoint(words) and not foreign


def is_gloss(words: tuple[str, ...], own: Collection[str]) -> bool:
    """Whether words in parentheses only describe a task, whose text has the words `own`.

    A time, an outcome or another step does more, unless the task's own text has it.
    """
    new = [word for word in words if word not in own]
    if not words or REF in words or "(" in words or words[0] in _ADDS:
        return False
    if new and (has_duration(words) or calendar_time(words)):
        return False
    verdict = words[-1] in new and words[-1].endswith(("ed", "ly"))  # `(approved)`
    return _is_plain(new) and not verdict and (OUTCOMES | WHEN | _RELATES).isdisjoint(new)


def is_noun_phrase(words: tuple[str, ...]) -> bool:
    """Whether words before `(T2.1)` only name the task, as `the parser` does."""
    plain = all(word[0].isalnum() or word == OPAQUE for word in words)
    moment = "of" in words and not _MOMENTS.isdisjoint(words)
    verbal = words[0] in RUNNING | _RELATES | PREPOSITIONS | {"finishing", "completing", "and"}
    verbal |= words[0] in OF_ITSELF or not {"to", "for", "the", "a"}.isdisjoint(words[1:2])
    claims = not OUTCOMES.isdisjoint(words) or has_duration(words)
    return plain and _is_plain(words) and not (moment or claims or verbal)


def is_agent(words: tuple[str, ...]) -> bool:
    """Whether a subject such as `the release manager` only says who runs the tasks."""
    named = words[1:] if words[:1] in (("the",), ("a",), ("an",)) else words
    if not 0 < len(named) <= 3 or not (DETERMINERS | PREPOSITIONS).isdisjoint(named):
        return False
    event = not (OUTCOMES | WHEN | {"timeout", "outage", "incident"}).isdisjoint(named)
    return not event and words[0] not in ("a", "an", "it", "nobody") and is_noun_phrase(words)


def is_reason(words: tuple[str, ...]) -> bool:
    """Whether a sentence's last words only say why."""
    text = " ".join(words)
    opening = next((it for it in _REASONS if text.startswith((f"{it} ", f", {it} "))), None)
    if opening is None or not _CHANGES_A_REASON.isdisjoint(words):
        return False
    if opening == ", as":
        return words[2] in ("it", "they", "both")
    return REF not in words or opening in ("because", ", since")


def own_phrase_end(words: tuple[str, ...], at: int) -> int | None:
    """Find the end of a verb phrase about the software, such as `validate the ids`."""
    end = at
    while end < len(words) and words[end] not in _ENDS_PHRASE:
        end += 1
    while end > at and words[end - 1] in (",", "and", "in"):
        end -= 1
    phrase = words[at:end]
    if not has_object(phrase) or not _is_plain([word for word in phrase if not word.isascii()]):
        return None
    # Each of these would bend the claim around it: `report success`, `start 2 days`, `stop work`.
    bends = not (OUTCOMES | WHEN | MUTUAL - {"order", "sequence"}).isdisjoint(phrase)
    timed = phrase[-1] in SECONDS_PER_UNIT or has_duration(phrase) or calendar_time(phrase)
    verb = phrase[0].removesuffix("s")
    itself = not (OF_ITSELF | _RELATES).isdisjoint((verb, phrase[0]))
    return None if bends or timed or itself or phrase[-1] in PREPOSITIONS else end


def has_object(phrase: Sequence[str]) -> bool:
    """Whether a verb acts on something. With no object, it speaks of the task itself."""
    if len(phrase) < 2 or not phrase[0].replace("-", "").isalpha():
        return False
    if phrase[0] in ("be", "is", "are", "was", "has", "have", "does") or phrase[0] in DETERMINERS:
        return False
    if phrase[0].endswith("ly") and phrase[0] not in ("apply", "supply", "reply", "multiply"):
        return phrase[0] not in WHEN | MUTUAL | RESERVED and has_object(phrase[1:])
    rest = phrase[2:] if phrase[1] in PARTICLES else phrase[1:]
    if not rest or not (rest[0][0].isalpha() or rest[0] == OPAQUE):
        return False
    adverb = rest[0].endswith("ly") or rest[0] in WHEN or rest[0] in NO_OBJECT
    return not adverb and rest[0] not in PREPOSITIONS and rest[0] not in _ENDS_PHRASE
