"""A whole project: its changes, its standing specs, and the tests linked to them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from veriplan._data.finding import Finding
from veriplan._data.links import Link, wording
from veriplan._data.plan import Plan
from veriplan._data.requirements import Requirement
from veriplan._engine.plugins import Plugins
from veriplan._engine.verifier import Verifier
from veriplan._files.config import load_settings
from veriplan._files.project import (
    Target,
    absolute,
    active_changes,
    archived_changes,
    standing_specs,
)
from veriplan_plans.openspec.config import follow_store, ignored_config
from veriplan_plans.openspec.neighbours import Neighbourhood
from veriplan_trace._catalog import Catalog, Resolution


class Project:
    """The folder that holds `openspec/`. Nothing in it is read until it is needed.

    `choices` are settings that beat the variables and `openspec/veriplan.yaml`, unless None.
    """

    def __init__(
        self,
        root: Path,
        choices: Mapping[str, object] | None = None,
        plugins: Plugins | None = None,
    ) -> None:
        self.root = follow_store(absolute(root))
        self.plugins = plugins or Plugins()
        settings = load_settings(self.root, choices or {}, self.plugins.vocabulary)
        self.settings = replace(settings, findings=(*settings.findings, *ignored_config(self.root)))
        self._verifiers: dict[Target, Verifier] = {}
        self._neighbourhood = Neighbourhood()
        self._links: defaultdict[str, list[Link]] = defaultdict(list)

    def verifier(self, target: Target) -> Verifier:
        if target not in self._verifiers:
            settings = replace(self.settings, profile="lax") if target.standing else self.settings
            self._verifiers[target] = Verifier(
                target.read(), settings, self.plugins, self._links_of, self._neighbourhood.around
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
        """A verifier for the requirements in `openspec/specs/`, always under the lax profile."""
        return self.verifier(standing_specs(self.root))

    @cached_property
    def _catalog(self) -> Catalog:
        def archive() -> Iterator[Plan]:
            return (self.verifier(target).plan for target in archived_changes(self.root))

        verifiers = dict.fromkeys((*self.changes, self.standing, *self._verifiers.values()))
        return Catalog((verifier.plan for verifier in verifiers), archive)

    def resolve(self, link: Link) -> Resolution:
        """Find the requirements that a link means, following RENAMED."""
        return self._catalog.resolve(link)

    def link(self, links: Iterable[Link]) -> list[Finding]:
        """Make these the project's linked tests, in place of any before; report the bad ones."""
        self._links.clear()
        findings = []
        for link in links:
            ids, finding = self.resolve(link)
            findings += [finding] if finding else []
            for name in ids:
                self._links[name].append(link)
        return list(dict.fromkeys(findings))

    def _links_of(self, requirement: Requirement) -> list[Link]:
        links = [
            link
            for link in self._links.get(requirement.id, ())
            if link.within is None or requirement.location.file.startswith(f"{link.within}/")
        ]
        if all(link.time is None and link.wordings is None for link in links):
            return links
        written, text = float("inf"), wording(requirement)
        with suppress(OSError):
            written = (self.root / requirement.location.file).stat().st_mtime

        def stale(link: Link) -> bool:
            older = link.time is not None and link.time < written
            return older or (link.wordings is not None and text not in link.wordings)

        # A failure stands until its test runs again: going stale would let the check pass.
        return [
            replace(link, outcome="stale") if link.outcome != "failed" and stale(link) else link
            for link in links
        ]
