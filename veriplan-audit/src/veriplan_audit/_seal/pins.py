"""Pinning the files that do the checking."""

from __future__ import annotations

import configparser
import json
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from veriplan import Change, Target
from veriplan_audit._code import at_code, named_from
from veriplan_audit._contract import Contract, plain_path
from veriplan_audit._key import digest
from veriplan_audit._seal.named import Named
from veriplan_audit._seal.paths import (
    can_pin,
    content_hash,
    expand,
    files_below,
    inside,
    matches,
    name_of,
    path_of,
)
from veriplan_audit._seal.terms import Pins

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib  # type: ignore[import-not-found, unused-ignore]

CONFTEST = "conftest.py"
NO_SECTION = digest(None)

_PYTEST_FILES = (CONFTEST, "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_SHARED_FILES = ("pyproject.toml", "tox.ini", "setup.cfg")
_FIRST_VALUES = ("veriplan.yaml", "veriplan.yml")


def take_pins(target: Target, change: Change, contract: Contract, earlier: Pins | None) -> Pins:
    """Hash what the duties name and, whether or not they still do, what was pinned `earlier`."""
    target = at_code(target)
    root, duties = target.root, contract.duties.values()
    named = Named(root)
    for command in {check.command for duty in duties for check in duty.checks}:
        named.read(command, root)
    patterns = {pattern for duty in duties for pattern in duty.protect}
    left_out = [plain_path(pattern[1:]) for pattern in patterns if pattern.startswith("!")]
    protected = [plain_path(pattern) for pattern in patterns if not pattern.startswith("!")]
    awaited = {inside(root, root / pattern) for pattern in protected}
    around = {folder for place in named.collected for folder in _folders_around(root, place)}
    watched = named.shadows | {folder / name for folder in around for name in _PYTEST_FILES}
    shared = named.sections | {folder / name for folder in around for name in _SHARED_FILES}

    def wanted(paths: Iterable[Path]) -> set[str]:
        return {
            name_of(target, path)
            for path in paths
            if can_pin(change, named_from(root, path))
            and not any(matches(pattern, named_from(root, path)) for pattern in left_out)
        }

    earlier = earlier or Pins(files={}, sections={}, absent=[], closed=[])
    closed = {name_of(target, place) for place in named.collected if place.suffix != ".py"}
    closed.update(earlier["closed"])
    found = [path for pattern in protected for path in expand(root, pattern)]
    for folder in closed:
        found += (path for path in files_below(path_of(target, folder)) if path.name == CONFTEST)
    absent = wanted(watched - awaited).union(earlier["absent"])
    names = wanted((*named.files, *found, *map(target.folder.joinpath, _FIRST_VALUES))).union(
        absent, earlier["files"]
    )
    files = {name: each for name in sorted(names) if (each := content_hash(path_of(target, name)))}
    sections = sorted(wanted(shared).union(earlier["sections"]))
    return Pins(
        files=files,
        sections={name: _section_hash(path_of(target, name)) for name in sections},
        absent=sorted(absent - files.keys()),
        closed=sorted(closed),
    )


def _folders_around(root: Path, place: Path) -> Iterator[Path]:
    folders = place.parents if place.suffix == ".py" else (place, *place.parents)
    return (folder for folder in folders if folder.is_relative_to(root))


def _section_hash(path: Path) -> str:
    """Hash only the test runner's settings, so that the work may still add a dependency."""
    if not os.path.isfile(path):
        return NO_SECTION
    try:
        section = _section(path.suffix, path.read_text(encoding="utf-8-sig"))
        return digest(json.loads(json.dumps(section, default=str)))
    except (OSError, ValueError, AttributeError, RecursionError, configparser.Error):
        return content_hash(path) or "unreadable"


def _section(suffix: str, text: str) -> object:
    if suffix == ".toml":
        return tomllib.loads(text).get("tool", {}).get("pytest")
    if suffix == ".json":
        return json.loads(text).get("scripts")
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections() if "pytest" in name} or None
