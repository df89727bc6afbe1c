"""Which task of the old plan is which of the new: by its text first, since ids move."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from veriplan.model import Model
from veriplan.wording import folded, within_edits
from veriplan_plans.likeness import abbreviates, likeness, missing, paraphrases, words

_ALIKE = 0.5
_MOST_PAIRS = 40_000
"""Reworded tasks are compared in pairs. With more, each goes by its id, and is doubted."""


class Match(NamedTuple):
    """Two positions that are taken for the same work."""

    old: int
    new: int
    doubt: str | None = None


def matches(old: Model, new: Model, *, by_id: bool) -> list[Match]:
    matcher = _Matcher(old, new)
    if by_id:
        matcher.pair(_id)
    for key in (_text_in_place, _text_and_bullets):
        matcher.pair(key)
    matcher.pair(_text, whole=False)
    matcher.pair_reworded()
    return sorted(matcher.found)


def _id(model: Model, at: int) -> Hashable:
    return model.plan.tasks[at].id


def _text(model: Model, at: int) -> Hashable:
    task = model.plan.tasks[at]
    return folded(task.text) or (task.id,)


def _text_and_bullets(model: Model, at: int) -> Hashable:
    return _text(model, at), *(folded(each.text) for each in model.plan.tasks[at].bullets)


def _text_in_place(model: Model, at: int) -> Hashable:
    """`Deploy` under `Staging` is other work than `Deploy` under `Production`."""
    directory = model.plan.directory
    groups = (_text(model, each) for each in directory.lineage(at))
    return folded(directory.phase(at).title), *groups, _text_and_bullets(model, at)


class _Matcher:
    def __init__(self, old: Model, new: Model) -> None:
        self._old, self._new = old, new
        self._olds, self._news = dict.fromkeys(old.leaves), dict.fromkeys(new.leaves)
        """The tasks that have no match yet, in file order."""
        self.found: list[Match] = []

    def _take(self, old: int, new: int, doubt: str | None = None) -> None:
        if old in self._olds and new in self._news:
            del self._olds[old], self._news[new]
            self.found.append(Match(old, new, doubt))

    def _sharing(
        self, key: Callable[[Model, int], Hashable]
    ) -> Iterator[tuple[list[int], list[int]]]:
        sides: defaultdict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for at in self._olds:
            sides[key(self._old, at)][0].append(at)
        for at in self._news:
            sides[key(self._new, at)][1].append(at)
        return (both for value, both in sides.items() if value is not None and all(both))

    def pair(self, key: Callable[[Model, int], Hashable], *, whole: bool = True) -> None:
        """Match the tasks that share a key. With `whole`, only where both plans have as many.

        Repeats go by id, unless their ids have moved. Then they go in file order.
        """
        for olds, news in self._sharing(key):
            if whole and len(olds) != len(news):
                continue
            ids = {name: at for at in news if (name := _id(self._new, at))}
            kept = [(at, ids[name]) for at in olds if (name := _id(self._old, at)) in ids]
            for old, new in kept if len(olds) != len(news) or len(kept) == len(olds) else ():
                self._take(old, new)
            left = [at for at in olds if at in self._olds], [at for at in news if at in self._news]
            for old, new in zip(*left, strict=False):
                self._take(old, new)

    def pair_reworded(self) -> None:
        """Match what is left by likeness, and then by id. Only the two together leave no doubt."""
        before, after = self._old.plan.tasks, self._new.plan.tasks
        olds = [at for at in self._olds if before[at].id]
        news = [at for at in self._news if after[at].id]
        few = len(olds) * len(news) <= _MOST_PAIRS
        scores = {
            (old, new): _score(before[old].text, after[new].text)
            for old in (olds if few else ())
            for new in news
        }
        moved = {pair: before[pair[0]].id != after[pair[1]].id for pair in scores}
        for old, new in sorted(scores, key=lambda pair: (-scores[pair], moved[pair])):
            if (score := scores[old, new]) < _ALIKE:
                break
            if old not in self._olds or new not in self._news:
                continue
            rivals = [(old, at) for at in news if at != new and at in self._news]
            rivals += ((at, new) for at in olds if at != old and at in self._olds)
            if moved[old, new]:
                self._take(old, new, "both its id and its text have changed")
            elif any(scores[each] == score for each in rivals):
                self._take(old, new, "its new text is as like another task's")
            elif _is_rewording(before[old].text, after[new].text):
                self._take(old, new)
        reason = "only its id is the same" if few else "too many tasks are reworded to compare"
        for (old, *_), (new, *_) in self._sharing(_id):
            self._take(old, new, reason)


def _covers(text: str, other: str) -> bool:
    """Whether the other has all its words, but for slips, short forms and usual synonyms."""
    return bool(words(text)) and all(
        abbreviates(word, other)
        or paraphrases(word, other)
        or (len(word) > 3 and any(within_edits(word, each, 1) for each in words(other)))
        for word in missing(text, other)
    )


def _score(old: str, new: str) -> float:
    """A text that only gains or loses words stays alike, however many they are."""
    score = likeness(old, new)
    return _ALIKE if score < _ALIKE and (_covers(old, new) or _covers(new, old)) else score


def _is_rewording(old: str, new: str) -> bool:
    """`Back up the old table` and `Drop the old table` are alike, but not in their verb."""
    return words(old)[:1] == words(new)[:1] or _covers(old, new) or _covers(new, old)
