"""A question for the solver, and its text in SMT-LIB 2."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from veriplan import Location

_HEADER = """\
; veriplan consistency, format 1
(set-option :produce-unsat-cores true)
(set-logic ALL)"""


@dataclass(frozen=True, slots=True)
class Sentence:
    requirement: str
    text: str
    location: Location


@dataclass(frozen=True, slots=True)
class Assertion:
    name: str
    term: str
    sentence: Sentence
    durations: tuple[str, ...] = ()
    """The `takes` notes of its tasks, where deadlines count them."""
    deadline: bool = False


@dataclass(frozen=True, slots=True)
class LeftOut:
    sentence: Sentence
    reason: str


@dataclass(frozen=True, slots=True)
class Section:
    """Assertions that share no variable with any others, and so are solved alone."""

    background: Sequence[str]
    """Declarations, and what is true of every plan."""
    assertions: Sequence[Assertion]
    variables: Sequence[str] = ()
    """Those whose values to report."""
    abridged: bool = False
    """It was too large to assert every claim in every world."""
    preferences: Sequence[str] = ()
    """What example values should also meet, if they can."""
    nonlinear: bool = False
    """It multiplies or divides by a variable."""


def sentences_of(conflict: Sequence[Assertion]) -> list[Sentence]:
    return list(dict.fromkeys(each.sentence for each in conflict))


def comment(text: str) -> str:
    """Quote text as one line of ASCII, so that nothing in it can end the comment."""
    return f"; {json.dumps(text)}"


def render(sections: Sequence[Section], left_out: Sequence[LeftOut] = ()) -> str:
    lines = [_HEADER]
    lines += (comment(f"left out: {_cite(each.sentence)} ({each.reason})") for each in left_out)
    for section in sections:
        lines += _lines(section)
    return "\n".join((*lines, "(check-sat)\n"))


def _lines(section: Section) -> Iterator[str]:
    yield from section.background
    for each in section.assertions:
        yield comment(_cite(each.sentence))
        yield f"(assert (! {each.term} :named {each.name}))"


def _cite(sentence: Sentence) -> str:
    return f"{sentence.location} {sentence.requirement}: {sentence.text}"
