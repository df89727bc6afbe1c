"""Settings files: finding them, and reading each key as it was meant or refusing it."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from posixpath import join
from typing import Any

from veriplan._data.finding import Finding
from veriplan._data.likeness import did_you_mean, nearest, within_edits
from veriplan._data.rule import Rule
from veriplan._data.settings import Section, SettingsFile
from veriplan._data.source import InputError, Location
from veriplan._files.yaml import YamlFile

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
