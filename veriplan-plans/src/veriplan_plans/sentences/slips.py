"""Typos that would hide a claim."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from veriplan import Refusal
from veriplan.wording import within_edits
from veriplan_plans.sentences.patterns import lazy
from veriplan_plans.sentences.tokens import Token
from veriplan_plans.sentences.words import NOT_SLIPS, RESERVED, RUNNING, SHOUTED, SLIPS

_MOST_TRIALS = 12
_LONGEST_FORM = 1000
_PHRASES = [
    f" {phrase} "
    for phrase in (
        "SHALL,MUST,SHOULD,BEFORE,AFTER,until,CONCURRENTLY,WITH,AT MOST ONE of,ALWAYS,WITHIN,IF,"
        "THEN,NOT,complete,completes,succeed,succeeds,fails,run,start,starts,be active,"
        "be reachable,seconds,minutes,hour,hours,day,days"
    ).split(",")
]
_WELL_SPELT = (
    RESERVED | RUNNING | set("and the with started completed succeeded failed when".split())
)
_MANGLED_ID = lazy(
    r"(?<![\w.])[Tt](?:\d+[,_:;]\d+|\d+\.\.\d+|\d+\.[lIO]\b|[lI]\.\d+"
    r"|[ .-]\d+\.\d+|\d+\. \d+\b)(?![\w:])"
)
_GLUED_ID = lazy(r"(?:BEFORE|AFTER|WITH|UNTIL)T\d+\.\d+|\bT\d+\.\d+(?:SHALL|MUST|SHOULD)")


def find_slip(tokens: Sequence[Token], reads: Callable[[Sequence[Token]], bool]) -> Refusal | None:
    """Find a word that is nearly a keyword, and either is shouted or stands where one would fit."""
    suspects = [(at, meant) for at, token in enumerate(tokens) for meant in _near(token.word)]
    shouted = None
    for trial, (at, meant) in enumerate(suspects):
        written = tokens[at].written
        right = meant.upper() if written.isupper() else meant
        reason = f"`{written}` looks like a slip for `{right}`"
        if trial < _MOST_TRIALS and reads([*tokens[:at], Token(meant, right), *tokens[at + 1 :]]):
            return Refusal(reason, f"Write `{right}`.", (written, right))
        if written.isupper() and meant in SHOUTED and written.lower() not in NOT_SLIPS:
            fix = f"Write `{right}`, or put `{written}` in backticks if it is meant."
            shouted = shouted or Refusal(reason, fix)
    return shouted


@lru_cache(maxsize=4096)
def _near(word: str) -> tuple[str, ...]:
    """List the keywords that a word could be a slip for."""
    if not word.isalpha() or len(word) < 2 or word in _WELL_SPELT:
        return ()
    return tuple(meant for meant in SLIPS if within_edits(word, meant, 1 + (len(meant) > 8)))


def find_torn_keyword(text: str, reads: Callable[[str], bool]) -> Refusal | None:
    """Find a slip that joins, splits or marks a word of a form: `completeBEFORE`, `SHAL.L`."""
    padded = f" {text.rstrip('.')} "
    for start, end, meant in islice(_near_phrases(padded.lower()), _MOST_TRIALS):
        if reads(padded[:start] + meant + padded[end:]):
            right = meant.strip()
            written = padded[padded.rfind(" ", 0, start + 1) : padded.find(" ", end - 1)].strip()
            return Refusal(f"`{written}` looks like a slip for `{right}`", f"Write `{right}`.")
    return None


def _near_phrases(text: str) -> Iterator[tuple[int, int, str]]:
    """One edit leaves a phrase's first or last half whole, so only those places are tried."""
    for phrase in _PHRASES if len(text) < _LONGEST_FORM else ():
        spelt, half = phrase.lower(), len(phrase) // 2
        for size in (len(spelt), len(spelt) + 1, len(spelt) - 1) if spelt not in text else ():
            starts = [it.start() for it in re.finditer(spelt[:half], text)]
            starts += [it.end() - size for it in re.finditer(spelt[half + 1 :], text)]
            for start in dict.fromkeys(starts):
                found = text[start : start + size]
                if start >= 0 and found.strip() not in NOT_SLIPS and within_edits(found, spelt, 1):
                    yield start, start + size, phrase


def find_mangled_id(text: str) -> Refusal | None:
    if found := _GLUED_ID.search(text):
        return Refusal(f"`{found[0]}` lacks a space", "Put a space between keyword and id.")
    if not (found := _MANGLED_ID.search(text)):
        return None
    meant = "T" + ".".join(re.findall(r"\d+", found[0].translate(str.maketrans("lIO", "110"))))
    return Refusal(f"`{found[0]}` looks like a slip for a task's id", f"Write it as in `{meant}`.")
