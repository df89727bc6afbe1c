"""Durations, as sentences and notes write them."""

from __future__ import annotations

import re

SECONDS_PER_UNIT = {
    name: seconds
    for seconds, names in (
        (0.001, "ms millisecond milliseconds"),
        (1, "s sec secs second seconds"),
        (60, "m min mins minute minutes"),
        (3600, "h hr hrs hour hours"),
        (86400, "d day days"),
        (604800, "w week weeks"),
    )
    for name in names.split()
}
_NUMBER = r"(?:\d{1,9}(?:\.\d{1,9})?|\.\d{1,9})"
_AMOUNT = re.compile(rf" ?({_NUMBER}) ?([a-z]{{1,7}})")


def read_seconds(text: str) -> float | None:
    """Read `2h` or `1h 30m`."""
    amounts = _AMOUNT.findall(text) if len(text) < 100 and not _AMOUNT.sub("", text) else []
    if not amounts or any(unit not in SECONDS_PER_UNIT for _, unit in amounts):
        return None
    return sum(float(number) * SECONDS_PER_UNIT[unit] for number, unit in amounts)


def read_span(text: str) -> tuple[float, float] | None:
    """Read a duration, or a range of them: `1d-3d`, `1-3d`."""
    first, *rest = (each.strip() for each in re.split(r"[-–—]|\.\.| to ", text.lower()))
    last = rest[0] if rest else first
    if rest and re.fullmatch(_NUMBER, first) and (unit := _AMOUNT.fullmatch(last)):
        first += unit[2]
    low, high = read_seconds(first), read_seconds(last)
    return None if low is None or high is None or low > high or rest[1:] else (low, high)
