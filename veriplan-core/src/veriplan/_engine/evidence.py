"""A project's linked tests, from a command or from plugins, and what they add to a verdict."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from functools import cached_property
from typing import TYPE_CHECKING

from veriplan._data.finding import Finding, input_finding
from veriplan._data.plan import Requirement
from veriplan._data.report import Link, Tracer
from veriplan._data.source import Change, InputError
from veriplan._plugins import PluginError, Plugins
from veriplan.wording import folded

if TYPE_CHECKING:
    from veriplan._engine.project import Project


_gathering = ContextVar("gathering", default=False)
"""An evidence hook may run a check of its own, which must not ask for evidence in turn."""


class _Batch:
    """Links by the id of their requirement, and what is wrong with them."""

    def __init__(self) -> None:
        self.links: defaultdict[str, list[Link]] = defaultdict(list)
        self.findings: list[Finding] = []


class LinkedTests:
    """Asks each plugin once about each change. With no link, no other plan is parsed."""

    def __init__(self, project: Project) -> None:
        self.ignored: tuple[str, ...] = ()
        """The plugins whose evidence does not count."""
        self._project = project
        self._given = _Batch()
        self._own: dict[str, _Batch] = {}

    @cached_property
    def tracer(self) -> Tracer:
        """Asked of disabled plugins too, so that `disable` cannot drop a failed test."""
        kind: type = Tracer
        try:
            found: list[Tracer] = self._project.plugins.first(
                "veriplan_tracer", kind, project=self._project
            )
        except PluginError as error:
            raise InputError(str(error), error.finding.fix or "") from error
        if not found:
            fix = "Install it with `pip install veriplan-trace`."
            raise InputError("test results need the plugin `trace`, which is not installed", fix)
        return found[0]

    def give(self, links: Iterable[Link]) -> list[Finding]:
        """Take a command's or a test run's links, in place of any before; report the bad ones."""
        self._given = self._resolved(_Batch(), links)
        return list(dict.fromkeys(self._given.findings))

    def of(self, change: Change, requirement: Requirement) -> list[Link]:
        """List the links that speak for a change's version of a requirement."""
        links = [
            link
            for batch in (self._given, *self._from_plugins(change))
            for link in batch.links.get(requirement.id, ())
            if link.within is None or requirement.location.file.startswith(f"{link.within}/")
        ]
        if not self._given.links:
            # With no run, a test's link yields to a plugin's evidence, unless the test is gone.
            declared = self._declared.links.get(requirement.id, ())
            links += [link for link in declared if not (links and link.source)]
        return self.tracer.dated([*dict.fromkeys(links)], requirement) if links else []

    def findings(self, change: Change) -> list[Finding]:
        """Report bad links, and the plugins that failed to give their evidence."""
        return [
            it for each in (self._declared, *self._from_plugins(change)) for it in each.findings
        ]

    @cached_property
    def _declared(self) -> _Batch:
        batch = _Batch()
        try:
            if self._project.plugins.implementers("veriplan_tracer"):
                links, findings = self.tracer.declared()
                self._resolved(batch, links).findings = list(findings)
        except InputError as error:
            batch.findings.append(input_finding(error))
        return batch

    @property
    def shared(self) -> list[Link]:
        """The links from plugins that count in every change."""
        batches = () if _gathering.get() else self._shared[1].links.values()
        return [link for each in batches for link in each]

    def _from_plugins(self, change: Change) -> tuple[_Batch, ...]:
        if _gathering.get():
            return ()
        if change.folder not in self._own:
            hooks = ["veriplan_change_evidence"]
            if change.folder not in self._shared[0]:  # It is archived, or a file on its own.
                hooks.append("veriplan_evidence")
            self._own[change.folder] = self._gather(hooks, [change])
        return self._shared[1], self._own[change.folder]

    @cached_property
    def _shared(self) -> tuple[set[str], _Batch]:
        """A link counts in every change, so all are asked, whichever of them is being checked."""
        project, changes = self._project, []
        if self._plugins.implementers("veriplan_evidence"):
            changes = [each.change for each in (*project.changes, project.standing)]
        return {each.folder for each in changes}, self._gather(["veriplan_evidence"], changes)

    @property
    def _plugins(self) -> Plugins:
        return self._project.plugins.without((*self._project.settings.disable, *self.ignored))

    def _gather(self, hooks: list[str], changes: list[Change]) -> _Batch:
        batch, plugins = _Batch(), self._plugins
        token = _gathering.set(True)
        try:
            links = [
                link
                for hook in hooks
                for change in changes
                for _, link in plugins.gather(hook, Link, batch.findings, change=change)
            ]
            self._resolved(batch, dict.fromkeys(links))
        except InputError as error:
            batch.findings.append(input_finding(error))
        finally:
            _gathering.reset(token)
        return batch

    def _resolved(self, batch: _Batch, links: Iterable[Link]) -> _Batch:
        for link in links:
            ids, finding = self.tracer.resolve(link)
            batch.findings += [finding] if finding else []
            for name in ids:
                batch.links[name].append(link)
        return batch


def applicable(requirement: Requirement, links: Sequence[Link]) -> tuple[Link, ...]:
    """Leave out links to scenarios that only another version of the requirement has."""
    titles = {folded(scenario.title) for scenario in requirement.scenarios}
    return tuple(link for link in links if not link.scenario or folded(link.scenario) in titles)
