"""Settings files and variables: finding them, and reading each key as meant or refusing it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from posixpath import join
from typing import TYPE_CHECKING, Any

from veriplan._data.finding import SEVERITIES, Finding, Rule
from veriplan._data.settings import PROFILES, STAGES, Section, Settings, SettingsFile
from veriplan._data.source import InputError, Location
from veriplan._files.text import read_document
from veriplan.wording import did_you_mean, nearest, within_edits
from veriplan.yaml_reader import YamlFile, load_yaml

if TYPE_CHECKING:
    from veriplan.layout import Layout


NAMES = ("veriplan.yaml", "veriplan.yml")
_SUFFIX = re.compile(r"(?:config\.)?(?:y[aml]{1,4}(?:\.txt|\.ya?ml)?|toml|ini|cfg|conf)")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "a word",
    list: "a list of words",
    dict: "a set of keys and values",
}
_WRAPPERS = ("veriplan", "settings", "config", "options", "tool", "default", "defaults")
_SYNONYMS = {"variables": "state", "vars": "state", "initial": "state", "rules": "severity"}


def looks_like_settings(name: str) -> bool:
    stem, _, suffix = name.lower().removeprefix(".").partition(".")
    return within_edits(stem, "veriplan", 1) and bool(_SUFFIX.fullmatch(suffix))


def settings_name(names: Collection[str], folder: str) -> str | None:
    """Pick the settings file from a folder's names. Refuse any other that was meant as one."""
    chosen = next((name for name in NAMES if name in names), None)
    for name in sorted(names):
        if name != chosen and looks_like_settings(name):
            raise stray_settings(join(folder, name), join(folder, chosen or NAMES[0]))
    return chosen


def stray_settings(path: str, home: str) -> InputError:
    fix = f"Move its settings to {home}, or give it a name unlike that."
    return InputError("veriplan does not read settings from this file", fix, Location(path))


def as_typed(value: object, kind: type) -> object:
    """Read text as the kind of value that is wanted, if it spells one. Leave anything else."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if kind is bool:
        return _BOOLEANS.get(text.lower(), value)
    if kind is list:
        return [word.strip() for word in re.split("[,，、]", text) if word.strip()]
    if kind in (int, float) and re.fullmatch(r"[-+]?\d{1,18}|\d{1,3}([_,]\d{3}){1,5}", text):
        return int(text.replace(",", ""))
    return float(text) if kind is float and re.fullmatch(r"\d*\.\d+", text) else value


def _folded(key: object) -> str:
    """Make `max_states`, `max-states` and `maxStates` equal."""
    return re.sub(r"[-_ ]", "", str(key).casefold())


def _matched(
    values: Mapping[Any, object], known: Iterable[str], file: YamlFile, *path: str
) -> Iterator[tuple[str | None, str, object]]:
    """Yield the known key that each written one spells, if any; the written one; and its value."""
    spellings, seen = {_folded(key): key for key in known}, set()
    for written, value in values.items():
        if (key := spellings.get(_folded(written))) and key in seen:
            raise InputError(f"`{key}` is set twice", "Keep one.", file.locate(*path, written))
        seen.add(key)
        yield key, str(written), value


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """The keys that something reads."""

    sections: Mapping[str, Section]
    plugins: Mapping[str, bool]
    """Each installed plugin's name, and whether it declares all that it reads."""
    rules: Callable[[], Mapping[str, Rule]] = dict
    """Gives each code's rule. It is called only for a file that sets severities."""
    home: str = NAMES[0]
    """The project's settings file, for advice."""

    def _file(self, place: SettingsFile) -> str:
        return self.home if place == "project" else "the veriplan.yaml in a change's folder"

    def read(self, file: YamlFile, place: SettingsFile) -> tuple[dict[str, Any], list[Finding]]:
        """Give a file's values under their declared names, and warn of absent plugins' sections.

        Raise `InputError` for any other key that nothing reads where it stands.
        """
        values: dict[str, Any] = {}
        warnings: list[Finding] = []
        for name, written, value in _matched(file.values, self.sections, file):
            section = self.sections.get(name or "")
            if section and section.file == place:
                values[section.name] = self._value(value, section.holds, file, written)
                if section.validate:
                    section.validate(file)
            elif section:
                fix = f"Move it to {self._file(section.file)}."
                raise InputError(f"`{written}` is not read in this file", fix, file.locate(written))
            else:
                is_section = isinstance(value, dict | None) or (
                    place == "change" and isinstance(value, list)
                )
                warnings += self._undeclared(written, file, place, is_section=is_section)
                values[written] = value
        return values, warnings

    def _undeclared(
        self, key: str, file: YamlFile, place: SettingsFile, *, is_section: bool
    ) -> Iterator[Finding]:
        plugins = {
            _folded(name).removeprefix("veriplan"): (name, declares)
            for name, declares in self.plugins.items()
        }
        plugin, declares = plugins.get(_folded(key).removeprefix("veriplan"), ("", False))
        if plugin and not declares and is_section:
            return
        own = [name for name, each in self.sections.items() if each.file == place]
        names = [*self.sections, *(name for name, declares in plugins.values() if not declares)]
        words = (_SYNONYMS.get(word, word) for word in re.split(r"[-_ .]", key.lower()))
        meant = nearest(key, names, cutoff=0.75 if is_section else 0.6) or next(
            (word for word in words if word in self.sections), None
        )
        if key.lower() in _WRAPPERS and not (meant and place == "change"):
            fix = "Remove this line, and unindent the settings under it."
        elif meant and not declares:
            home = self.sections[meant].file if meant in self.sections else place
            fix = f"Did you mean `{meant}`?" + f" It belongs in {self._file(home)}." * (
                home != place
            )
        elif declares or not is_section:
            fix = f"The settings of this file are {', '.join(own)}."
        else:
            message = f"no installed plugin reads the section `{key}`"
            fix = "Install the plugin that it is for, or remove it."
            yield Finding("unknown-section", "warning", message, file.locate(key), fix)
            return
        raise InputError(f"`{key}` is not a setting", fix, file.locate(key))

    def _value(self, value: object, holds: Any, file: YamlFile, *path: str) -> object:
        kind = dict if isinstance(holds, Mapping) else holds
        if value is None and kind in (list, dict):
            return kind()  # Every line under it is commented out.
        value = as_typed(value, kind)
        fits = type(value) is kind or (kind is float and type(value) is int)
        if isinstance(value, list):
            fits &= all(isinstance(each, str) for each in value)
        if kind in _KINDS and not fits:
            message = f"{path[-1]} cannot be {shown(value)}"
            raise InputError(message, f"Set it to {_KINDS[kind]}.", file.locate(*path))
        if not (isinstance(holds, Mapping) and isinstance(value, dict)):
            return value
        values = {}
        for key, written, inner in _matched(value, holds, file, *path):
            if key is None:
                fix = did_you_mean(written, holds) or f"Its settings are {', '.join(holds)}."
                if outer := self.sections.get(written.replace("-", "_")):
                    fix = f"Move it to the top level of {self._file(outer.file)}."
                message = f"`{written}` is not a setting of {'.'.join(path)}"
                raise InputError(message, fix, file.locate(*path, written))
            values[key] = self._value(inner, holds[key], file, *path, written)
        return values


def shown(value: object) -> str:
    return f"a {type(value).__name__}" if isinstance(value, list | dict) else repr(value)


def written_as(file: YamlFile, name: str) -> str:
    """Find how a file spells a key of its top level."""
    return next((key for key in file.values if _folded(key) == _folded(name)), name)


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
