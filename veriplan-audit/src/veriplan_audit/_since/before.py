"""The plans, settings, links and tests of a project at a commit, and how today's differ."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import fields
from functools import cache, cached_property

from veriplan import InputError, Location, Plan, Project, Target
from veriplan.layout import active_changes, archived_changes, layouts_of
from veriplan_audit._change import opened
from veriplan_audit._checker import Checker
from veriplan_audit._past import changed_since, checked_out, files_at, text_at
from veriplan_audit._seal.pins import CONFTEST, PYTEST_FILES, SHARED_FILES, section_hash
from veriplan_audit._shell.follow import follow
from veriplan_audit._tests.files import Files
from veriplan_audit._tests.source import Test, TestFile, essence
from veriplan_trace.links import ProjectLinks, project_links

_WRAPPERS = re.compile(r"(?:^|/)(?:package\.json|(?:GNUm|m|M)akefile|[^/]*\.(?:sh|bash|mk))$")
_RUNNER_SETTINGS = re.compile(r"(?:^|/)(?:(?:jest|vitest|playwright)\.config|\.mocharc)\.\w+$")
_OWN_SETTINGS = re.compile(r'(?s)"(?:jest|mocha)"\s*:\s*\{.*?\n\s{0,4}\}')
_DECIDING_HOOK = re.compile(
    r"pytest_(?:pyfunc_call|runtestloop|runtest_(?:call|protocol|makereport|logreport))"
)


class Before(ExitStack):
    """Only the plans and the tests that differ are checked out, so this costs little."""

    def __init__(self, project: Project, live: Checker, commit: str) -> None:
        super().__init__()
        self.commit = commit
        self.changed = changed_since(live.root, commit)
        self.names = files_at(live.root, commit)
        self.plan_paths = (
            *(f"{each.home}/" for each in layouts_of(project.root)),
            "veriplan.",
            "veriplan-links.",
        )
        """How the names of plans, settings and links begin."""
        self._now = project
        self._live = live
        self.text = cache(lambda name: text_at(live.root, commit, name))
        self.source = cache(lambda name: TestFile(live.files.suite, name, self.text(name)))

    def open(self, targets: Sequence[Target]) -> None:
        root, suite = self._live.root, self._live.files.suite
        if self._now.root != root:  # The plans are in a store, which has a history of its own.
            self.project, self._files = self._now, self._live.files
            return
        kinds, plans = layouts_of(root), self.plan_paths
        archives = tuple(f"{each.archive}/" for each in kinds if each.archive)
        own = tuple(f"{each.shown(each.folder)}/" for each in targets)
        wanted = [
            name
            for name in self.names
            if (name.startswith(plans) and (name.startswith(own) or not name.startswith(archives)))
            or (name in self.changed and suite.language(name))
            or _WRAPPERS.search(name)
        ]
        checkout = self.enter_context(checked_out(root, self.commit, wanted))
        self._new = set() if layouts_of(checkout.root) else set(targets)
        for document in (it for each in self._new for it in each.read().documents):
            checkout.put(document.path, document.text.encode())  # With no plan, it is no project.
        try:
            self.project = opened(checkout.root, self._now.plugins)
        except InputError as error:
            message = f"at commit {self.commit[:12]}, {error.message}"
            raise InputError(message, "Give a later commit.", error.location) from error
        self._files = Files(checkout.root)

    def plan(self, target: Target) -> Plan | None:
        """Read a change as it was, whether it has been archived since or not."""
        if self.project is self._now or target in self._new:
            return None
        root, active = self.project.root, target.layout.before_archiving
        for each in (*active_changes(root), *archived_changes(root)):
            if active(each.shown(each.folder)) == active(target.shown(target.folder)):
                return self.project.verifier(each).plan
        return None

    @cached_property
    def links(self) -> dict[str, set[str]]:
        """The tests that each requirement had, in the links file and in the files that differ."""
        return linked_tests(project_links(self.project))

    def test_at(self, place: Location | None) -> tuple[Test | None, Test | None]:
        """Find today's test at a line, and what it was. A moved or renamed one is the same."""
        if not place or place.file not in self._live.files:
            return None, None
        now = self._live.files.source(place.file).at(place.line)
        if not now or place.file not in self.changed:
            return now, now
        same = (it for it in self.tests.values() if it.digest == now.digest and not it.stub)
        return now, self.tests.get(now.found.id) or next(same, None)

    @cached_property
    def tests(self) -> dict[str, Test]:
        """The old tests of the files that differ, by id."""
        names = self.changed.intersection(self._files.suite.files)
        return {it.found.id: it for name in sorted(names) for it in self.source(name).tests}

    @cached_property
    def edited_support(self) -> set[str]:
        """The old helpers, snapshots and data of tests that were edited, and not just added to."""
        files, found = self._live.files, set()
        for name in filter(files.is_test_code, self.changed.intersection(self.names)):
            then, now = self.source(name), files.source(name)
            same = then.readable and then.definitions.items() <= now.definitions.items()
            if not (same and then.set_up == now.set_up):
                found.add(name)
        return found

    @cached_property
    def code_changed(self) -> bool:
        """Whether any source but that of tests differs by more than comments and layout."""
        files = self._live.files
        names = (it for it in sorted(self.changed) if files.suite.language(it))
        return any(
            essence(it, self.text(it)) != essence(it, files.text(it))
            for it in names
            if not files.is_test_code(it)
        )

    def changed_settings(self) -> list[str]:
        old, new = self.project.settings, self._now.settings
        plain = {each.name for each in fields(old)} - {"file", "sections", "findings", "places"}
        keys = {name for name in plain if getattr(old, name) != getattr(new, name)}
        keys.update(
            it
            for it in {*old.sections, *new.sections}
            if old.sections.get(it) != new.sections.get(it)
        )
        return sorted(name.replace("_", "-") for name in keys)

    def changed_runner_settings(self) -> list[str]:
        """Name the files whose edits could keep a test from running."""
        files, found = self._live.files, []
        for name in sorted(self.changed):
            last = posixpath.basename(name)
            if last == CONFTEST:
                differs = self.source(name).set_up != files.source(name).set_up
            elif last == "package.json":
                texts = self.text(name), files.text(name)
                differs = len({str(_OWN_SETTINGS.findall(each)) for each in texts}) > 1
            elif last in SHARED_FILES:
                texts = self.text(name), files.text(name)
                differs = len({section_hash(name, each) for each in texts}) > 1
            else:
                differs = last in PYTEST_FILES or bool(_RUNNER_SETTINGS.search(name))
            found += [name] * differs
        return found

    def changed_scripts(self, command: str) -> list[str]:
        parts = self._live.reach(command).parts
        old = parts if self.changed.isdisjoint(parts) else follow(command, self._files).parts
        return [
            f"the {key} in {name}"
            for name in parts
            for key, found in parts[name].items()
            if old[name].get(key) != found and not key.startswith("setting ")
        ]

    def changed_judges(self, command: str) -> Iterator[str]:
        """Name what has changed of the code that runs the tests and reports them."""
        files, reach = self._live.files, self._live.reach(command)
        programs = (*reach.scripts, *reach.shadows)
        for name in sorted(self.changed.intersection(programs)):
            if not (_RUNNER_SETTINGS.search(name) or files.is_test_code(name)):
                yield name
        for name in sorted(it for it in self.changed if it.endswith(".py") and it in files):
            if hooks := {*_DECIDING_HOOK.findall(files.text(name))}:
                new, then = files.source(name).definitions, self.source(name).definitions
                yield from (
                    f"{it} in {name}" for it in sorted(hooks) if new.get(it) != then.get(it)
                )


def linked_tests(links: ProjectLinks) -> dict[str, set[str]]:
    found = defaultdict(set)
    for link, _, _ in links.declared:
        for name in links.catalog.resolve(link).ids if link.outcome != "manual" else ():
            found[name].add(link.test)
    return dict(found)
