"""Which feature a test means when it cites an id, since ids restart in each."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from veriplan import Citation, Plan, Task
from veriplan.git import original
from veriplan.layout import Layout, standing_specs
from veriplan.wording import narrow
from veriplan_plans.features.tasks import passages
from veriplan_plans.paths import named_files
from veriplan_plans.sentences.patterns import lazy

_COMMENT = lazy(
    r'''(?ms)""".*?"""|\'{3}.*?\'{3}|^[ \t]*/\*.*?\*/|(?:^[ \t]*(?:#|//)[^\n]*\n)+|[^\n"']+|.'''
)
"""Splits a file so that each comment or docstring is one piece."""
_DISCLAIMED = lazy(
    r"\b(?:TODO|FIXME|XXX)\b|(?i:(?:\bnot|n't|\bnever)(?: \w+){0,2} (?:test|cover|verif|validat"
    r"|implement|check|exercis)|\buntested|out of scope|\bdeferred|\bsupersede"
    r"|\b(?:covered|tested|verified) (?:by|in|elsewhere|separately)|\b(?:see|cf|unlike)\b\W*"
    r"(?:also )?(?:N?FR|req))"
)
_EDITS = lazy(
    r"(?i)\b(?:updat|extend|modif|edit|fix|adjust|expand|append|refactor|migrat|rewrit|existing)"
    r"|\badd\b.* to\b|更新|修改|追加|扩展|修正"
)
_REACH = 1000
"""So many characters hold the decorators and the docstring of the test below a comment."""
_NOT_CODE = frozenset({"node_modules", "__pycache__", "site-packages", "target"})


class Mention(NamedTuple):
    """What some words on a line stand for, in one feature."""

    text: str
    titles: list[str]
    """Empty if the feature has no such requirement."""
    exact: bool = True
    """It can be read in no other way."""


class Notation(ABC):
    """How the tests of one format cite its requirements and name its features."""

    hint: re.Pattern[str]
    """Is found on every line that cites something."""

    @abstractmethod
    def mentions(self, line: str, around: str, plan: Plan) -> Iterable[Mention]:
        """Read a line as if it spoke of this feature. `around` is its comment and what follows."""

    @abstractmethod
    def features(self, text: str, known: Iterable[str]) -> set[str]:
        """Find the features that some text names, including any that are not `known`."""


class _Line(NamedTuple):
    number: int
    text: str
    comment: str
    end: int
    """Where its comment ends in the file."""
    around: str
    heads_file: bool
    """It is in a module's docstring, which sums up tests that each check only a part."""


class _Naming(NamedTuple):
    """A task that names a file."""

    plan: Plan
    task: Task
    path: str
    writes: bool


class Citations:
    """Reads the test files of one project. A citation is certain only if one feature fits it."""

    def __init__(self, root: Path, layout: Layout, plans: list[Plan], notation: Notation) -> None:
        self._root, self._layout, self._notation = root, layout, notation
        self._plans = {plan.name: plan for plan in plans}

    def read(self, file: str, text: str) -> list[Citation]:
        lines = list(self._lines(text))
        if not lines:
            return []
        naming = self._naming(file)
        rivals = self._named(text) | {each.plan.name for each in naming} | self._archived(file)
        sole = self._plans.get(next(iter(rivals))) if len(rivals) == 1 else None
        if sole and not all(it.titles for line in lines for it in self._mentions(line, sole)):
            sole = None  # It cites what that feature lacks, so it also serves some other.
        made = self._made_for(sole, naming) if sole else set()
        found: list[tuple[Citation, _Line]] = []
        for line in lines:
            near = self._named(line.text) or self._named(line.comment)
            known = len(near) == 1 if near else sole and self._named(text[: line.end])
            for name in sorted(near or rivals or self._plans):
                for mention in self._mentions(line, self._plans.get(name)):
                    for title in mention.titles:
                        certain = bool(known or (not near and title in made)) and mention.exact
                        certain = certain and _is_claim(mention, line)
                        cited = Citation(mention.text, line.number, f"{name}::{title}", certain)
                        found.append((cited, line))
        return list(dict.fromkeys(_apart_from_names(found)))

    def _lines(self, text: str) -> Iterator[_Line]:
        hint = self._notation.hint
        if not hint.search(text):
            return
        pieces = [each.span() for each in _COMMENT.finditer(text)]
        at = 0
        for number, line in enumerate(text.split("\n"), 1):
            if found := hint.search(line):
                start, end = pieces[bisect_right(pieces, (at + found.start(), len(text))) - 1]
                comment, around = text[start:end], text[start : end + _REACH]
                at_margin = text[max(0, start - 2) : start].removesuffix("r")[-1:] in ("", "\n")
                heads_file = at_margin and comment.startswith(('"""', "'''"))
                yield _Line(number, line, comment, end, around, heads_file)
            at += len(line) + 1

    def _named(self, text: str) -> set[str]:
        return self._notation.features(narrow(text), self._plans)

    def _mentions(self, line: _Line, plan: Plan | None) -> Iterator[Mention]:
        """An id that two requirements have may mean either."""
        for each in self._notation.mentions(line.text, line.around, plan) if plan else ():
            doubled = len(each.titles) > len(set(each.titles))
            yield each._replace(exact=each.exact and not doubled)

    def _made_for(self, plan: Plan, naming: list[_Naming]) -> set[str]:
        """List the requirements for which a feature's tasks wrote a file.

        A file that is there before its task is done, or that the task only adds to, may hold the
        tests of an older feature.
        """
        made: set[str] = set()
        for _, task, path, writes in naming:
            if writes and (task.checked or self._is_alone(plan)) and self._is_one_file(path):
                texts = [each.text for each in passages(task)]
                said = (it for text in texts for it in self._notation.mentions(text, text, plan))
                cited = {title for each in said for title in each.titles}
                name = path.rpartition("/")[2]
                if cited or any(_EDITS.search(text) for text in texts if name in text):
                    made |= cited
                else:
                    made |= {each.title for each in plan.requirements}
        return made

    def _is_alone(self, plan: Plan) -> bool:
        return [plan.name] == [*self._plans, *self._archive]

    def _naming(self, file: str) -> list[_Naming]:
        """A task may give a path from the root of a package."""
        named = self._by_name.get(file.rpartition("/")[2], ())
        return [each for each in named if f"/{file}".endswith(f"/{each.path}")]

    @cached_property
    def _by_name(self) -> dict[str, list[_Naming]]:
        found = defaultdict(list)
        for plan in self._plans.values():
            for task in plan.tasks:
                for path, writes in named_files(task).items():
                    found[path.rpartition("/")[2]].append(_Naming(plan, task, path, writes))
        return found

    def _archived(self, file: str) -> set[str]:
        return {name for name, tasks in self._archive.items() if file.rpartition("/")[2] in tasks}

    @cached_property
    def _archive(self) -> dict[str, str]:
        """The text of each archived feature's tasks."""
        changes = (each.read() for each in self._layout.archived(self._root))
        return {f"{it.name} (archived)": it.tasks.text if it.tasks else "" for it in changes}

    def _is_one_file(self, path: str) -> bool:
        alike = self._paths.get(path.rpartition("/")[2], ())
        return sum(each.endswith(f"/{path}") for each in alike) == 1

    @cached_property
    def _paths(self) -> dict[str, list[str]]:
        """By name, the paths of the files that tasks may mean."""
        found = defaultdict(list)
        for folder, below, names in os.walk(standing_specs(original(self._root)).code_root):
            below[:] = [it for it in below if it not in _NOT_CODE and not it.startswith(".")]
            for name in self._by_name.keys() & names:
                found[name].append(Path(folder, name).as_posix())
        return found


def _is_claim(mention: Mention, line: _Line) -> bool:
    """Tell what a test says of itself from a remark, and from data beside a comment."""
    before, _, after = line.text.partition(mention.text)
    in_data = re.search(r"[\"'`]", before) and re.search(r"[\"'`].*\s(?:#|//|/\*)", after)
    return not (line.heads_file or in_data or _DISCLAIMED.search(line.text))


def _apart_from_names(found: list[tuple[Citation, _Line]]) -> Iterator[Citation]:
    """A citation counts for any group below it with its words in the name, so they must agree."""
    meant: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
    for cited, line in found:
        if re.search(r"\(\s*[\"'`]|^\s*[\"'`](?![\"'])", line.text.partition(cited.text)[0]):
            meant[cited.text, cited.line].update([cited.requirement] * cited.certain)
    for cited, _ in found:
        below = (it for (text, at), it in meant.items() if text == cited.text and at > cited.line)
        certain = cited.certain and all(cited.requirement in each for each in below)
        yield Citation(cited.text, cited.line, cited.requirement, certain)
