"""Scoring every test for a requirement and for each of its scenarios.

Each kind of likeness is scaled so that the best test has 1, and the kinds are added by weight.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise, starmap
from math import log1p
from typing import NamedTuple

import bm25s  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

from veriplan import Requirement, Scenario
from veriplan.wording import listing
from veriplan_trace.suggest._origins import Origins
from veriplan_trace.suite import FoundTest
from veriplan_trace.terms import SPELLINGS, literals, words, words_and_literals

_Scores = NDArray[np.float64]

_NAMES, _BODY, _LITERALS = 1.0, 1.0, 0.3
_FILE = 0.6
"""The tests of one requirement tend to stand together, so a file's likeness counts for each."""
_BEST_SCENARIO = 0.5
"""A test usually checks one scenario, and is unlike the others."""
_QUOTED, _NAMED_IN_TASKS, _ADDED_BY_CHANGE = 0.5, 0.2, 0.3
_CITED = 1.5
_TITLE_REPEATS = 3
_SHORTEST_QUOTE = 3
_SEARCHED_FOR_QUOTES = 20
_CONVINCING = 0.35
"""Below this, the best tests have too little of a requirement for one to be about it."""


class Candidate(NamedTuple):
    test: FoundTest
    why: str
    scenario: str = ""
    """The scenario that it is most like."""


class Ranked(NamedTuple):
    candidates: list[Candidate]
    probably_no_test: bool


class _Index:
    """BM25 over one list of terms for each document."""

    def __init__(self, documents: Sequence[Sequence[str]]) -> None:
        self._size = len(documents)
        self._postings: dict[str, tuple[NDArray[np.intp], _Scores]] = {}
        """By term, the documents that have it, and its score in each."""
        if any(documents):
            bm25 = bm25s.BM25()
            bm25.index(documents, show_progress=False, create_empty_token=False)
            places, scores = bm25.scores["indices"].astype(np.intp), bm25.scores["data"]
            spans = list(starmap(slice, pairwise(bm25.scores["indptr"].tolist())))
            terms = bm25.vocab_dict.items()
            self._postings = {term: (places[spans[at]], scores[spans[at]]) for term, at in terms}

    def scores(self, query: Sequence[str]) -> _Scores:
        """Add all terms in one call. The library's own sum takes a call for each."""
        if not (known := [self._postings[term] for term in query if term in self._postings]):
            return np.zeros(self._size)
        places, scores = map(np.concatenate, zip(*known, strict=True))
        return _scaled(np.bincount(places, scores, self._size).astype(np.float64, copy=False))

    def rarity(self, term: str) -> float:
        """Give the inverse document frequency. A term that no document has is the rarest."""
        count = len(self._postings[term][0]) if term in self._postings else 0
        return log1p((self._size - count + 0.5) / (count + 0.5))


def _scaled(scores: _Scores) -> _Scores:
    return scores / best if (best := scores.max(initial=0)) > 0 else scores


class _Query(NamedTuple):
    title: list[str]
    words: list[str]
    literals: list[str]

    @classmethod
    def of(cls, title: str, text: str) -> _Query:
        own = words(title)
        return cls(own, own * _TITLE_REPEATS + words(text), literals(f"{title} {text}"))


class Ranker:
    def __init__(self, tests: Sequence[FoundTest], origins: Origins) -> None:
        self._tests = tests
        self._origins = origins
        self._positions = {test.id: at for at, test in enumerate(tests)}
        self._in_file: defaultdict[str, list[int]] = defaultdict(list)
        self._names, self._bodies, self._literals = [], [], []
        for at, test in enumerate(tests):
            self._in_file[test.file].append(at)
            above = (it.text for it in test.comments if it.line < test.span[0])
            body, exact = words_and_literals(" ".join((*test.names[:-1], *above, test.body)))
            self._names.append(words(" ".join((test.file.rpartition(".")[0], *test.names))))
            self._bodies.append(body)
            self._literals.append(exact)
        files = [[it for at in own for it in self._names[at]] for own in self._in_file.values()]
        self._file_of = np.zeros(len(tests), np.intp)
        for number, own in enumerate(self._in_file.values()):
            self._file_of[own] = number
        self._by_name, self._by_body = _Index(self._names), _Index(self._bodies)
        self._by_literal, self._by_file = _Index(self._literals), _Index(files)

    def rank(
        self,
        requirement: Requirement,
        most: int,
        left_out: dict[str, set[str]],
        citing: dict[str, str],
    ) -> dict[str, Ranked]:
        """Rank for the whole requirement, under "", and for each scenario, under its title.

        `left_out` has the ids of the tests not to offer, under the same keys. `citing` has those
        that may cite the requirement, each with the citation.
        """
        steps = {each.title: _text(each) for each in requirement.scenarios}
        told = [requirement.capability, *(each.text for each in requirement.body)]
        told += (f"{title} {text}" for title, text in steps.items())
        whole = _Query.of(requirement.title, " ".join(told))
        reasons: defaultdict[int, list[str]] = defaultdict(list)
        shared = self._likeness(whole) + _FILE * self._by_file.scores(whole.words)[self._file_of]
        cited = [(self._positions[it], _CITED, f"it cites `{citing[it]}`") for it in citing]
        for at, weight, reason in (*cited, *self._hints(requirement)):
            shared[at] += weight
            reasons[at].append(reason)
        queries = {title: _Query.of(title, text) for title, text in steps.items()}
        own = {title: self._likeness(query) for title, query in queries.items()}
        for title, scores in own.items():
            for at in self._quoting(queries[title].title, scores):
                scores[at] += _QUOTED / _BEST_SCENARIO
                reasons[at].insert(0, f'it quotes the scenario "{title}"')

        def ranked(title: str, query: _Query, scores: _Scores) -> Ranked:
            unwanted = left_out.get(title, set()) & self._positions.keys()
            scores[[self._positions[each] for each in unwanted]] = 0
            best = _best(scores, most)
            candidates = [
                Candidate(
                    self._tests[at],
                    "; ".join((*reasons[at], *self._shared(query, at))) or "its file is alike",
                    title or max(own, key=lambda it: own[it][at], default=""),
                )
                for at in best
            ]
            scenarios = [query] if title or not queries else queries.values()
            return Ranked(candidates, self._fit(query, scenarios, _best(scores, 5)) < _CONVINCING)

        likest: _Scores = np.max([*own.values(), np.zeros(len(self._tests))], axis=0)
        found = {"": ranked("", whole, shared + _BEST_SCENARIO * likest)}
        return found | {it: ranked(it, queries[it], shared + own[it]) for it in own}

    def _likeness(self, query: _Query) -> _Scores:
        return (
            _NAMES * self._by_name.scores(query.words)
            + _BODY * self._by_body.scores(query.words)
            + _LITERALS * self._by_literal.scores(query.literals)
        )

    def _hints(self, requirement: Requirement) -> Iterator[tuple[int, float, str]]:
        named, added = dict[int, str](), dict[int, str]()
        for origin in self._origins.of(requirement):
            name = origin.change.name
            named |= {at: name for file in origin.named_files for at in self._in_file.get(file, ())}
            touched = (at for file in origin.added_lines for at in self._in_file.get(file, ()))
            added |= {at: name for at in touched if origin.added(self._tests[at])}
        yield from (
            (at, _ADDED_BY_CHANGE, f"a commit of {it} added it") for at, it in added.items()
        )
        yield from (
            (at, _NAMED_IN_TASKS, f"the tasks of {it} name its file") for at, it in named.items()
        )

    def _quoting(self, title: list[str], scores: _Scores) -> Iterator[int]:
        """A test that has a whole title has its words, so it is among the best already."""
        if len(title) >= _SHORTEST_QUOTE:
            phrase = f" {' '.join(title)} "
            for at in _best(scores, _SEARCHED_FOR_QUOTES):
                if phrase in f" {' '.join(self._bodies[at])} ":
                    yield at

    def _shared(self, query: _Query, at: int) -> Iterator[str]:
        exact = set(query.literals).intersection(self._literals[at])
        if rare := _rarest(exact, self._by_literal, 3):
            yield f"both have {listing([f'`{each}`' for each in rare])}"
        named = set(query.words).intersection(self._names[at])
        common = named or set(query.words).intersection(self._bodies[at])
        if rare := _rarest(common, self._by_name if named else self._by_body, 4):
            shown = ", ".join(SPELLINGS.get(each, each) for each in rare)
            yield f"its {'name' if named else 'body'} shares the words {shown}"

    def _fit(self, query: _Query, scenarios: Collection[_Query], best: Sequence[int]) -> float:
        """Average how much the best tests have of a title, and of a scenario's title and steps."""
        names = [set(self._names[at]) for at in best]
        wholes = [own.union(self._bodies[at]) for own, at in zip(names, best, strict=True)]

        def share(terms: Sequence[str], tests: Sequence[set[str]]) -> float:
            weights = {term: self._by_body.rarity(term) for term in terms}
            found = (sum(weights[term] for term in each.intersection(weights)) for each in tests)
            return max(found, default=0) / sum(weights.values()) if weights else bool(tests)

        titles = max(share(each.title, names) for each in scenarios)
        steps = max(share(each.words, wholes) for each in scenarios)
        return (share(query.title, wholes) + titles + steps) / 3


def _text(scenario: Scenario) -> str:
    return " ".join(step.text for step in scenario.steps)


def _best(scores: _Scores, most: int) -> list[int]:
    """List the places of the highest scores above 0. Of equal ones, the first comes first."""
    least = np.partition(scores, -most)[-most] if most < len(scores) else 0
    places = np.flatnonzero(scores >= least if least > 0 else scores > 0)
    return [int(at) for at in places[np.argsort(-scores[places], kind="stable")[:most]]]


def _rarest(terms: Collection[str], index: _Index, most: int) -> list[str]:
    return sorted(terms, key=lambda term: (-index.rarity(term), term))[:most]
