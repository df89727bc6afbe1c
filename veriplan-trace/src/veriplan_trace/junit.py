"""How every case of a JUnit file went, whether it is linked or not."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from veriplan import Fate
from veriplan_trace._junit.cases import FAILURES, message_of, results_in
from veriplan_trace._junit.xml import read_xml


class Outcome(NamedTuple):
    fate: Fate
    failure: str
    """The start of its message, if it failed."""


def outcomes_in(path: Path) -> list[tuple[str, Outcome]]:
    """Give each case's name and outcome. Raise `InputError` if the file cannot be read."""
    _, top = read_xml(path, path.name)
    found = ((each, each.element.child(*FAILURES)) for each in results_in(top, path.name))
    return [(it.name, Outcome(it.outcome, message_of(why) if why else "")) for it, why in found]
