"""The files that a command names. It is only read, never run."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from veriplan_audit._seal.paths import expand, files_below, inside, is_pattern
from veriplan_audit._shell import Call, calls

_TEST_FOLDERS = ("tests", "test", "testing", "__tests__", "spec", "e2e")
_PYTEST = {"pytest", "py.test"}
_PACKAGERS = {"npm", "pnpm", "yarn", "bun"}
_BUILDERS = {*_PACKAGERS, "make", "cargo", "go"}
_JS_RUNNERS = {"jest", "vitest", "mocha"}
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_NOT_TESTS = {"--cov", "--ignore", "--deselect", "--rootdir", "--basetemp", "-k", "-m", "-o"}
_REPORTS = {"--junitxml", "--junit-xml", "--log-file", "--html", "--output", "--output-file"}


@dataclass(slots=True)
class Named:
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
            if inside(self.root, cwd):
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
            self._walked[folder] = list(files_below(folder))
        return self._walked[folder]

    def _paths(self, word: str, cwd: Path) -> Iterator[Path]:
        word = word.partition("::")[0]
        if word and "\0" not in word and (path := inside(self.root, cwd / word)):
            if is_pattern(word) and not os.path.lexists(path):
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
