"""Links as they are written: tags in a name, and properties."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from veriplan_trace.properties import SMOKE

TAG = re.compile(r"\[(req|scenario):", re.IGNORECASE)
_MAX_READINGS = 16


class Mention(NamedTuple):
    """A link as written. A title may hold `]`, so a tag can have several readings."""

    requirement: tuple[str, ...]
    scenario: tuple[str, ...] = ()
    smoke: str = ""


def in_name(name: str) -> list[Mention]:
    mentions: list[Mention] = []
    parts = TAG.split(name)
    for kind, rest in zip(parts[1::2], parts[2::2], strict=True):
        # A tag that is never closed is still a link, so that a slip cannot hide a failure.
        ends = [found.start() for found in islice(re.finditer("]", rest), _MAX_READINGS)]
        readings = tuple(rest[:end].strip() for end in ends or [len(rest)])
        if kind.lower() == "req":
            mentions.append(Mention(readings))
        else:
            _add_scenario(mentions, readings)
    return mentions


def in_properties(properties: Iterable[tuple[str, str]], before: list[Mention]) -> list[Mention]:
    """Add to the mentions in a name, as a property may give the scenario of a tag."""
    mentions = list(before)
    for key, value in properties:
        if key == "requirement":
            mentions.append(Mention((value,)))
        elif key == "scenario" and value:
            _add_scenario(mentions, (value,))
        elif key == SMOKE and mentions:
            mentions[-1] = mentions[-1]._replace(smoke=value)
    return mentions


def _add_scenario(mentions: list[Mention], readings: tuple[str, ...]) -> None:
    """A scenario belongs to the requirement before it."""
    if mentions:
        last = mentions[-1] if mentions[-1].scenario else mentions.pop()
        mentions.append(Mention(last.requirement, readings))
