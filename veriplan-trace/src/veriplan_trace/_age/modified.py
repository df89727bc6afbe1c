"""A requirement that a change MODIFIES is not held by the tests that held its old wording."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple

from veriplan import Change, Document, InputError, Link, Location, Requirement, Scenario, Verifier
from veriplan.wording import folded
from veriplan_trace._age.history import History, Revision
from veriplan_trace._age.times import modified
from veriplan_trace.fingerprint import is_confirmed, wording_of
from veriplan_trace.links import ProjectLinks
from veriplan_trace.suite import FoundTest

_TOKEN = re.compile(
    r"""//.*|/\*(?s:.*?)\*/|(?P<quote>["'`])(?P<text>(?:\\.|(?!(?P=quote))[^\\\n])*)(?P=quote)"""
    r"|(?P<code>\w+|[^\s,;()])"
)
_SNAPSHOT = re.compile(r"(?m)^(?:exports\[`|# name: )(.*?)(?:`\] = |$)")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_CONFIRM = "or confirm the link with `veriplan link --confirm`"


class _Baseline(NamedTuple):
    """The last commit before a wording or a link was written."""

    commit: str
    """In the repository of the code. Empty if git cannot tell."""
    plans: str
    """The same in the repository of the plans, which for a store is another."""


class Rewordings:
    def __init__(self, links: ProjectLinks, plans: History, code: History) -> None:
        self._links = links
        self._project = links.project
        self._suite = links.suite
        self._plans = plans
        self._code = code
        self._parsed = cache(self._parse)
        self._baseline = cache(self._find_baseline)
        self._pairs = cache(self._old_pairs)
        self._essences = cache(self._old_essences)
        self._edited_files = cache(self._find_edited_files)

    def judged(self, links: list[Link], new: Requirement, old: Requirement | None) -> list[Link]:
        """Say of each link why it does not speak for the `new` wording, if it does not."""
        wording = wording_of(new)
        baseline = self._baseline(new.location.file, new.capability, new.title, wording)
        if old and wording_of(old) == wording:
            # The standing spec may have been synced with the delta, so ask how it read before.
            file, commit = old.location.file, baseline.plans
            before = self._parsed(commit, f"./{file}", old.capability) if commit else {}
            old = before.get(folded(old.title), old)
            if wording_of(old) == wording:
                return links
        added = _added_scenarios(old, new)
        named = {folded(link.scenario or "") for link in links if link.outcome != "stub"}
        kept = tuple(each.title for each in new.scenarios if folded(each.title) not in added)
        # The tests of the whole old requirement still stand for the scenarios that it had.
        covers = kept if added and named.isdisjoint(map(folded, kept)) else ()

        places = (link.source or link.location for link in links)
        beside = frozenset(each.file for each in places if each)

        def judge(link: Link) -> Link:
            vouched = link.within or link.outcome == "manual" or is_confirmed(link, new)
            exempt = vouched or folded(link.scenario or "") in added
            why = "" if exempt else self._predates(link, baseline.commit, beside)
            return replace(link, predates=why, covers=() if link.scenario else covers)

        return list(map(judge, links))

    def _predates(self, link: Link, commit: str, beside: frozenset[str]) -> str:
        place = link.source or link.location
        if not commit:
            unknown = "the project has no commit from before it"
        elif not place or not self._suite.language(place.file) or not self._is_known(place.file):
            unknown = "its source is not among the project's files"
        elif self._is_new(place, link.test, commit, beside):
            if (linked := self._before_link(link)) is None or (
                linked and self._is_new(place, link.test, linked, beside)
            ):
                return ""
            return (
                f"it is MODIFIED, and {link.test} was linked for another wording and has not "
                f"changed since: test the new wording, {_CONFIRM}"
            )
        else:
            return (
                f"it is MODIFIED, and {link.test} has not changed since the delta was written: "
                f"test the new wording, {_CONFIRM}"
            )
        return (
            f"it is MODIFIED, and git cannot tell if {link.test} changed since the delta was "
            f"written, as {unknown}: put the tests in git first, {_CONFIRM}"
        )

    def _is_known(self, file: str) -> bool:
        """A file that git ignores would look new for ever."""
        return file in self._suite.files or file in self._code.tree(self._code.head)

    def _find_baseline(self, file: str, capability: str, title: str, wording: str) -> _Baseline:
        def has_it(each: Revision) -> bool:
            then = self._parsed(each.commit, each.file, capability).get(folded(title))
            return bool(then and then.operation == "MODIFIED" and wording_of(then) == wording)

        return self._before(file, has_it)

    def _before_link(self, link: Link) -> str | None:
        """Find the last commit before a link was made for some wording. None if it names none.

        Whoever made it read the test as it was then, so earlier edits say nothing of the delta.
        """
        path, place = self._links.path, link.location
        if not (link.confirmed and place and place.file == path) or self._links.damaged:
            return None
        own = {(it.requirement, it.value) for it in self._links.records if it.line == place.line}
        return self._before(path, lambda each: own <= self._pairs(each)).commit

    def _old_pairs(self, revision: Revision) -> set[tuple[str, str]]:
        from veriplan_trace.links._file import parse_links  # noqa: PLC0415

        with suppress(InputError):
            then = Document(revision.file, self._plans.text(revision.commit, revision.file))
            records = parse_links(then).records
            return {(it.requirement, it.value) for it in records if it.kind == "tests"}
        return set()

    def _before(self, file: str, has_it: Callable[[Revision], bool]) -> _Baseline:
        """Find the last commit before a file came to have something."""
        plans, code = self._plans, self._code
        commit, time = plans.head, modified(plans.root / file)
        for each in plans.revisions(file) if commit else ():
            if not has_it(each):
                break
            # Of a commit with no parent, nobody knows what it changed. Later changes still show.
            commit, time = each.parent or each.commit, each.time
        if plans.top == code.top:
            return _Baseline(commit if commit and code.tree(commit) else "", commit)
        return _Baseline(code.commit_at(time) if plans.head else "", commit)

    def _parse(self, commit: str, file: str, capability: str) -> dict[str, Requirement]:
        spec = Document(file, self._plans.text(commit, file))
        change = Change("", "", specs=((capability, spec),))
        plan = Verifier(change, self._project.settings, self._project.plugins).plan
        return {folded(each.title): each for each in plan.requirements}

    def _is_new(self, place: Location, name: str, commit: str, beside: frozenset[str]) -> bool:
        """Whether a test does anything that it did not do then.

        Moving or renaming it is not, nor is copying one from the files `beside` it, which hold
        the other tests of its requirement.
        """
        file = place.file
        if self._has_new_snapshot(place, commit):
            return True
        if file not in self._edited_files(commit):
            return False
        tests = self._suite.tests([file])
        around = [it for it in tests if it.span[0] <= place.line <= it.span[1]]
        named = [it for it in tests if it.id == name.partition("[")[0]]
        if not (found := named or around):
            # No test is declared there, as when it is inherited. Only a new file shows anything.
            return file not in self._code.tree(commit) and not self._has_moved(commit)
        essence, files = _essence(found[-1]), self._edited_files(commit) | beside
        return not any(essence in self._essences(commit, each) for each in files)

    def _has_new_snapshot(self, place: Location, commit: str) -> bool:
        """Whether its snapshot, by Jest, Vitest or syrupy, is one that its file never had."""
        path = PurePosixPath(place.file)
        for last in (f"{path.name}.snap", f"{path.stem}.ambr"):
            if (name := str(path.parent / "__snapshots__" / last)) in self._code.tree(commit):
                old = set(_snapshots(self._code.text(commit, f"./{name}")).values())
                new = (
                    key for key, it in _snapshots(self._suite.text(name)).items() if it not in old
                )
                own = [re.escape(it.name) for it in self._suite.at(place.file, place.line)[-1:]]
                return any(
                    re.search(rf"(?<!\w){it}(?: \d+$|$|[:.[])", key) for key in new for it in own
                )
        return False

    def _has_moved(self, commit: str) -> bool:
        return not all((self._code.root / it).exists() for it in self._edited_files(commit))

    def _find_edited_files(self, commit: str) -> frozenset[str]:
        """Name the test files, of then or now, that were added, changed or deleted."""
        suite = self._suite
        then = (
            name
            for name in self._code.tree(commit)
            if (language := suite.language(name)) and re.search(language.test_files, name)
        )
        return frozenset(self._code.differing(commit, sorted({*then, *suite.files})))

    def _old_essences(self, commit: str, file: str) -> frozenset[str]:
        text = self._code.text(commit, f"./{file}") if file in self._code.tree(commit) else ""
        return frozenset(map(_essence, self._suite.parse(file, text)))


def _snapshots(text: str) -> dict[str, str]:
    _, *parts = _SNAPSHOT.split(text.replace("\r\n", "\n"))
    return dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))


def _added_scenarios(old: Requirement | None, new: Requirement) -> set[str]:
    """Name the scenarios that the new wording adds, if that is all that it does."""
    if not old:
        return set()
    before = {folded(each.title) for each in old.scenarios}
    kept = {folded(it.title): it for it in new.scenarios if folded(it.title) in before}
    in_order = tuple(kept.get(folded(each.title), each) for each in old.scenarios)
    if len(kept) < len(before) or _with(new, in_order) != _with(old, old.scenarios):
        return set()
    return {folded(each.title) for each in new.scenarios} - before


def _with(requirement: Requirement, scenarios: tuple[Scenario, ...]) -> str:
    """Take the fingerprint that it would have with these scenarios in place of its own."""
    end = min((each.location.line for each in requirement.scenarios), default=None)
    own = tuple(it for it in requirement.statements if end is None or it.location.line < end)
    return wording_of(replace(requirement, statements=own, scenarios=scenarios))


def _essence(test: FoundTest) -> str:
    """Give what a test does, without its name, its links, its comments and its layout."""
    if test.file.endswith(".py"):
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _python_essence(test.body)
    tokens = (each["text"] or each["code"] for each in _TOKEN.finditer(test.body))
    shown = {test.name, (test.run_names or test.names)[-1]}
    return " ".join(it for it in tokens if it and " ".join(it.split()) not in shown)


def _python_essence(source: str) -> str:
    # Only the first line has lost its indent, and the line of `def` has the one that it had.
    indent = re.search(r"(?m)^([ \t]*)(?:async\s+)?def\s", source)
    margin = indent[1] if indent else ""
    module = ast.parse(f"if 1:\n{margin}{source}" if margin else source)
    function = next(it for it in ast.walk(module) if isinstance(it, _FUNCTIONS))
    for each in ast.walk(function):
        if isinstance(each, ast.Assert):
            each.msg = None
    tables = [it for it in function.decorator_list if not _is_label(it)]
    body = function.body[bool(ast.get_docstring(function)) :]
    inputs = [each.arg for each in function.args.args if each.arg != "self"]
    return repr([*inputs, *map(ast.dump, (*tables, *body))])


def _is_label(decorator: ast.expr) -> bool:
    """Whether a decorator only marks a test, as against giving it inputs."""
    name = ast.unparse(decorator.func if isinstance(decorator, ast.Call) else decorator)
    last = name.rpartition(".")[2]
    return last == "requirement" or ("mark." in name and last not in ("parametrize", "usefixtures"))
