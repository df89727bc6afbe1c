"""A whole project with its changes, standing specs and linked tests; and checking in one call."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from veriplan._data.report import Link, Report, StoredResults, Style
from veriplan._data.settings import Profile, Settings, Stage
from veriplan._data.source import Change, InputError
from veriplan._engine.evidence import LinkedTests
from veriplan._engine.verifier import Verifier
from veriplan._files.settings import load_settings
from veriplan._plugins import PluginError, Plugins
from veriplan.layout import (
    Target,
    absolute,
    active_changes,
    archived_changes,
    find_root,
    find_targets,
    follow,
    layouts,
    layouts_of,
    standing_specs,
)

_EVIDENCE_HOOKS = ("veriplan_evidence", "veriplan_tracer")


class Project:
    """A folder that holds plans. Nothing in it is read until it is needed.

    `choices` are settings that beat the variables and the settings file, unless None.
    """

    def __init__(
        self,
        root: Path,
        choices: Mapping[str, object] | None = None,
        plugins: Plugins | None = None,
    ) -> None:
        self.root = follow(absolute(root))
        self.plugins = plugins or Plugins()
        self._choices = choices or {}
        self._layouts = layouts_of(self.root)
        self._settings = cache(self._load_settings)
        self.settings = self._settings(self._layouts[0].profile if self._layouts else "strict")
        self._verifiers: dict[Target, Verifier] = {}
        self._neighbours = {each.name: each.neighbours() for each in layouts()}
        self.tests = LinkedTests(self)

    def _load_settings(self, profile: str) -> Settings:
        first, vocabulary = next(iter(self._layouts), None), self.plugins.vocabulary
        settings = load_settings(self.root, first, self._choices, vocabulary, profile)
        found = (it for each in self._layouts for it in each.project_findings(self.root))
        return replace(settings, findings=(*settings.findings, *found))

    def settings_of(self, target: Target) -> Settings:
        """Give the project's settings, with the profile of this plan's format as the default."""
        settings = replace(self._settings(target.layout.profile), disable=self.settings.disable)
        return replace(settings, profile="lax") if target.standing else settings

    def verifier(self, target: Target) -> Verifier:
        if target not in self._verifiers:
            settings, around = self.settings_of(target), self._neighbours.get(target.layout.name)
            self._verifiers[target] = Verifier(
                target.read(), settings, self.plugins, self.tests, around
            )
        return self._verifiers[target]

    @property
    def code_root(self) -> Path:
        """`root`; but for a store, the project around the working directory that points to it."""
        return standing_specs(self.root).code_root

    @property
    def changes(self) -> list[Verifier]:
        """A verifier for each active change."""
        return [self.verifier(target) for target in active_changes(self.root)]

    @property
    def standing(self) -> Verifier:
        """A verifier for the standing specs, always under the lax profile."""
        return self.verifier(standing_specs(self.root))

    @property
    def archived(self) -> list[Verifier]:
        """A verifier for each archived change, oldest first."""
        return [self.verifier(target) for target in archived_changes(self.root)]

    @property
    def opened(self) -> list[Verifier]:
        """The verifiers that have been asked for so far."""
        return list(self._verifiers.values())


Paths = Sequence[str | os.PathLike[str]]


def check(
    *targets: str | os.PathLike[str],
    profile: Profile | None = None,
    checker: str | None = None,
    stage: Stage | None = None,
    require_tests: bool | None = None,
    max_states: int | None = None,
    timeout: float | None = None,
    compare: bool = False,
    cache: bool = False,
    junit: Iterable[str | os.PathLike[str]] = (),
    plugins: Iterable[object] = (),
) -> Report:
    """Check changes, as `veriplan check` does, printing nothing and writing at most the `cache`.

    A target is a change's name, a change's folder, a project's folder or a file in a change. With
    none, all active changes of the project around the working directory are checked. A setting
    left at None comes from the environment or `veriplan.yaml`. `plugins` are modules or
    objects with hooks, used beside the installed ones. `junit` are JUnit XML files, whose linked
    tests count as evidence.

    Raises `InputError` if a target, a JUnit file or the settings cannot be found or read. A fault
    inside one change is a blocker in that change's report.
    """
    choices = {
        "profile": profile,
        "checker": checker,
        "stage": stage,
        "require_tests": require_tests,
        "max_states": max_states,
        "timeout": timeout,
        "compare": compare,
        "cache": cache,
    }
    found, plugins = find_targets(targets, Path.cwd()), tuple(plugins)
    if files := [junit] if isinstance(junit, str | os.PathLike) else list(junit):
        project = Project(only_root(found, targets), choices, Plugins(plugins))
        return linked_report(project, found, files)
    if root := evidenced_root(targets, Plugins(plugins)):
        return linked_report(Project(root, choices, Plugins(plugins)), found, None)
    return Report(tuple(each.report() for each in verifiers(found, choices, Plugins(plugins))))


def linked_report(project: Project, targets: Sequence[Target], junit: Paths | None) -> Report:
    """Check with the tests in JUnit files as evidence; with no file, those that were stored.

    With None, only plugins give evidence. A project with no active change has its standing specs
    checked, so that no bad link is lost.
    """
    found = [*map(project.verifier, dict.fromkeys(targets))] or [project.standing]
    files, tracer = dict.fromkeys(absolute(Path(it)) for it in junit or ()), project.tests.tracer
    links = [] if junit is None else tracer.read([*files])
    findings = [*project.tests.give(links), *tracer.remarks()]
    reports = [verifier.report(findings) for verifier in found]
    # No failed test is lost either: add the standing requirements that only it would show.
    given = [*(links if junit else ()), *project.tests.shared]
    failed = [tracer.resolve(link) for link in given if link.failed]
    lost = {name for ids, finding in failed if not finding for name in ids}
    lost -= {each.id for report in reports for each in report.requirements}
    if lost and project.standing not in found:
        standing = project.standing.report()
        if kept := tuple(each for each in standing.requirements if each.id in lost):
            reports.append(replace(standing, requirements=kept, findings=(), checks=()))
    return Report(tuple(reports))


def evidenced_root(places: Paths, plugins: Plugins) -> Path | None:
    """Find the project that is checked as a whole, if a plugin may fail its standing specs."""
    if len(places) > 1 or not all(map(plugins.implementers, _EVIDENCE_HOOKS)):
        return None
    root = find_root(here := absolute(Path(places[0] if places else ".")))
    return root if root == here or not places else None


def only_root(targets: Sequence[Target], places: Paths) -> Path:
    """Find the one project that test results speak of, which may have no active change."""
    roots = {target.root for target in targets}
    if not roots:
        roots = {root for place in places or ["."] if (root := find_root(Path(place)))}
    if len(roots) != 1:
        raise InputError("test results belong to one project", "Give one project at a time.")
    return roots.pop()


def save_links(project: Project, links: Iterable[Link]) -> None:
    """Store how a run's linked tests went, for `veriplan coverage`.

    A pass goes stale when its requirement is reworded. A test that an earlier run stored and
    this one left out counts as not run, or still as failed, for as long as its file has it.
    A read-only project is left as it is.
    """
    project.tests.tracer.save(links)


def stored_results(change: Change, plugins: Plugins | None = None) -> StoredResults:
    """Read a change's saved verdicts. A damaged file, or one of another version, is `missing`."""
    found = (plugins or Plugins()).first("veriplan_stored_results", StoredResults, change=change)
    return found[0] if found else StoredResults("missing", {})


def verifiers(
    targets: Iterable[Target], choices: Mapping[str, object], plugins: Plugins
) -> Iterator[Verifier]:
    """Make a verifier for each change, with its own project's settings under the `choices`."""
    targets = list(targets)
    roots = dict.fromkeys(target.root for target in targets)
    projects = {root: Project(root, choices, plugins) for root in roots}
    return (projects[target.root].verifier(target) for target in targets)


def render(
    report: Report,
    format: str = "text",  # noqa: A002
    style: Style | None = None,
    plugins: Plugins | None = None,
) -> str:
    """Render a report as `--format` would."""
    arguments = {"report": report, "format": format, "style": style or Style()}
    try:
        texts = (plugins or Plugins()).first("veriplan_report", str, **arguments)
    except PluginError as error:
        raise InputError(str(error), error.finding.fix or "") from error
    if not texts:
        raise InputError(f"no plugin renders the format `{format}`", "Try text or json.")
    return texts[0]
