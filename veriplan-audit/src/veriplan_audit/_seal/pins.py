"""Pinning the files that do the checking. Commands are read to find them, and never run."""

from __future__ import annotations

import configparser
import hashlib
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from pathlib import Path, PurePosixPath
from typing import TypedDict

from veriplan import Change, Target
from veriplan_audit._change import at_code, named_from
from veriplan_audit._contract import Contract, plain_path
from veriplan_audit._log import HEAD_FILE, LOG_FILE, SEAL_FILE, digest
from veriplan_audit._shell import Call, calls
from veriplan_audit._workspace import SCRATCH_FOLDERS, file_hash

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib  # type: ignore[import-not-found, unused-ignore]
CONFTEST = "conftest.py"
NO_SECTION = digest(None)
_PYTEST_FILES = (CONFTEST, "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_SHARED_FILES = ("pyproject.toml", "tox.ini", "setup.cfg")
_FIRST_VALUES = ("veriplan.yaml", "veriplan.yml")
_TEST_FOLDERS = ("tests", "test", "testing", "__tests__", "spec", "e2e")
_PYTEST = {"pytest", "py.test"}
_PACKAGERS = {"npm", "pnpm", "yarn", "bun"}
_BUILDERS = {*_PACKAGERS, "make", "cargo", "go"}
_JS_RUNNERS = {"jest", "vitest", "mocha"}
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_NOT_TESTS = {"--cov", "--ignore", "--deselect", "--rootdir", "--basetemp", "-k", "-m", "-o"}
_REPORTS = {"--junitxml", "--junit-xml", "--log-file", "--html", "--output", "--output-file"}
CHANGE = "<change>"
"""Stands for the change's folder, which archiving moves."""
_BOOKKEEPING = (SEAL_FILE, f".{SEAL_FILE}.new", LOG_FILE, HEAD_FILE, ".DS_Store")
_LARGEST_TEXT = 1 << 24


class Pins(TypedDict):
    files: dict[str, str]
    """The hash of each file that does the checking."""
    sections: dict[str, str]
    """For a file that many tools share, the hash of the test runner's part, even if it has none."""
    absent: list[str]
    """Files that would change the checks by appearing."""
    closed: list[str]
    """Folders in which a new conftest.py would."""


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
    awaited = {_inside(root, root / pattern) for pattern in protected}
    around = {folder for place in named.collected for folder in _folders_around(root, place)}
    watched = named.shadows | {folder / name for folder in around for name in _PYTEST_FILES}
    shared = named.sections | {folder / name for folder in around for name in _SHARED_FILES}

    def wanted(paths: Iterable[Path]) -> set[str]:
        return {
            name_of(target, path)
            for path in paths
            if _can_pin(change, named_from(root, path))
            and not any(_matches(pattern, named_from(root, path)) for pattern in left_out)
        }

    earlier = earlier or Pins(files={}, sections={}, absent=[], closed=[])
    closed = {name_of(target, place) for place in named.collected if place.suffix != ".py"}
    closed.update(earlier["closed"])
    found = [path for pattern in protected for path in expand(root, pattern)]
    for folder in closed:
        found += (path for path in _files_below(path_of(target, folder)) if path.name == CONFTEST)
    absent = wanted(watched - awaited).union(earlier["absent"])
    names = wanted((*named.files, *found, *map(target.folder.joinpath, _FIRST_VALUES))).union(
        absent, earlier["files"]
    )
    files = {name: each for name in sorted(names) if (each := _content_hash(path_of(target, name)))}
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
        return _content_hash(path) or "unreadable"


def _section(suffix: str, text: str) -> object:
    if suffix == ".toml":
        return tomllib.loads(text).get("tool", {}).get("pytest")
    if suffix == ".json":
        return json.loads(text).get("scripts")
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections() if "pytest" in name} or None


@dataclass(slots=True)
class Named:
    """The files that some commands name."""

    root: Path
    files: set[Path] = field(default_factory=set)
    """Not all of them exist."""
    collected: set[Path] = field(default_factory=set)
    """The files and folders where pytest looks for tests."""
    sections: set[Path] = field(default_factory=set)
    shadows: set[Path] = field(default_factory=set)
    """Files that would be run in place of a module or the test runner, or before it."""
    _walked: dict[Path, list[Path]] = field(default_factory=dict)

    def read(self, command: str, start: Path) -> None:
        if os.sep != "/":
            command = command.replace(os.sep, "/")
        folders: dict[Call | None, Path] = {None: start}  # A `cd` ends with its subshell.
        for call in calls(command):
            scope = call.within
            while scope and scope not in folders:
                scope = scope.within
            cwd = folders[scope]
            if call.program == "cd":
                folders[call.within] = Path(os.path.normpath(cwd / call.words[-1]))
                continue
            if call.script:
                self.read(call.script, cwd)
            if _inside(self.root, cwd):
                self._words(call.words, cwd)
                self._runners(call.words, cwd)

    def _words(self, words: list[str], cwd: Path) -> None:
        names_modules = "unittest" in words
        for before, word in pairwise(["", *words]):
            if before in _REPORTS or word.partition("=")[0] in _REPORTS:
                continue
            for path in self._paths(word.partition("=")[2] if word[:1] == "-" else word, cwd):
                if not os.path.isdir(path):
                    self.files.add(path)
                elif set(_TEST_FOLDERS).intersection(path.relative_to(self.root).parts):
                    self.files.update(self._below(path))
            if before in ("-m", "-p") or names_modules:
                self._module(word, cwd)

    def _module(self, name: str, cwd: Path) -> None:
        parts = name.split(".")
        if not all(part.isidentifier() for part in parts):
            return
        files = [path for base in (cwd, cwd / "src") for path in _import_path(base, parts)]
        self.files.update(files)
        if any(path.name != "__init__.py" and os.path.isfile(path) for path in files):
            self.shadows.update(files)

    def _runners(self, words: list[str], cwd: Path) -> None:
        programs = [word.rpartition("/")[2] for word in words]
        for flag, module in pairwise(words):
            if flag == "-m" and module in ("pytest", "unittest"):
                self.shadows.update((cwd / f"{module}.py", cwd / module / "__init__.py"))
        if at := next((at for at, name in enumerate(programs, 1) if name in _PYTEST), None):
            self._pytest(words[at:], cwd)
        elif "unittest" in words and ("discover" in words or not _operands(words, "unittest")):
            self._discover(cwd)
        elif "make" in programs:
            self.shadows.update(cwd / name for name in _MAKEFILES)
        elif _PACKAGERS.intersection(programs):
            self.sections.add(cwd / "package.json")
        tests = any(word.partition(":")[0] == "test" for word in words)
        if (tests and _BUILDERS.intersection(programs)) or _JS_RUNNERS.intersection(programs):
            self._discover(cwd)

    def _pytest(self, arguments: list[str], cwd: Path) -> None:
        places = [
            path
            for before, word in pairwise(["", *arguments])
            if not word.startswith("-") and before not in (*_NOT_TESTS, *_REPORTS, "-c", "-p")
            for path in self._paths(word, cwd)
            if os.path.exists(path) or "/" in word or path.suffix == ".py"
        ]
        for place in places or [cwd]:
            self.collected.add(place)
            if os.path.isdir(place):
                self._discover(place)

    def _discover(self, folder: Path) -> None:
        """Find the tests in a folder that may hold the product too."""
        for path in self._below(folder):
            folders = path.relative_to(self.root).parts[:-1]
            test = path.match("test*.py") or path.stem.endswith(("_test", ".test", ".spec"))
            if test or set(_TEST_FOLDERS).intersection(folders):
                self.files.add(path)

    def _below(self, folder: Path) -> list[Path]:
        """Many commands name the same folder, so each is walked once."""
        if folder not in self._walked:
            self._walked[folder] = list(_files_below(folder))
        return self._walked[folder]

    def _paths(self, word: str, cwd: Path) -> Iterator[Path]:
        word = word.partition("::")[0]
        if word and "\0" not in word and (path := _inside(self.root, cwd / word)):
            if _is_pattern(word) and not os.path.lexists(path):
                yield from expand(self.root, path.relative_to(self.root).as_posix())
            else:
                yield path


def _import_path(folder: Path, parts: list[str]) -> Iterator[Path]:
    """Yield the files that `python -m` looks for, and would run if they were there."""
    for part in parts:
        yield folder / part / "__init__.py"
        yield folder / f"{part}.py"
        folder /= part
        if not os.path.isdir(folder):
            return
    yield folder / "__main__.py"


def _operands(words: list[str], program: str) -> list[str]:
    return [word for word in words[words.index(program) + 1 :] if not word.startswith("-")]


def _inside(root: Path, path: Path) -> Path | None:
    """Tidy a path; None if it leaves the project."""
    path = Path(os.path.normpath(path))
    return path if path.is_relative_to(root) else None


def name_of(target: Target, path: Path) -> str:
    if target.folder != target.root and path.is_relative_to(target.folder):
        return PurePosixPath(CHANGE, path.relative_to(target.folder).as_posix()).as_posix()
    return target.shown(path)


def path_of(target: Target, name: str) -> Path:
    first, _, rest = name.partition("/")
    return target.folder / rest if first == CHANGE else target.root / name


def _is_pattern(text: str) -> bool:
    return any(mark in text for mark in "*?[")


def _matches(pattern: str, name: str) -> bool:
    """Whether a glob names this path or a folder above it. Only `**` crosses a `/`."""
    from wcmatch import glob  # noqa: PLC0415

    pieces = list(PurePosixPath(pattern.lstrip("/")).parts)
    while pieces[-1:] == ["**"]:  # What is below a match is taken anyway.
        pieces.pop()
    # A name such as `[id].tsx` stands for itself as well.
    either = (
        it if it == "**" else f"@({glob.escape(it, unix=True)}|{_simple_glob(it)})" for it in pieces
    )
    wanted = "/".join(either) or "**"
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.EXTGLOB | glob.FORCEUNIX
    return glob.globmatch(name, [wanted, f"{wanted}/**"], flags=flags)


def _simple_glob(piece: str) -> str:
    """Keep `*`, `?` and `[]` as the only wildcards."""
    return re.sub(r"[\\()|^]", r"\\\g<0>", piece)


def expand(root: Path, pattern: str) -> Iterator[Path]:
    """Find the files that a glob names, and all in the folders that it names."""
    pieces = PurePosixPath(pattern).parts
    fixed = takewhile(lambda piece: not _is_pattern(piece), pieces)
    if top := _inside(root, root.joinpath(*fixed)):
        for path in _files_below(top):
            if _matches(pattern, path.relative_to(root).as_posix()):
                yield path


def _files_below(top: Path) -> Iterator[Path]:
    """Walk a folder, less caches and virtual environments. A linked folder is entered once."""
    if os.path.isfile(top):
        yield top
        return
    seen = set()
    for folder, below, names in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen or ("pyvenv.cfg" in names and {"bin", "Scripts"} & set(below)):
            below.clear()
            continue
        seen.add(real)
        below[:] = sorted(name for name in below if name not in SCRATCH_FOLDERS)
        yield from (Path(folder, name) for name in names)


def _can_pin(change: Change, name: str) -> bool:
    """Leave out what changes as a matter of course: caches, bytecode, ticks and the evidence."""
    path = PurePosixPath(name)
    return not (
        path.suffix in (".pyc", ".pyo")
        or path.name in _BOOKKEEPING
        or any(name == each.path for each in change.task_files)
        or SCRATCH_FOLDERS.intersection(path.parts)
    )


def _content_hash(path: Path) -> str | None:
    """Hash a file so that a CRLF checkout matches. To a shell, though, a CR changes a script."""
    try:
        if os.path.isfile(path) and path.stat().st_size <= _LARGEST_TEXT:
            data = path.read_bytes()
            if not (b"\0" in data or data.startswith(b"#!") or path.suffix in (".sh", ".bash")):
                data = data.replace(b"\r\n", b"\n")
            return hashlib.sha256(data).hexdigest()
    except OSError:
        return None
    return file_hash(path)
