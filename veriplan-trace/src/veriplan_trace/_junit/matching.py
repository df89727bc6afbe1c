"""Telling which linked test each case of a run came from."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from veriplan_trace._junit.cases import Result
from veriplan_trace.links import ProjectLinks
from veriplan_trace.suite import HOLE, Case, Fit, FoundTest, Suite

_WORD = re.compile(r"[^\W_]+")
_NEAR_HOLE = re.compile(rf"[^\W_]*{HOLE}[^\W_]*")


class Owners(NamedTuple):
    """The linked tests that a case speaks for: its own, and those of which that is a subtest."""

    tests: Sequence[FoundTest] = ()
    doubt: str = ""
    """Why it may not be theirs."""


class Matcher:
    def __init__(self, links: ProjectLinks) -> None:
        self._suite = links.suite
        self._files = links.files
        self._linked = dict.fromkeys(each.test for each in links.declared if each.test)
        self._among_linked = _Index(links.suite, list(self._linked))

    @cached_property
    def _among_all(self) -> _Index:
        """A case is a linked test's only if no other test fits it as well."""
        return _Index(self._suite, self._suite.tests(sorted({*self._suite.files, *self._files})))

    def owners(self, result: Result) -> Owners:
        if not self._linked:
            return Owners()
        places = (it for it in result.sources if it.file in self._files)
        if told := [test for it in places for test in self._suite.at(it.file, it.line)]:
            return Owners([test for test in told if test in self._linked])
        failed = result.outcome in ("failed", "retried")
        if not (failed or self._among_linked.fits(result.case)):
            return Owners()
        fits = self._among_all.fits(result.case)
        sure = [test for test, fit in fits.items() if fit > Fit.POSSIBLE]
        inner = [test for test in sure if not any(_encloses(test, other) for other in sure)]
        best = max((fits[test] for test in inner), default=Fit.NONE)
        if found := [test for test in inner if fits[test] == best]:
            around = (it for test in found for it in self._suite.at(test.file, test.line))
            near = (it for it in around if any(_encloses(it, test) for test in found))
            tests = [it for it in dict.fromkeys((*found, *near)) if it in self._linked]
            # Subtests of one name are all their parent's.
            if not found[1:] or all(_encloses(it, each) for it in tests for each in found):
                return Owners(tests)
            return Owners(tests, f"fits both {_place(found[0])} and {_place(found[1])}")
        if not failed:
            return Owners()
        suspects = fits or (test for test in self._linked if _resembles(test, result.case))
        return Owners([it for it in suspects if it in self._linked], "failed, and fits no test")


class _Index:
    """Files each test under the rarest word of its own name, so that a case meets few of them."""

    def __init__(self, suite: Suite, tests: Sequence[FoundTest]) -> None:
        self._suite = suite
        self._tests = tests
        names = [(at, words) for at, test in enumerate(tests) for words in _words(test)]
        counts = Counter(word for _, words in names for word in words)
        self._filed: defaultdict[str, set[int]] = defaultdict(set)
        for at, words in names:
            self._filed[min(words, key=counts.__getitem__, default="")].add(at)

    def fits(self, case: Case) -> dict[FoundTest, Fit]:
        words = {"", *_WORD.findall(case.name)}
        places = sorted({at for word in words for at in self._filed.get(word, ())})
        tests = (self._tests[at] for at in places)
        fits = ((it, own.fit(it, case)) for it in tests if (own := self._suite.language(it.file)))
        return {test: fit for test, fit in fits if fit}


def _words(test: FoundTest) -> Iterator[list[str]]:
    """List the words of each name by which a run may know the test."""
    run_name = (test.run_names or test.names)[-1]
    yield _WORD.findall(_NEAR_HOLE.sub(" ", run_name))
    if run_name != test.name:
        yield _WORD.findall(test.name)
    if any("Test" in each.text and each.text != "@Test" for each in test.decorators):
        yield []  # Gradle names the cases of a `@ParameterizedTest` by their parameters alone.


def _encloses(outer: FoundTest, inner: FoundTest) -> bool:
    """Whether one test is a subtest of another."""
    depth = len(outer.names)
    around = outer.file == inner.file and outer.span[0] <= inner.line <= outer.span[1]
    return around and inner.names[:depth] == outer.names and len(inner.names) > depth


def _resembles(test: FoundTest, case: Case) -> bool:
    """Whether a case that no test fits has this one's name in it, or may be from its file."""
    written = " ".join((case.file, case.classname, case.name))
    named = re.search(rf"(?<![^\W_]){re.escape(test.name)}(?![^\W_])", written)
    return bool(named) or test.file in written


def _place(test: FoundTest) -> str:
    return f"{test.file}:{test.line}"
