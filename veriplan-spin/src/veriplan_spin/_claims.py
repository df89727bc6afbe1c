"""Which claims SPIN takes, and goals as the never claims that SPIN makes of them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from shutil import which

from veriplan import Budget
from veriplan.logic import (
    Always,
    And,
    Eventually,
    Every,
    Formula,
    Not,
    Some,
    contains,
    is_propositional,
)
from veriplan.model import GaveUpError, Meter
from veriplan_spin._machine import namer
from veriplan_spin._output import complaint
from veriplan_spin._syntax import condition, temporal
from veriplan_spin._workspace import Workspace, workspace

_LONGEST_FORMULA = 2000
"""SPIN looks no more than 2,047 characters ahead to tell a predicate from a formula."""
_MOST_REMEMBERED = 1000
_NEVER = re.compile(r"never\s*\{[^\n]*\n(.*)\}\s*", re.DOTALL)

_automata: dict[str, str] = {}


@dataclass(frozen=True, slots=True)
class Never:
    """An automaton that accepts the runs which meet a goal."""

    body: str

    @property
    def needs_cycle(self) -> bool:
        """Whether some run is accepted only by going on for ever, not by reaching a state."""
        return bool(re.search(r"^accept_(?!all:)", self.body, re.MULTILINE))


def linear_parts(formula: Formula) -> list[tuple[Formula, bool]] | None:
    """Split a claim into LTL formulas, each with whether some run must break it, or none may.

    The result is None for CTL other than `EF p` and `AG p` on states.
    """
    match formula:
        case Some(Eventually(inner)) if is_propositional(inner):
            return [(Always(Not(inner)), True)]
        case Every(Always(inner)) if is_propositional(inner):
            return [(Always(inner), False)]
        case _ if not contains(formula, Every, Some):
            return [(formula, False)]
        case And(parts):
            split = [linear_parts(part) for part in parts]
            return None if None in split else [each for part in split for each in part or ()]
        case _:
            return None


@cache
def has_next() -> bool:
    """Whether this SPIN was built with `X` (its NXT option). Debian's is not."""
    try:
        with workspace() as space:
            _automaton("X p0", space, Meter(Budget()))
    except GaveUpError:
        return False
    return True


def never(goal: Formula, space: Workspace, meter: Meter) -> Never:
    """Have SPIN translate a goal.

    It sees a name for each condition, so a wide one costs nothing, and goals share translations.
    """
    names: dict[Formula, str] = {}
    outline = temporal(goal, lambda state: names.setdefault(state, f"p{len(names)}"))
    slot = namer(goal)
    conditions = {name: condition(state, slot) for state, name in names.items()}
    automaton = _automaton(outline, space, meter)
    return Never(re.sub(r"\bp\d+\b", lambda name: f"({conditions[name[0]]})", automaton))


def _automaton(outline: str, space: Workspace, meter: Meter) -> str:
    if known := _automata.get(outline):
        return known
    if len(outline) > _LONGEST_FORMULA:
        raise GaveUpError("the formula is too long for SPIN; split it, or use --checker bfs")
    code, output = space.run("spin", "-f", outline, meter=meter)
    if code or not (found := _NEVER.fullmatch(output)):
        if "Spin Version" not in space.run("spin", "-V", meter=meter)[1]:
            raise GaveUpError(
                f"{which('spin')} is not the SPIN model checker (PyPI and conda have another "
                "tool of that name); install SPIN, and put it first on the PATH",
                "no-checker",
            )
        raise GaveUpError(
            f"SPIN could not translate the formula: {complaint(code, output)}", "undecidable"
        )
    if len(_automata) >= _MOST_REMEMBERED:
        _automata.clear()
    _automata[outline] = found[1]
    return found[1]
