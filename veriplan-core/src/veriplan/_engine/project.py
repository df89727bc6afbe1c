"""A whole project: its changes, its standing specs, and the tests linked to them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from veriplan._data.settings import Settings
from veriplan._engine.evidence import LinkedTests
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
