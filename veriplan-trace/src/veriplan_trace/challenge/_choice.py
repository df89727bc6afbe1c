"""Choosing the faults for one requirement: first where the code shares its words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import log1p

from veriplan import Requirement
from veriplan_trace.challenge._faults import Fault, Source
from veriplan_trace.strength import Line
from veriplan_trace.terms import words

MOST_FAULTS = 20
_MOST_HINTS = 3
_OF_THE_TESTS = 0.5
"""A word that only the tests have counts so much. A spec may be in another language."""
_REPEAT = 0.6
"""Each fault in a function, and again each on a line, makes the next there worth so much less."""
_TEST_MODULE = re.compile(r"(?:^|/)test_[^/]*$|_test\.py$")

Lines = Mapping[str, Sequence[int]]


class Chooser:
    """`code` and `tests` give the lines that ran. A file that was only imported has none."""

    def __init__(
        self,
        requirement: Requirement,
        code: Lines,
        tests: Lines,
        source: Callable[[str], Source],
        text: Callable[[str], str],
    ) -> None:
        self._source, self._text = source, text
        self._tests = tests
        self._run = {file: set(code[file]) for file in sorted(code)}
        told = [requirement.title, *(each.text for each in requirement.body)]
        told += (step.text for each in requirement.scenarios for step in each.steps)
        self._own = set(words(" ".join(told)))
        in_tests, in_code = list(self._lines(tests)), list(self._lines(code))
        self._names = set(re.findall(r"\w+", " ".join((*in_tests, *in_code))))
        self._weights = dict.fromkeys(words(" ".join(in_tests)), _OF_THE_TESTS)
        self._weights |= dict.fromkeys(self._own, 1) | dict.fromkeys(words(requirement.title), 2)
        self._counts = Counter(word for line in in_code for word in set(words(line)))

    def _lines(self, files: Lines) -> Iterator[str]:
        for file in filter(files.get, files):
            lines = self._text(file).split("\n")
            yield from (lines[at - 1] for at in files[file] if 0 < at <= len(lines))

    def read(self) -> list[str]:
        """Name the files that ran, those that define a name which they use, and tests' helpers."""
        helpers = {file for file in self._tests if not _TEST_MODULE.search(file)}
        loaded = {**self._run, **self._tests}
        return sorted(it for it in loaded if loaded[it] or it in helpers or self._is_named(it))

    def _is_named(self, file: str) -> bool:
        defined = re.findall(r"(?m)^(?:class )?(\w+)(?= *[:=(])", self._text(file))
        return not self._names.isdisjoint(defined)

    def faults(self) -> list[Fault]:
        scored = {each: self._score(each) for each in self._candidates()}
        chosen: list[Fault] = []
        while scored and len(chosen) < MOST_FAULTS:
            chosen.append(best := max(scored, key=scored.__getitem__))
            del scored[best]
            for each in scored:
                if (each.file, each.owners) == (best.file, best.owners):
                    scored[each] *= _REPEAT ** (0.3 + (each.node.lineno == best.node.lineno))
        return chosen

    def _candidates(self) -> Iterator[Fault]:
        """Yield the faults in the lines that ran, and in the constants that those name."""
        for file, run in self._run.items():
            for each in self._source(file).faults if run or self._is_named(file) else ():
                named = not each.lines and self._names.issuperset(each.owners[-1:])
                if named or not run.isdisjoint(each.lines):
                    yield each

    def _score(self, fault: Fault) -> float:
        node, lines = fault.node, self._source(fault.file).lines
        here = " ".join(lines[node.lineno - 1 : min(node.end_lineno or 0, node.lineno + 2)])
        return fault.worth * (0.3 + self._likeness(here) + self._likeness(" ".join(fault.owners)))

    def _likeness(self, text: str) -> float:
        """A word that is on many of the lines tells little. Nor does length alone."""
        terms = sorted(set(words(text)))
        shared = sum(self._weights.get(it, 0) / log1p(2 + self._counts[it]) for it in terms)
        return shared / log1p(2 + len(terms))

    def hints(self) -> tuple[Line, ...]:
        """Find the lines that share most of the requirement's words, and did not run."""
        found = {
            Line(file, each.lines[0], self._source(file).lines[each.lines[0] - 1].strip())
            for file, run in self._run.items()
            for each in (self._source(file).faults if run else ())
            if not each.at_import and run.isdisjoint(each.lines)
        }
        shared = {each: len(self._own.intersection(words(each.text))) for each in sorted(found)}
        best = sorted((it for it in shared if shared[it] > 1), key=lambda it: -shared[it])
        return tuple(best[:_MOST_HINTS])
