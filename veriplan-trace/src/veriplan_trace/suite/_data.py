"""A test as its source has it, a case as a run reports it, and what a language says of both."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

HOLE = "\0"
"""Stands for the part of a name that only a run can fill in, such as `${tool}` or `%s`."""


class Excerpt(NamedTuple):
    """A comment, a docstring or a decorator, as written, and the line on which it starts."""

    line: int
    text: str


class FoundTest(NamedTuple):
    """One test in a source file. Lines count from 1."""

    file: str
    """From the root of the code, with `/`."""
    names: tuple[str, ...]
    """The classes, modules, groups or tests around it, outermost first, and then its own name."""
    line: int
    """Where its name stands."""
    span: tuple[int, int]
    """The first and last line of `body`."""
    body: str
    """Its source, from its first decorator or attribute to its end."""
    comments: tuple[Excerpt, ...] = ()
    """The comments and docstrings on its groups, above it and inside it."""
    decorators: tuple[Excerpt, ...] = ()
    """Its decorators, attributes or annotations, and those of its groups."""
    run_names: tuple[str, ...] = ()
    """`names` as a run shows them, where that differs: display names, or names with a `HOLE`."""
    package: str = ""
    """The package that its file declares."""

    @property
    def name(self) -> str:
        return self.names[-1]

    @property
    def id(self) -> str:
        """`file::group::name`, which for pytest is the node id."""
        return "::".join((self.file, *self.names))


class Case(NamedTuple):
    """The names that a JUnit file gives to one result."""

    name: str
    classname: str = ""
    file: str = ""
    suites: tuple[str, ...] = ()
    """The names of the suites around it, outermost first."""


class Fit(IntEnum):
    """How well a case fits a test. It belongs to the one test that it fits best."""

    NONE = 0
    POSSIBLE = 1
    """It may come from the test, but nothing shows that. Its pass never counts."""
    PATTERN = 2
    """It fits once a `HOLE` is filled in, or its place is not shown in full."""
    EXACT = 3


def same_name(test: FoundTest, case: Case) -> Fit:
    return Fit.EXACT if case.name == test.name else Fit.NONE


@dataclass(frozen=True, slots=True)
class Language:
    """How to find the tests of one language, and how its runners name them."""

    name: str
    suffixes: tuple[str, ...]
    find: Callable[[str, str], Iterable[FoundTest]]
    """List the tests of a file, given its path and its text. It must run none of the code."""
    fit: Callable[[FoundTest, Case], Fit] = same_name
    """Asked about each case that has the words of the test's name."""
    test_files: str = ""
    """A regular expression that is found in the path of each file that may hold tests."""
    version: str = ""
    """Change it when `find` changes, so that cached answers are dropped."""
