"""Counts, durations and times of day among a sentence's words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from veriplan_plans.durations import SECONDS_PER_UNIT, read_seconds
from veriplan_plans.sentences.patterns import lazy

_COUNTS = dict(
    zip(
        "one two three four five six seven eight nine ten eleven twelve".split(),
        range(1, 13),
        strict=True,
    )
) | {"fifteen": 15, "twenty": 20, "twenty-four": 24, "thirty": 30, "forty": 40, "forty-five": 45}
_COUNTS |= {"forty-eight": 48, "fifty": 50, "sixty": 60, "ninety": 90}
_CALENDAR = lazy(
    r"\b(?:\d\d? : \d\d|\d\d? ?[ap]\.?m|\d{4} - \d\d - \d\d|noon|midnight|o'clock|utc|gmt"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun|week)days?|weekends?|tomorrow|tonight|overnight"
    r"|(?:business|working|office|peak|off-peak) (?:hours|days?)|end of (?:the )?(?:day|week|month)"
    r"|(?:maintenance|change|release|deployment) window|at night|eod"
    r"|january|february|march|april|june|july|august|september|october|november|december)\b"
)


def count_of(word: str) -> int | None:
    return int(word) if word.isdecimal() and len(word) < 10 else _COUNTS.get(word)


def durations(words: Sequence[str], at: int) -> Iterator[tuple[float, int]]:
    """Yield each duration that starts here, such as `1 hour` and `1 hour 30 minutes`."""
    total = 0.0
    while found := _amount(words, at):
        total, at = total + found[0], found[1]
        yield total, at
        at += tuple(words[at : at + 1]) == ("and",)


def _amount(words: Sequence[str], at: int) -> tuple[float, int] | None:
    first, second, third = (*words[at : at + 3], "", "", "")[:3]
    if first == "half" and second in ("a", "an") and third in SECONDS_PER_UNIT:
        return SECONDS_PER_UNIT[third] / 2, at + 3
    if second in SECONDS_PER_UNIT:
        number = 1 if first in ("a", "an") else _COUNTS.get(first, first)
        if str(number).replace(".", "", 1).isdecimal() and len(first) < 20:
            return float(number) * SECONDS_PER_UNIT[second], at + 2
    if first.isdecimal() and second == "-" and third in SECONDS_PER_UNIT and len(first) < 20:
        return int(first) * SECONDS_PER_UNIT[third], at + 3
    if first[:1].isdecimal() and (seconds := read_seconds(first)) is not None:
        return seconds, at + 1
    return None


def has_duration(words: Sequence[str]) -> bool:
    return any(_amount(words, at) for at in range(len(words)))


def calendar_time(words: Sequence[str]) -> str | None:
    """Find a time of day or a date."""
    found = _CALENDAR.search(" ".join(words))
    return found[0].replace(" : ", ":").replace(" - ", "-") if found else None
