"""Whether one change's requirements can all be met: the question for Z3, and its answer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec

from veriplan import (
    Cache,
    Finding,
    InputError,
    Plan,
    Plugins,
    RequirementResult,
    Verifier,
)
from veriplan_ir._consistency.encoding import (
    claim_sections,
)
from veriplan_ir._consistency.problem import (
    Assertion,
    LeftOut,
    Section,
    render,
    sentences_of,
)
from veriplan_ir._constraints.smt import Part, constraint_part
from veriplan_ir._rules import CONTRADICTION

_MOST_QUOTED = 8
_CLAIMS_PER_TIMEOUT = 500
"""The timeout is granted once for each so many claims."""
INSTALL_Z3 = "Install the `smt` extra: in a checkout of veriplan, run `pip install '.[smt]'`."
MORE_TIME = "Try a higher `timeout` in veriplan.yaml."


@dataclass(frozen=True, slots=True)
class Consistency:
    name: str
    checked: int
    conflicts: Sequence[Sequence[Assertion]]
    left_out: Sequence[LeftOut]
    values: dict[str, str]
    findings: Sequence[Finding]
    unknown: str | None
    abridged: bool
    incomplete: bool
    """A SHALL about the plan was left out, and may contradict the others."""

    @property
    def undecided(self) -> bool:
        gave_up = self.unknown is not None
        return gave_up or self.incomplete or any(finding.fails for finding in self.findings)

    @property
    def consistent(self) -> bool | None:
        if self.conflicts:
            return False
        return True if self.checked and not self.undecided else None

    @property
    def exit_code(self) -> int:
        return 1 if self.conflicts else 2 if self.undecided else 0


def consistency(verifier: Verifier, plugins: Plugins | None = None) -> Consistency:
    """Raises `InputError` if Z3 is not installed."""
    plan, asked = verifier.plan, _question(verifier, plugins)
    checked = sum(len(section.assertions) for section in asked.sections)
    answer = _solve(
        asked.sections,
        verifier.settings.timeout * (1 + checked // _CLAIMS_PER_TIMEOUT),
        verifier.cache,
    )
    part = asked.constraints
    values = {part.variables[name]: part.shown(name, text) for name, text in answer.values.items()}
    return Consistency(
        name=plan.name,
        checked=checked,
        conflicts=answer.conflicts,
        left_out=asked.left_out,
        values={} if answer.conflicts else values,
        findings=list(dict.fromkeys((*verifier.unread("claim"), *part.findings))),
        unknown=answer.unknown,
        abridged=any(section.abridged for section in asked.sections),
        incomplete=not answer.conflicts and _may_hide_a_conflict(verifier, asked.left_out),
    )


def _may_hide_a_conflict(verifier: Verifier, left_out: Sequence[LeftOut]) -> bool:
    """A plan that keeps every claim is itself the proof that they can all be met."""
    places = {each.sentence.location for each in left_out}
    requirements = verifier.plan.requirements
    claims = (claim for each in requirements for claim in verifier.claims(each))
    if not any(
        it.location in places and it.binding and it.category != "behavioural" for it in claims
    ):
        return False
    return any(each.verdict != "holds" for each in verifier.report().constraints)


def contradictions(
    plan: Plan, results: Sequence[RequirementResult], seconds: float, cache: Cache
) -> Iterator[Finding]:
    """Tell `veriplan check` when a violation is the requirements' own fault.

    Deadlines are left out, since a shorter `takes` is a change to the tasks that can help.
    """
    claims = [
        (result.id, each.claim)
        for result in results
        for each in result.claims
        if each.claim.form and each.claim.form.seconds is None
    ]
    if not claims or not z3_installed():
        return
    for conflict in _solve(claim_sections(plan, claims)[0], seconds, cache).conflicts:
        sentences = sentences_of(conflict)
        quoted = [f'"{each.text}" ({each.location})' for each in sentences[:_MOST_QUOTED]]
        if more := sentences[_MOST_QUOTED:]:
            quoted.append(f"and {len(more):,} more")
        yield CONTRADICTION.finding(
            f"no change to the tasks can help, as these cannot all be met: {'; '.join(quoted)}",
            sentences[0].location,
            "Reword or drop one of them. `veriplan consistency` lists them in full.",
        )


@dataclass(frozen=True, slots=True)
class _Question:
    sections: list[Section]
    left_out: list[LeftOut]
    constraints: Part


def _question(verifier: Verifier, plugins: Plugins | None = None) -> _Question:
    plan = verifier.plan
    claims = ((each.id, claim) for each in plan.requirements for claim in verifier.claims(each))
    sections, left_out = claim_sections(plan, claims)
    part = constraint_part(plan, plugins)
    if part.assertions:
        sections.append(part.section)
    return _Question(sections, left_out, part)


def smt_script(verifier: Verifier, plugins: Plugins | None = None) -> str:
    """Write SMT-LIB 2 that is `unsat` only if the requirements contradict each other."""
    asked = _question(verifier, plugins)
    return render(asked.sections, asked.left_out)


@dataclass(slots=True)
class _Answer:
    conflicts: list[list[Assertion]] = field(default_factory=list)
    """Minimal sets that cannot be met. No two share an assertion."""
    values: dict[str, str] = field(default_factory=dict)
    unknown: str | None = None
    """Why the solver did not finish, if so."""


def z3_installed() -> bool:
    return find_spec("z3") is not None


def _solve(sections: Sequence[Section], seconds: float, cache: Cache) -> _Answer:
    """Find the conflicts, within `seconds` in all."""
    try:
        import z3  # type: ignore[import-untyped]  # noqa: PLC0415
    except ImportError as error:
        message = "checking consistency needs Z3, which is not installed"
        raise InputError(message, INSTALL_Z3) from error
    from veriplan_ir._consistency.search import cpu_seconds, search, search_apart  # noqa: PLC0415

    named = {each.name: each for section in sections for each in section.assertions}
    preferences = [each for section in sections for each in section.preferences]
    key = ("consistency", render(sections), preferences, seconds, z3.get_full_version())
    if kept := cache.get(*key):
        return _Answer([[named[name] for name in core] for core in kept["cores"]], kept["values"])
    answer, deadline, context = _Answer(), cpu_seconds() + seconds, z3.Context()
    for section in sections:
        left = deadline - cpu_seconds()
        found = search_apart(section, left) if section.nonlinear else search(section, left, context)
        answer.conflicts += ([section.assertions[at] for at in core] for core in found.cores)
        answer.values |= found.values
        answer.unknown = found.unknown or answer.unknown
    if answer.unknown is None:
        cores = [[each.name for each in core] for core in answer.conflicts]
        cache.put({"cores": cores, "values": answer.values}, *key)
    return answer
