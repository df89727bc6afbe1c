"""Which tests the requirements are owed, and which of those are still missing."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from veriplan import Claim, CodeBlock, InputError, Link, Project, Requirement, Scenario, Verifier
from veriplan_ir._constraints import constraint_blocks
from veriplan_ir._constraints.properties import Properties
from veriplan_ir._scaffold.existing import Mark


@dataclass(frozen=True, slots=True)
class Stub:
    """A test for a scenario, for a constraint block, or else for a requirement as a whole."""

    requirement: Requirement
    scenario: Scenario | None = None
    block: CodeBlock | None = None
    arguments: Mapping[str, str] = field(default_factory=dict)
    """The source of each input's Hypothesis strategy."""
    assumptions: Sequence[str] = ()

    @property
    def mark(self) -> Mark:
        inputs = frozenset(self.arguments) if self.block else None
        return Mark(self.requirement.id, self.scenario.title if self.scenario else "", inputs)


class _Subject(NamedTuple):
    """What a test is about, however its marker spells that. Equal subjects share their tests."""

    ids: frozenset[str]
    scenario: str


def stubs_of(
    requirement: Requirement, verifier: Verifier, properties: Properties, faults: list[InputError]
) -> Iterator[Stub]:
    """List a requirement's tests. A block that cannot have one goes into `faults`."""
    if _needs_tests(requirement, verifier.claims(requirement)):
        for scenario in requirement.scenarios or [None]:
            yield Stub(requirement, scenario)
    for block in constraint_blocks(requirement):
        try:
            inputs = properties.inputs(block)
        except InputError as error:
            faults.append(error)
            continue
        if inputs.arguments:
            yield Stub(requirement, None, block, inputs.arguments, inputs.assumptions)


def _needs_tests(requirement: Requirement, claims: Sequence[Claim]) -> bool:
    """A sentence is about the software even while the task that it names is not yet planned."""
    if not claims:
        return not requirement.optional
    return any(claim.category == "behavioural" for claim in claims) or any(
        statement.behavioural for statement in requirement.statements
    )


def missing(project: Project, owed: Iterable[Iterable[Stub]], marks: Iterable[Mark]) -> list[Stub]:
    """Take away what has a test. `owed` has a group for each text of each requirement."""
    written: defaultdict[_Subject, Counter[frozenset[str] | None]] = defaultdict(Counter)
    for mark in marks:
        written[_subject(project, mark)][mark.inputs] += 1

    unmatched = []
    for subject, stub in _distinct(project, owed):
        if written[subject][stub.mark.inputs]:
            written[subject][stub.mark.inputs] -= 1
        else:
            unmatched.append((subject, stub))

    # A property whose inputs were edited matches no block, so it stands for any that is left.
    edited = Counter({subject: left.total() - left[None] for subject, left in written.items()})
    new = []
    for subject, stub in unmatched:
        if stub.block and edited[subject]:
            edited[subject] -= 1
        else:
            new.append(stub)
    return new


def _subject(project: Project, mark: Mark) -> _Subject:
    ids = frozenset(project.tests.tracer.resolve(Link("", mark.requirement)).ids)
    return _Subject(ids, " ".join(mark.scenario.casefold().split()))


def _distinct(project: Project, owed: Iterable[Iterable[Stub]]) -> Iterable[tuple[_Subject, Stub]]:
    """Links go by id, so the texts that several changes give one requirement share their tests."""
    wanted: dict[object, tuple[_Subject, Stub]] = {}
    for group in owed:
        seen: Counter[object] = Counter()
        for stub in group:
            subject = _subject(project, stub.mark)
            key = subject, stub.block and stub.block.source.text
            seen[key] += 1
            wanted.setdefault((key, seen[key]), (subject, stub))
    return wanted.values()
