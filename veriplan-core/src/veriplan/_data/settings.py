"""The choices that shape a check."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from veriplan._data.finding import Finding, Severity
from veriplan._data.source import Location

Profile = Literal["strict", "moderate", "lax"]
Stage = Literal["convertibility", "grounding", "model-check"]
SettingsFile = Literal["project", "change"]

PROFILES: tuple[Profile, ...] = get_args(Profile)
STAGES: tuple[Stage, ...] = get_args(Stage)


@dataclass(frozen=True, slots=True)
class Budget:
    """What deciding one claim may cost."""

    max_states: int = 1_000_000
    seconds: float = 5.0
    """Of CPU time."""
    hand_over: bool = False
    """Another checker stands by, so give up at once on what looks slow."""
    without: tuple[str, ...] = ()
    """The plugins that may not be asked for help."""


@dataclass(frozen=True, slots=True)
class Section:
    """A key at the top level of a settings file, declared by the plugin that reads it."""

    name: str
    holds: type | Mapping[str, Any] = object
    """Its keys, each with `bool`, `int`, `float`, `str`, `list` (of words) or keys of its own.

    `dict` takes any keys, and `object` any value.
    """
    file: SettingsFile = "project"
    """Whose `veriplan.yaml` it belongs in."""
    validate: Callable[[Any], object] | None = None
    """Takes the `YamlFile`, and raises `InputError` for a fault that `holds` cannot express."""


@dataclass(frozen=True, slots=True)
class Settings:
    """Flags, variables and the settings file, merged."""

    profile: Profile = "strict"
    checker: str | None = None
    """None leaves the choice to veriplan."""
    max_states: int = Budget().max_states
    timeout: float = Budget().seconds
    require_tests: bool = False
    stage: Stage = "model-check"
    """The last stage to run."""
    compare: bool = False
    """Ask every installed checker about each claim."""
    cache: bool = True
    """Keep slow checkers' and solvers' answers in `.veriplan/`."""
    disable: tuple[str, ...] = ()
    """The names of plugins to leave out."""
    severity: Mapping[str, Severity | Literal["off"]] = field(default_factory=dict)
    """By the code of a finding."""
    file: str = field(default="veriplan.yaml", compare=False)
    """Where the project's settings are, or would be."""
    sections: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    """The sections of the settings file that belong to plugins, by key."""
    findings: tuple[Finding, ...] = ()
    """Warnings about the files that these came from."""
    places: Mapping[str, Location] = field(default_factory=dict)
    """Where each code under `severity` is written."""

    @property
    def budget(self) -> Budget:
        return Budget(self.max_states, self.timeout, without=self.disable)
