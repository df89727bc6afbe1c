"""Pinning what does the checking: each test, and other files whole or in part."""

from __future__ import annotations

import configparser
import hashlib
import json
import os
import posixpath
import sys
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import TypedDict

from veriplan import Change, Target
from veriplan_audit._change import at_code
from veriplan_audit._contract import Contract, plain_path
from veriplan_audit._log import digest, is_record_file
from veriplan_audit._shell.follow import Reach, follow
from veriplan_audit._tests.files import Files, folders_around, is_test_file, matches
from veriplan_audit._tests.source import TestFile
from veriplan_audit._workspace import file_hash

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib  # type: ignore[import-not-found, unused-ignore]

CONFTEST = "conftest.py"
NO_SECTION = digest(None)
PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
SHARED_FILES = ("pyproject.toml", "tox.ini", "setup.cfg")
CHANGE = "<change>"
"""Stands for the change's folder, which archiving moves."""
WHOLE = "file"
"""Among a file's parts, its own hash. While that stays, the file need not be parsed."""
OFF = "-"
"""Stands before the hash of a test that is marked to be skipped."""
_FIRST_VALUES = ("veriplan.yaml", "veriplan.yml")
_LARGEST_TEXT = 1 << 24

Parts = dict[str, str]
"""The hash of each `test NAME`, `definition NAME`, `script NAME` and so on of one file."""


class _SinceVersion2(TypedDict, total=False):
    parts: dict[str, Parts]
    """For each file that may grow, the parts that must stay."""


class Pins(_SinceVersion2):
    files: dict[str, str]
    """The hash of each file that must stay whole."""
    sections: dict[str, str]
    """For a file that many tools share, the hash of the test runner's part, even if it has none."""
    absent: list[str]
    """Files that would change the checks by appearing."""
    closed: list[str]
    """Folders in which a new conftest.py could."""


def take_pins(target: Target, change: Change, contract: Contract, earlier: Pins | None) -> Pins:
    """Hash what the duties reach and, whether or not they still do, what was pinned `earlier`."""
    target, duties = at_code(target), contract.duties.values()
    files = Files(target.root)
    commands = {check.command for duty in duties for check in duty.checks}
    reach = Reach.of(follow(command, files) for command in sorted(commands))
    patterns = {pattern for duty in duties for pattern in duty.protect}
    left_out = [plain_path(pattern[1:]) for pattern in patterns if pattern.startswith("!")]
    awaited = [plain_path(pattern) for pattern in patterns if not pattern.startswith("!")]
    protected = {name for pattern in awaited for name in files.matching(pattern)}
    never = {*reach.reports, *(each.path for each in change.task_files)}

    def wanted(names: Iterable[str]) -> set[str]:
        return {
            name_of(target, target.root / name)
            for name in names
            if not (name in never or is_record_file(name) or name.endswith((".pyc", ".DS_Store")))
            if not any(matches(pattern, name) for pattern in left_out)
        }

    earlier = earlier or Pins(files={}, sections={}, absent=[], closed=[])
    folders = (it.rpartition("/")[0] if it.endswith(".py") else it for it in reach.collected)
    around = {each for folder in folders for each in folders_around(folder)}
    closed = {name_of(target, target.root / it) for it in reach.collected if it[-3:] != ".py"}
    closed.update(earlier["closed"])
    watched = {posixpath.join(it, name) for it in around for name in (CONFTEST, *PYTEST_FILES)}
    absent = wanted((watched | reach.shadows).difference(awaited)).union(earlier["absent"])

    below = (it for folder in closed for it in files.below(_in_project(target, folder)))
    code = {it for it in (*watched, *below) if posixpath.basename(it) == CONFTEST and it in files}
    code |= tests_of(reach, files) | set(filter(is_test_file, (*reach.scripts, *protected)))
    helpers = files.helpers(code | reach.scripts)
    whole = wanted(it for it in (reach.scripts | protected) - code if it in files)
    code |= files.data(code | helpers)
    whole |= {*earlier["files"], *(name_of(target, target.folder / it) for it in _FIRST_VALUES)}
    kept = earlier.get("parts", {})
    parts = {name: reach.parts[name] for name in wanted(reach.parts) - whole}
    sources = wanted(code | helpers).union(it for it in kept if WHOLE in kept[it]) - parts.keys()
    for name in sources - (whole - kept.keys()):
        own = _in_project(target, name)
        if found := _parts_of(files, own, kept.get(name, {}), imported=own in helpers):
            parts[name] = found
        else:
            whole.add(name)
    whole |= {it for it in absent if posixpath.basename(it) != CONFTEST} - parts.keys()
    hashes = {name: it for name in sorted(whole) if (it := content_hash(path_of(target, name)))}
    shared = wanted(posixpath.join(folder, name) for folder in around for name in SHARED_FILES)
    sections = sorted(shared.union(earlier["sections"]))
    return Pins(
        files=hashes,
        parts=dict(sorted(parts.items())),
        sections={name: _section_hash(path_of(target, name)) for name in sections},
        absent=sorted(absent - hashes.keys() - parts.keys()),
        closed=sorted(closed),
    )


def tests_of(reach: Reach, files: Files) -> set[str]:
    """List the tests that a command may run, with the helpers and data in their folders."""
    found = {name for name in reach.tests if name in files}
    for name in {it for folder in reach.searched for it in files.below(folder)}:
        inline = name.endswith(".rs") and "cargo" in reach.words and "#[test]" in files.text(name)
        if inline or is_test_file(name) or files.in_test_folder(name.rpartition("/")[0]):
            found.add(name)
    return found


def _parts_of(files: Files, name: str, sealed: Parts, *, imported: bool) -> Parts | None:
    """Give None for a file that is gone, or can be pinned only as a whole."""
    found = content_hash(files.root / name)
    if not found or not (files.suite.language(name) or name.endswith(".snap")):
        return None
    shared = imported or "set-up" in sealed
    if sealed.get(WHOLE) == found[:16] and ("set-up" in sealed or not shared):
        return dict(sealed)
    parts = source_parts(files.source(name), shared=shared)
    return None if parts is None else {WHOLE: found[:16], **parts}


def source_parts(source: TestFile, *, shared: bool) -> Parts | None:
    """Hash each test that is written and, if other files may use them, the definitions."""
    if not source.readable:
        return None
    parts = {"focus": ""} if source.focused else {}
    for test in (each for each in source.tests if not each.stub):
        key = f"test {'::'.join(test.found.names)}"
        while key in parts:
            key += " (again)"
        parts[key] = OFF * test.off + test.digest
    if shared or not source.tests:
        parts["set-up"] = source.set_up
        parts |= {f"definition {name}": found for name, found in source.definitions.items()}
    return parts


def _section_hash(path: Path) -> str:
    """Hash only the test runner's settings, so that the work may still add a dependency."""
    if not os.path.isfile(path):
        return NO_SECTION
    try:
        found = section_hash(path.name, path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        found = None
    return found or content_hash(path) or "unreadable"


def section_hash(name: str, text: str) -> str | None:
    try:
        return digest(json.loads(json.dumps(_section(name, text), default=str)))
    except (ValueError, AttributeError, RecursionError, configparser.Error):
        return None


def _section(name: str, text: str) -> object:
    if name.endswith(".toml"):
        return tomllib.loads(text).get("tool", {}).get("pytest")
    if name.endswith(".json"):  # Version 1 of the seal pinned all of a package's scripts.
        return json.loads(text).get("scripts")
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections() if "pytest" in name} or None


def name_of(target: Target, path: Path) -> str:
    if target.folder != target.root and path.is_relative_to(target.folder):
        return PurePosixPath(CHANGE, path.relative_to(target.folder).as_posix()).as_posix()
    return target.shown(path)


def path_of(target: Target, name: str) -> Path:
    first, _, rest = name.partition("/")
    return target.folder / rest if first == CHANGE else target.root / name


def _in_project(target: Target, name: str) -> str:
    if name.startswith(CHANGE):
        return Path(os.path.relpath(path_of(target, name), target.root)).as_posix()
    return "" if name == "." else name


def content_hash(path: Path) -> str | None:
    """Hash a file so that a CRLF checkout matches. To a shell, though, a CR changes a script."""
    try:
        if os.path.isfile(path) and path.stat().st_size <= _LARGEST_TEXT:
            return bytes_hash(path.name, path.read_bytes())
    except OSError:
        return None
    return file_hash(path)


def bytes_hash(name: str, data: bytes) -> str:
    if not (b"\0" in data or data.startswith(b"#!") or name.endswith((".sh", ".bash"))):
        data = data.replace(b"\r\n", b"\n")
    return hashlib.sha256(data).hexdigest()
