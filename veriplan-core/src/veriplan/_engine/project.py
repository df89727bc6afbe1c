"""A whole project: its changes, its standing specs, and the tests linked to them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from veriplan._data.finding import Finding
from veriplan._data.links import Link, wording
from veriplan._data.plan import Plan
from veriplan._data.requirements import Requirement
from veriplan._data.settings import Settings
from veriplan._engine.plugins import Plugins
from veriplan._engine.verifier import Verifier
from veriplan._files.config import load_settings
from veriplan.layout import (
    Target,
    absolute,
    active_changes,
    archived_changes,
    follow,
    layouts,
    layouts_of,
    standing_specs,
)
from veriplan_trace._catalog import Catalog, Resolution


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
        self._links: defaultdict[str, list[Link]] = defaultdict(list)

    def _load_settings(self, profile: str) -> Settings:
        first, vocabulary = next(iter(self._layouts), None), self.plugins.vocabulary
        settings = load_settings(self.root, first, self._choices, vocabulary, profile)
        found = (it for each in self._layouts for it in each.project_findings(self.root))
        return replace(settings, findings=(*settings.findings, *found))

    def settings_of(self, target: Target) -> Settings:
        """Give the project's settings, with the profile of this plan's format as the default."""
        settings = self._settings(target.layout.profile)
        return replace(settings, profile="lax") if target.standing else settings

    def verifier(self, target: Target) -> Verifier:
        if target not in self._verifiers:
            settings, around = self.settings_of(target), self._neighbours.get(target.layout.name)
            self._verifiers[target] = Verifier(
                target.read(), settings, self.plugins, self._links_of, around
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
