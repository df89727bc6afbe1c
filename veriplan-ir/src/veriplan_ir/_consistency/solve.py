"""Z3's answer to a whole question, from the cache if it is there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from time import monotonic

from veriplan import Cache, InputError
from veriplan_ir._consistency.problem import Assertion, Section, render

INSTALL_Z3 = "Install the `smt` extra: in a checkout of veriplan, run `pip install '.[smt]'`."
MORE_TIME = "Try a higher `timeout` in veriplan.yaml."


@dataclass(slots=True)
class Answer:
    conflicts: list[list[Assertion]] = field(default_factory=list)
    """Minimal sets that cannot be met. No two share an assertion."""
    values: dict[str, str] = field(default_factory=dict)
    unknown: str | None = None
    """Why the solver did not finish, if so."""


def z3_installed() -> bool:
    return find_spec("z3") is not None


def solve(sections: Sequence[Section], seconds: float, cache: Cache) -> Answer:
    """Find the conflicts, within `seconds` in all."""
    try:
        import z3  # type: ignore[import-untyped]  # noqa: PLC0415
    except ImportError as error:
        message = "checking consistency needs Z3, which is not installed"
        raise InputError(message, INSTALL_Z3) from error
    from veriplan_ir._consistency.apart import search_apart  # noqa: PLC0415
    from veriplan_ir._consistency.search import search  # noqa: PLC0415

    named = {each.name: each for section in sections for each in section.assertions}
    preferences = [each for section in sections for each in section.preferences]
    key = ("consistency", render(sections), preferences, seconds, z3.get_full_version())
    if kept := cache.get(*key):
        return Answer([[named[name] for name in core] for core in kept["cores"]], kept["values"])
    answer, deadline, context = Answer(), monotonic() + seconds, z3.Context()
    for section in sections:
        left = deadline - monotonic()
        found = search_apart(section, left) if section.nonlinear else search(section, left, context)
        answer.conflicts += ([section.assertions[at] for at in core] for core in found.cores)
        answer.values |= found.values
        answer.unknown = found.unknown or answer.unknown
    if answer.unknown is None:
        cores = [[each.name for each in core] for core in answer.conflicts]
        cache.put({"cores": cores, "values": answer.values}, *key)
    return answer
