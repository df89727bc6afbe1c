"""Which tests the requirements are owed, and which of those the project still lacks.

The project's tests are parsed, and never imported.
"""

from __future__ import annotations

import ast
import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from veriplan import (
    Claim,
    CodeBlock,
    InputError,
    Link,
    Location,
    Project,
    Requirement,
    Scenario,
    Verifier,
)
from veriplan.wording import folded
from veriplan_ir._constraints import constraint_blocks
from veriplan_ir._constraints.properties import Properties

_NOT_THE_SUITE = frozenset(("node_modules", "venv", "build", "dist", "__pycache__"))


class Mark(NamedTuple):
    """One link from a test to a requirement."""

    requirement: str
    scenario: str
    inputs: frozenset[str] | None
    """A property's parameters; None for any other test."""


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
    return _Subject(ids, folded(mark.scenario))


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


def unreadable(path: Path, cause: str, line: int = 1) -> InputError:
    fix = "The file was not changed. Fix it, and run this again."
    return InputError(cause, fix, Location(shown(path), line))


def shown(path: Path) -> str:
    """Write a path from the working directory, if it is below that."""
    here = Path.cwd()
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()


def suite_files(folder: Path) -> Iterator[Path]:
    """Find the files that pytest would collect by default."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and name not in _NOT_THE_SUITE
            and not os.path.exists(os.path.join(parent, name, "pyvenv.cfg"))
        )
        for name in sorted(files):
            if name.endswith("_test.py") or (name.startswith("test_") and name.endswith(".py")):
                yield Path(parent, name)


def read(path: Path) -> bytes:
    try:
        if path.is_file():
            return path.read_bytes()
    except OSError as error:
        raise unreadable(path, f"cannot read this: {error.strerror}") from error
    raise unreadable(path, "this is not a regular file")


def parse(data: bytes, path: Path) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(data)
    except SyntaxError as error:
        raise unreadable(path, f"cannot parse this: {error.msg}", error.lineno or 1) from error
    except (ValueError, RecursionError, MemoryError) as error:
        raise unreadable(path, f"cannot parse this: {error}") from error


def marks_in(module: ast.Module) -> Iterator[Mark]:
    """Find the markers on functions, classes, parameters and the module itself."""
    constants = {
        target.id: node.value
        for node in module.body
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
        for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
        if isinstance(target, ast.Name)
    }

    def value(node: ast.expr) -> ast.expr:
        return constants.get(node.id, node) if isinstance(node, ast.Name) else node

    def text(node: ast.expr) -> str:
        node = value(node)
        return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""

    def calls(node: ast.AST, name: str) -> bool:
        called = value(node.func) if isinstance(node, ast.Call) else None
        return name in (getattr(called, "attr", None), getattr(called, "id", None))

    inputs: dict[ast.AST, frozenset[str]] = {}
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            drawn = any(calls(each, "given") for each in node.decorator_list)
            if drawn or node.name.startswith("test_prop_"):
                names = frozenset(each.arg for each in node.args.args)
                inputs.update(dict.fromkeys(map(value, node.decorator_list), names))
    for node in ast.walk(module):
        if isinstance(node, ast.Call) and calls(node, "requirement"):
            scenario = "".join(text(each.value) for each in node.keywords if each.arg == "scenario")
            for requirement in filter(None, map(text, node.args)):
                yield Mark(requirement, scenario, None if scenario else inputs.get(node))
