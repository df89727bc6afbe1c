"""Asking Z3 about one section, and shrinking its answer to the assertions at fault."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from threading import Event, Thread
from time import process_time
from typing import Any

import z3  # type: ignore[import-untyped]

from veriplan_ir._consistency.problem import Section, render

_DECIMAL_PLACES = 6
_GRACE_SECONDS = 1.0
_TIMED_OUT = 124
# Not `-m`, which would import from the working directory, where the plan's author can write.
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


@dataclass(slots=True)
class Found:
    cores: list[list[int]] = field(default_factory=list)
    """Minimal sets that cannot be met, as positions among the section's assertions."""
    values: dict[str, str] = field(default_factory=dict)
    unknown: str | None = None


class _UnknownError(Exception):
    """The solver gave up."""


def cpu_seconds() -> float:
    """The clock of every limit here, so that a busy machine changes no answer."""
    times = os.times()
    return process_time() + times.children_user + times.children_system


@contextmanager
def _alarm(deadline: float, act: Callable[[], object]) -> Iterator[None]:
    """Act if the block is still running at the deadline. Z3's own timeout counts wall time."""
    done = Event()

    def watch() -> None:
        while not done.wait(min(max(deadline - cpu_seconds(), 0.01), 1)):
            if cpu_seconds() >= deadline:
                act()

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def search(section: Section, seconds: float, context: Any = None) -> Found:
    """What is found before Z3 gives up is kept."""
    found = Found()
    try:
        session = _Search(context or z3.Context(), section, cpu_seconds() + seconds)
        for core in session.conflicts():
            found.cores.append(core)
        found.values = session.values()
    except _UnknownError as error:
        found.unknown = str(error)
    return found


class _Search:
    """One section's script, with a switch on each named assertion."""

    def __init__(self, context: Any, section: Section, deadline: float) -> None:
        self._context, self._section, self._deadline = context, section, deadline
        self._check_time()
        self._solver = z3.SimpleSolver(ctx=context)
        parsed = z3.parse_smt2_string(render([section]), ctx=context)
        self._solver.add(parsed)
        # When cores are asked for, Z3's parser gives a named assertion as `switch => term`.
        named = range(len(parsed) - len(section.assertions), len(parsed))
        self._switches = [parsed[at].arg(0) for at in named]
        if [each.sexpr() for each in self._switches] != [each.name for each in section.assertions]:
            raise _UnknownError("this version of Z3 does not keep the names of assertions")
        self._places = {switch.get_id(): at for at, switch in enumerate(self._switches)}

    def conflicts(self) -> Iterator[list[int]]:
        remaining = list(range(len(self._switches)))
        while (core := self._core(remaining)) is not None:
            if not core:
                raise _UnknownError("the declarations contradict each other")
            yield (minimal := self._shrink(core))
            remaining = sorted(set(remaining).difference(minimal))

    def values(self) -> dict[str, str]:
        """Read the last solution. A variable that it leaves free may have any value."""
        if not self._section.variables:
            return {}
        model = self._preferred(self._solver.model())
        probes = "".join(f"(assert (= {name} {name}))" for name in self._section.variables)
        text = "\n".join((*self._section.background, probes))
        terms = list(z3.parse_smt2_string(text, ctx=self._context))[-len(self._section.variables) :]
        return {
            name: self._written(model.eval(term.arg(0), model_completion=True))
            for name, term in zip(self._section.variables, terms, strict=True)
        }

    def _written(self, value: Any) -> str:
        """An irrational number is cut short, and ends in `?`."""
        irrational = z3.is_algebraic_value(value)
        return str(value.as_decimal(_DECIMAL_PLACES) if irrational else value.sexpr())

    def _preferred(self, model: Any) -> Any:
        """Find a solution that meets the preferences too; failing that, keep this one."""
        text = "\n".join(
            (*self._section.background, *(f"(assert {it})" for it in self._section.preferences))
        )
        self._solver.add(z3.parse_smt2_string(text, ctx=self._context))
        with suppress(_UnknownError):
            if self._core(range(len(self._switches))) is None:
                return self._solver.model()
        return model

    def _shrink(self, core: list[int]) -> list[int]:
        needed: list[int] = []
        while core:
            last = core.pop()
            if (smaller := self._core(needed + core)) is None:
                needed.append(last)
            else:
                core = sorted(set(core).intersection(smaller))
        return sorted(needed)

    def _core(self, chosen: Sequence[int]) -> list[int] | None:
        """Find some of these that cannot all be met; None if they can."""
        solver = self._solver
        self._check_time()
        # `Solver.check` converts each assumption in Python, which costs more than the search.
        switches = (z3.Ast * len(chosen))(*(self._switches[at].ast for at in chosen))
        with _alarm(self._deadline, self._context.interrupt):
            status = z3.Z3_solver_check_assumptions(
                self._context.ref(), solver.solver, len(chosen), switches
            )
        self._check_time()  # After an interrupt, Z3 refuses other calls too.
        if status == z3.Z3_L_UNDEF:
            raise _UnknownError(solver.reason_unknown())
        if status == z3.Z3_L_TRUE:
            return None
        return sorted(self._places[switch.get_id()] for switch in solver.unsat_core())

    def _check_time(self) -> None:
        if cpu_seconds() >= self._deadline:
            raise _UnknownError("timeout")


def search_apart(section: Section, seconds: float) -> Found:
    """Search in a process of its own, as on some polynomials Z3 ignores an interrupt."""
    child = subprocess.run(
        [sys.executable, "-c", _START, *filter(None, sys.path)],
        input=pickle.dumps((section, seconds)),
        capture_output=True,
        check=False,
    )
    if child.returncode == 0:
        found: Found = pickle.loads(child.stdout)
        return found
    if child.returncode == _TIMED_OUT:
        return Found(unknown="timeout")
    return Found(unknown=f"its process ended with status {child.returncode}")


def serve() -> None:
    """Answer one question. The process ends itself in time, even if its parent is gone."""
    section, seconds = pickle.load(sys.stdin.buffer)
    with _alarm(cpu_seconds() + seconds + _GRACE_SECONDS, lambda: os._exit(_TIMED_OUT)):
        found = search(section, seconds)
    pickle.dump(found, sys.stdout.buffer)
