"""How every case of a JUnit file went, whether it is linked or not."""

from __future__ import annotations

from pathlib import Path

from veriplan import Fate
from veriplan_trace._junit.cases import results_in
from veriplan_trace._junit.xml import read_xml


def outcomes_in(path: Path) -> list[tuple[str, Fate]]:
    """Give each case's name and outcome. Raise `InputError` if the file cannot be read."""
    _, top = read_xml(path, path.name)
    return [(each.name, each.outcome) for each in results_in(top, path.name)]
