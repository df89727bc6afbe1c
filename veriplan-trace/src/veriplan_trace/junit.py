"""How every case of some JUnit files went, whether it is linked or not."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from veriplan import Fate
from veriplan_trace._junit.cases import FAILURES, message_of, results_in
from veriplan_trace._junit.xml import read_xml


class Outcome(NamedTuple):
    fate: Fate
    failure: str
    """The start of its message, if it failed."""


def outcomes_in(files: Iterable[Path]) -> list[tuple[str, Outcome]]:
    """Give each case's name and outcome. Raise `InputError` if a file cannot be read."""
    cases = (each for it in files for each in results_in(read_xml(it, it.name)[1], it.name))
    found = ((each, each.element.child(*FAILURES)) for each in cases)
    return [(it.name, Outcome(it.outcome, message_of(why) if why else "")) for it, why in found]
