"""Settings from the project's veriplan.yaml and the environment."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from veriplan._data.finding import SEVERITIES
from veriplan._data.rule import Rule
from veriplan._data.settings import PROFILES, STAGES, Section, Settings
from veriplan._data.source import InputError, Location
from veriplan._files.sections import (
    Vocabulary,
    as_typed,
    shown,
    written_as,
)
from veriplan._files.text import read_document
from veriplan._files.yaml import load_yaml

if TYPE_CHECKING:
    from veriplan.layout import Layout

_LEVELS = "blocker, warning, info or off"

_Rule = tuple[type, Callable[[Any], bool], str]
_KEYS: dict[str, _Rule] = {
    "profile": (str, lambda value: value in PROFILES, "strict, moderate or lax"),
    "checker": (str, lambda value: isinstance(value, str), "the name of a checker"),
    "max_states": (int, lambda value: type(value) is int and value > 0, "a whole number above 0"),
    "timeout": (
        float,
        lambda value: type(value) in (int, float) and 0 < value < 10**6,
        "a number of seconds above 0",
    ),
    "require_tests": (bool, lambda value: isinstance(value, bool), "true or false"),
    "disable": (
        list,
        lambda value: isinstance(value, list) and all(isinstance(each, str) for each in value),
        "a list of plugins' names, such as [spin]",
    ),
    "severity": (
        dict,
        lambda value: isinstance(value, dict),
        f"codes of findings, each with {_LEVELS}",
    ),
}
_ARGUMENTS: dict[str, _Rule] = {
    **_KEYS,
    "cache": _KEYS["require_tests"],
    "compare": _KEYS["require_tests"],
    "stage": (str, lambda value: value in STAGES, "convertibility, grounding or model-check"),
}
CORE_SECTIONS = (*map(Section, _KEYS), Section("layouts", list), Section("state", file="change"))


def load_settings(
    root: Path,
    layout: Layout | None,
    choices: Mapping[str, object],
    vocabulary: Vocabulary,
    profile: str = "strict",
) -> Settings:
    """Merge the file, the variables and the caller's choices, each beating the one before.

    `layout` says where the file is. `profile` stands if none of them chooses one.
    """
    chosen = {key: value for key, value in choices.items() if value is not None}
    for key, value in chosen.items():
        if key not in _ARGUMENTS:
            raise TypeError(f"{key!r} is not a setting; there are {', '.join(_ARGUMENTS)}")
        chosen[key] = _adopt(key, value, key)
    stored = _from_file(root, layout, vocabulary) if layout else {}
    merged: dict[str, Any] = {"profile": profile, **stored, **_from_environment(), **chosen}
    settings = replace(Settings(), **merged)
    if settings.severity:
        _refuse_too_low(settings, vocabulary.rules())
    return settings


def _from_file(root: Path, layout: Layout, vocabulary: Vocabulary) -> dict[str, object]:
    if not (path := layout.settings_file(root)):
        return {"file": layout.settings}
    file = load_yaml(read_document(root / path, path), yes_no=True)
    values, warnings = replace(vocabulary, home=path).read(file, "project")
    sections: dict[str, object] = {
        key: {} if values[key] is None else values[key] for key in values.keys() - _KEYS
    }
    found: dict[str, object] = {"file": path, "sections": sections, "findings": tuple(warnings)}
    for key in filter(_KEYS.__contains__, values):
        # Under these two, every line may be commented out.
        if values[key] is not None or key not in ("disable", "severity"):
            written = written_as(file, key)
            found[key] = _adopt(key, values[key], written, partial(file.locate, written))
    top = written_as(file, "severity")
    found["places"] = {path[-1]: file.locate(*path) for path in file.lines if path[:-1] == (top,)}
    return found


def listed_layouts(root: Path, path: str | None, known: list[str]) -> list[str]:
    """Read `layouts` alone, which is needed to find the plans before anything is checked."""
    if not path:
        return []
    file = load_yaml(read_document(root / path, path))
    key, by_fold = written_as(file, "layouts"), {each.casefold(): each for each in known}
    value = as_typed(file.values.get(key) or [], list)
    names = value if isinstance(value, list) else [value]
    for name in names:
        if str(name).casefold() not in by_fold:
            fix = f"Install its plugin, or choose from {', '.join(known)}."
            raise InputError(f"there is no layout {shown(name)}", fix, file.locate(key))
    return [by_fold[str(name).casefold()] for name in names]


def _adopt(
    key: str, typed: object, name: str, locate: Callable[..., Location | None] = lambda *_: None
) -> object:
    """Read one value as it was typed, or refuse it."""
    kind, test, allowed = _ARGUMENTS[key]
    value: Any = as_typed(typed, kind)
    if key == "profile" and isinstance(value, str):
        value = value.strip().lower()
    if not test(value):
        raise InputError(f"{name} cannot be {shown(typed)}", f"Set it to {allowed}.", locate())
    if key != "severity":
        return tuple(value) if key == "disable" else value
    # A bare `off` was read as false.
    levels = {str(code): "off" if level is False else level for code, level in value.items()}
    for code, written in levels.items():
        level = levels[code] = written.strip().lower() if isinstance(written, str) else written
        if level not in (*SEVERITIES, "off"):
            message = f"`{code}` cannot be {shown(level)}"
            raise InputError(message, f"Set it to {_LEVELS}.", locate(code))
    return levels


def _refuse_too_low(settings: Settings, rules: Mapping[str, Rule]) -> None:
    for code, level in settings.severity.items():
        lowest = rules[code].lowest if code in rules else "off"
        if lowest == "blocker" and level != "blocker":
            problem = "must stay a blocker, for it means that something went unchecked"
        elif lowest == "info" and level == "off":
            problem = "cannot be off, for it says why the check does not pass"
        else:
            continue
        fix = "Remove this line, and fix the finding's cause."
        raise InputError(f"`{code}` {problem}", fix, settings.places.get(code))


def _from_environment() -> dict[str, object]:
    found: dict[str, object] = {}
    if checker := os.environ.get("VERIPLAN_CHECKER", "").strip():
        found["checker"] = checker
    if states := os.environ.get("VERIPLAN_MAX_STATES", "").strip():
        found["max_states"] = _adopt("max_states", states, "VERIPLAN_MAX_STATES")
    return found
