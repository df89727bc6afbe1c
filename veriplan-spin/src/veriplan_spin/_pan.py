"""Driving SPIN: goals become never claims, which `pan`, the verifier that SPIN writes, searches.

Silence from `pan` is never taken for an answer.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from shutil import which

from veriplan import Budget, Step
from veriplan.logic import (
    STATUSES,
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
from veriplan_spin._installation import compiler
from veriplan_spin._promela import Machine, condition, namer, render, temporal
from veriplan_spin._workspace import Workspace, workspace

_LONGEST_FORMULA = 2000
"""SPIN looks no more than 2,047 characters ahead to tell a predicate from a formula."""
_MOST_REMEMBERED = 1000
_NEVER = re.compile(r"never\s*\{[^\n]*\n(.*)\}\s*", re.DOTALL)
_MEMORY_MB = 400
_FOUND = re.compile(
    r"^pan:1: (assertion violated(?! - invalid)|acceptance cycle|end state in claim reached)",
    re.MULTILINE,
)
_ERRORS = re.compile(r"^State-vector \d+ byte, depth reached \d+, errors: (\d+)$", re.MULTILINE)
_STEP = re.compile(rf"^step (\d+) ({'|'.join(STATUSES)})$", re.MULTILINE)
_LIMITS = {
    "max search depth too small": "it reached its depth limit",
    "depth limit reached": "it reached its depth limit",
    "VECTORSZ": "its state vector is too small",
    "MEMLIM bound": f"it passed its limit of {_MEMORY_MB} MB; name fewer tasks",
    "out of memory": "it ran out of memory; name fewer tasks",
}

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
            f"SPIN could not translate the formula: {_error_line(code, output)}", "undecidable"
        )
    if len(_automata) >= _MOST_REMEMBERED:
        _automata.clear()
    _automata[outline] = found[1]
    return found[1]


_FLAGS = ("-O0", "-w", "-pipe", "-DNOREDUCE", "-DNOFAIR", f"-DMEMLIM={_MEMORY_MB}")
"""Most searches take a millisecond, so compiling is the cost. One process has no partial order."""


@dataclass(frozen=True, slots=True)
class Problem:
    """A shape in SPIN's terms."""

    machine: Machine
    never: Never

    @property
    def length(self) -> int:
        """About how much text it adds to a model."""
        return len(self.never.body) + sum(len(move.guard) + 80 for move in self.machine.moves)


@dataclass(frozen=True, slots=True)
class Search:
    """One claim of a compiled verifier."""

    program: Path
    claim: str
    problem: Problem

    def run(self, space: Workspace, meter: Meter) -> tuple[Step, ...] | None:
        """Find a run that meets the goal, or None if there is none."""
        size, cycles = self.problem.machine.size, self.problem.never.needs_cycle
        folder = space.folder()
        pan = str(self.program), "-n", "-N", self.claim
        # A task takes two steps, the claim one beside each, and a cycle search goes down twice.
        limits = f"-m{10_000 + 8 * size}", f"-w{min(10 + size, 22)}"
        mode = ("-a",) if cycles else ()
        searched = space.run(*pan, *limits, *mode, meter=meter, folder=folder)
        if not found_run(*searched, cycles=cycles):
            return None
        return trail_steps(*space.run(*pan, "-w10", "-S", meter=meter, folder=folder))


def build(problems: Sequence[Problem], space: Workspace, meter: Meter) -> list[Search]:
    """Compile one verifier for all the problems."""
    numbers: dict[Machine, int] = {}
    claims = [(numbers.setdefault(it.machine, len(numbers) + 1), it.never) for it in problems]
    size = max(1, *(machine.size for machine in numbers))
    registers = max(machine.registers for machine in numbers)
    folder, cc = space.folder(), compiler() or "gcc"
    source = render(
        "shapes.pml.j2", size=size, registers=registers, machines=numbers, claims=claims
    )
    (folder / "shapes.pml").write_text(source, encoding="utf-8")
    for command, product in (
        (("spin", f"-P{cc} -E -x c", "-a", "shapes.pml"), "pan.c"),
        ((cc, *_FLAGS, f"-DVECTORSZ={size + 2 * registers + 1024}", "-o", "pan", "pan.c"), "pan"),
    ):
        code, output = space.run(*command, meter=meter, folder=folder)
        if code or not (folder / product).exists():
            reason = _error_line(code, output)
            raise GaveUpError(
                f"{command[0]} could not build SPIN's verifier: {reason}", "undecidable"
            )
    return [Search(folder / "pan", f"goal_{at}", each) for at, each in enumerate(problems)]


def found_run(code: int, output: str, *, cycles: bool) -> bool:
    """Say whether a search found a run. No is said only of a search that shows it was whole."""
    for message, reason in _LIMITS.items():
        if message in output:
            raise GaveUpError(f"SPIN's search was cut short: {reason}")
    if "Interrupted" in output:
        raise GaveUpError("SPIN's search was cut short: it was interrupted", "undecidable")
    errors = _ERRORS.findall(output) if code == 0 else []
    if errors == ["1"] and _FOUND.search(output):
        return True
    signs = [r"^Full statespace search", r"never claim\s+\+", r"^pan: elapsed time"]
    if cycles:
        signs.append(r"acceptance\s+cycles\s+\+")
    whole = all(re.search(sign, output, re.MULTILINE) for sign in signs)
    if errors == ["0"] and whole and "Search not completed" not in output:
        return False
    raise GaveUpError(
        f"SPIN did not complete its search: {_error_line(code, output)}", "undecidable"
    )


def trail_steps(code: int, output: str) -> tuple[Step, ...]:
    """Read the steps that the model prints while its trail is replayed."""
    if code or not re.search(r"trail ends after|assertion violated", output):
        raise GaveUpError(
            f"SPIN could not replay its trail: {_error_line(code, output)}", "undecidable"
        )
    return tuple(Step(int(task), status) for task, status in _STEP.findall(output))


def _error_line(code: int, output: str) -> str:
    """Pick the line that best says what went wrong."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [
        line for line in lines if re.search(r"error\b|^pan:\d|not completed", line, re.IGNORECASE)
    ]
    ending = f"it was ended by signal {-code}" if code < 0 else f"it exited with code {code}"
    return (errors or lines or [ending])[0][:200]
