"""Collecting the requirements that pytest's options and arguments choose, and linking tests."""

from __future__ import annotations

import gc
import os
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

import pytest

import veriplan
from pytest_veriplan._items import Item, PlanItem, RequirementItem, Spec, Subject
from pytest_veriplan._ledger import Ledger
from pytest_veriplan._suite import Suite, links_of, may_hold_links
from veriplan.layout import layouts, layouts_of, no_project, target_of


@contextmanager
def _long_lived() -> Iterator[None]:
    """Build what lasts the whole run, and keep the garbage collector from scanning it."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if enabled:
            gc.enable()


class Collection:
    def __init__(self, config: pytest.Config, root: Path, suite: Suite, ledger: Ledger) -> None:
        self._config = config
        self._root = root
        self._suite = suite
        self._ledger = ledger
        self._arguments: list[_Argument] = []
        self._findings: dict[str, list[veriplan.Finding]] = {}
        """What is wrong with each test's links."""

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        """Keep from pytest the arguments that only this plugin can collect."""
        config, given = self._config, self._config.args
        self._arguments = _spec_arguments(config, self._root)
        ours = {each.text for each in self._arguments if not each.may_hold_tests}
        config.args = [each for each in given if each not in ours]
        try:
            return (yield)
        finally:
            config.args = given

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None]:
        """Add items before others select and shuffle; read marks after others have added theirs."""
        tests = [*self._suite.tests(session), *items]
        project = self._ledger.project = open_project(self._config)
        specs: dict[str, Spec] = {}
        with _long_lived():
            found = [
                item
                for verifier in _chosen_verifiers(self._config, project)
                for item in self._items(session, Subject(verifier, self._ledger), specs)
            ]
        for item in _narrow(found, self._arguments):
            assert isinstance(item.parent, Spec)
            item.parent.items.append(item)
        for spec in specs.values():
            items += session.genitems(spec) if spec.items else ()
        yield
        with _usage_errors():
            self._link(project, [*tests, *items])

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        selected = {item.nodeid for item in session.items}
        self._ledger.awaited = selected
        left_out = [
            each for test, found in self._findings.items() if test not in selected for each in found
        ]
        self._ledger.unreported = veriplan.explain_findings(left_out).strip().splitlines()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        findings = self._findings.get(item.nodeid, ())
        if blockers := [each for each in findings if each.severity == "blocker"]:
            pytest.fail(veriplan.explain_findings(blockers).strip(), pytrace=False)
        for each in findings:
            item.warn(pytest.PytestWarning(veriplan.printable(f"{each.message}. {each.fix}")))

    def _items(
        self, session: pytest.Session, subject: Subject, specs: dict[str, Spec]
    ) -> Iterator[Item]:
        def node(file: str, name: str) -> dict[str, Any]:
            if file not in specs:
                shown = self._shown(file)
                specs[file] = Spec.from_parent(
                    session, name=shown, nodeid=shown, path=self._root / file
                )
            spec = specs[file]
            return {"parent": spec, "name": name, "nodeid": f"{spec.nodeid}::{name}"}

        plan = subject.verifier.plan
        if not plan.change.standing or (plan.requirements and subject.reviewed) or subject.faults():
            yield PlanItem.from_parent(subject=subject, **node(plan.change.folder, "plan"))
        for each in plan.requirements:
            if not each.optional:
                title = veriplan.printable(each.id.removeprefix(f"{each.capability}::"))
                place = node(each.location.file, title)
                yield RequirementItem.from_parent(subject=subject, requirement=each, **place)

    def _shown(self, file: str) -> str:
        """Write a path relative to rootdir, as node ids are; outside it, to the project."""
        path, base = self._root / file, self._config.rootpath
        return path.relative_to(base).as_posix() if path.is_relative_to(base) else file

    def _link(self, project: veriplan.Project, tests: Iterable[pytest.Item]) -> None:
        links = []
        for test in {each.nodeid: each for each in tests if not isinstance(each, Item)}.values():
            own, findings = links_of(test, project.root)
            for link in own:
                findings += filter(None, [project.tests.tracer.resolve(link).finding])
                test.user_properties.append(("requirement", link.requirement))
                if link.scenario:
                    test.user_properties.append(("scenario", link.scenario))
            if findings:
                self._findings[test.nodeid] = findings
            links += own
        # A file that cannot be collected may hold the very test that would fail a requirement.
        linked = dict.fromkeys(link.requirement for link in links)
        for path in filter(may_hold_links, dict.fromkeys(self._suite.broken)):
            file = Path(os.path.relpath(path, project.root)).as_posix()
            links += [veriplan.Link(f"{file} (not collected)", each) for each in linked]
        self._ledger.links = links
        project.tests.give(links)


class _Argument(NamedTuple):
    text: str
    path: Path
    name: str
    """All that follows the first `::`. pytest would split a title at `::` and `[`."""

    @property
    def may_hold_tests(self) -> bool:
        return not self.name and self.path.is_dir()


def _spec_arguments(config: pytest.Config, root: Path) -> list[_Argument]:
    """Pick the command's arguments that are plans, or folders or Markdown files among them."""
    if config.args_source is not pytest.Config.ArgsSource.ARGS:
        return []
    found, homes = [], [root / each.home for each in layouts_of(root)]
    for text in config.args:
        file, _, name = text.partition("::")
        path = Path(os.path.abspath(config.invocation_params.dir / file))
        is_plan = path.suffix.lower() == ".md" or ((it := target_of(path)) and it.folder == path)
        if any(map(path.is_relative_to, homes)) and (
            os.path.isdir(path) or (is_plan and os.path.isfile(path))
        ):
            found.append(_Argument(text, path, name))
    return found


def _narrow(items: Sequence[Item], arguments: Sequence[_Argument]) -> list[Item]:
    """Keep the items that the arguments name; all of them, if there are no arguments."""
    if not arguments:
        return list(items)
    by_path: defaultdict[Path, dict[str, Item]] = defaultdict(dict)
    for item in items:
        by_path[item.path][item.name] = item
    wanted: set[Item] = set()
    for text, path, name in arguments:
        if not name:
            below = [named for each, named in by_path.items() if each.is_relative_to(path)]
            wanted.update(item for named in below for item in named.values())
        elif name in by_path[path]:
            wanted.add(by_path[path][name])
        else:
            near = get_close_matches(name, by_path[path], n=1, cutoff=0)
            fix = f'Did you mean "{near[0]}"?' if near else "This run collects nothing there."
            raise pytest.UsageError(f"not found: {text}\n  {fix}")
    return [item for item in items if item in wanted]


@contextmanager
def _usage_errors() -> Iterator[None]:
    try:
        yield
    except veriplan.InputError as error:
        lines = map(veriplan.printable, f"veriplan: {error}".split("\n"))
        raise pytest.UsageError("\n".join(lines)) from error


def open_project(config: pytest.Config) -> veriplan.Project:
    """Open the project with the hooks of the conftest files that are loaded by now."""
    loaded = config.pluginmanager.list_name_plugin()
    conftests = [each for name, each in loaded if each and name.endswith("conftest.py")]
    choices = {name: _choice(config, name) for name in ("profile", "checker", "require_tests")}
    with _usage_errors():
        project = veriplan.Project(_root(config), choices, veriplan.Plugins(conftests))
        _named_changes(config, project)  # A wrong name is refused before any worker starts.
    return project


def _chosen_verifiers(config: pytest.Config, project: veriplan.Project) -> list[veriplan.Verifier]:
    with _usage_errors():
        named = [project.verifier(target) for target in _named_changes(config, project)]
        return named or [*project.changes, project.standing]


def _named_changes(config: pytest.Config, project: veriplan.Project) -> list[veriplan.Target]:
    names = _choice(config, "change")
    return veriplan.find_targets(names, project.root) if names else []


def _choice(config: pytest.Config, name: str) -> Any:
    """An option beats its ini key. None leaves the choice to the project's own settings."""
    try:
        value = config.getoption(f"veriplan_{name}") or config.getini(f"veriplan_{name}")
    except (TypeError, ValueError) as error:
        raise pytest.UsageError(f"veriplan_{name}: {error}") from error
    return None if value == "" else value


def _root(config: pytest.Config) -> Path:
    here = config.invocation_params.dir
    if not layouts():
        raise no_project(here)
    if given := _choice(config, "root"):
        ini = None if config.getoption("veriplan_root") else config.inipath
        root: Path = (ini.parent if ini else here) / given
        if layouts_of(root):
            return veriplan.find_root(root) or root
        problem = f"{root} has no " + " or ".join(f"{each.home}/ folder" for each in layouts())
    elif found := veriplan.find_root(here) or veriplan.find_root(config.rootpath):
        return found
    else:
        problem = no_project(here).message
    raise veriplan.InputError(problem, "Set veriplan_root to the project's folder.")
