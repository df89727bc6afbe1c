"""Building and running `pan`, the verifier that SPIN writes for a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from veriplan import Step
from veriplan.model import GaveUpError, Meter
from veriplan_spin._claims import Never
from veriplan_spin._installation import compiler
from veriplan_spin._machine import Machine
from veriplan_spin._output import MEMORY_MB, complaint, found_run, trail_steps
from veriplan_spin._syntax import render
from veriplan_spin._workspace import Workspace

_FLAGS = ("-O0", "-w", "-pipe", "-DNOREDUCE", "-DNOFAIR", f"-DMEMLIM={MEMORY_MB}")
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
            reason = complaint(code, output)
            raise GaveUpError(
                f"{command[0]} could not build SPIN's verifier: {reason}", "undecidable"
            )
    return [Search(folder / "pan", f"goal_{at}", each) for at, each in enumerate(problems)]
