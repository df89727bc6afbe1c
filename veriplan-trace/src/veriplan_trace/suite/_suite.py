"""The tests of one project, read file by file as they are asked for."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from veriplan import Cache, Finding, InputError, Plugins, decoded, not_inputs, read_bytes
from veriplan_trace.suite._data import Excerpt, FoundTest, Language
from veriplan_trace.suite._files import project_files
from veriplan_trace.suite._go import GO
from veriplan_trace.suite._java import JAVA
from veriplan_trace.suite._javascript import JAVASCRIPT
from veriplan_trace.suite._python import PYTHON
from veriplan_trace.suite._rust import RUST

_MANIFESTS = {
    "go": ("go.mod", r'(?m)^module\s+"?([^\s"]+)'),
    "rust": ("Cargo.toml", r"""(?ms)^\[package\].*?^name\s*=\s*["']([^"']+)"""),
}


class Suite:
    """The tests below `root`. `plugins` may add languages, and `cache` keeps parsed files."""

    def __init__(
        self, root: Path, plugins: Plugins | None = None, cache: Cache | None = None
    ) -> None:
        self.root = root
        self._plugins = plugins
        self._cache = cache or Cache()
        self._tests: dict[str, list[FoundTest]] = {}
        self._packages: dict[tuple[str, str], str] = {}

    @cached_property
    def languages(self) -> dict[str, Language]:
        """Each language by its suffixes. A plugin's takes the place of a built-in one."""
        faults: list[Finding] = []
        found = [PYTHON, JAVASCRIPT, GO, RUST, JAVA]
        if self._plugins:
            found += (it for _, it in self._plugins.gather("veriplan_languages", Language, faults))
        if faults:
            raise InputError(faults[0].message, faults[0].fix or "", faults[0].location)
        return {suffix: language for language in found for suffix in language.suffixes}

    def language(self, file: str) -> Language | None:
        return self.languages.get(file[file.rfind(".") :])

    @cached_property
    def listed(self) -> list[str]:
        """Every file that git does not ignore."""
        return project_files(self.root)

    @cached_property
    def files(self) -> list[str]:
        """The files that may hold tests, by their names. Those that git ignores are left out."""
        return [
            file
            for file in self.listed
            if (language := self.language(file)) and re.search(language.test_files, file)
        ]

    def tests(self, files: Iterable[str] | None = None) -> list[FoundTest]:
        """List the tests of some files, or of all, in the order in which they are written."""
        return [it for file in (self.files if files is None else files) for it in self._in(file)]

    def at(self, file: str, line: int) -> list[FoundTest]:
        """List the tests around a line, outermost first."""
        return [it for it in self._in(file) if it.span[0] <= line <= it.span[1]]

    def text(self, file: str) -> str:
        """Read a source file. One that is missing or cannot be read is empty."""
        with suppress(InputError, ValueError), not_inputs():
            data = read_bytes(self.root / file, file)
            try:
                text = decoded(data)[1]
            except UnicodeDecodeError:
                text = data.decode("latin-1")
            return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        return ""

    def parse(self, file: str, text: str) -> list[FoundTest]:
        """List the tests that a file would have with this text, such as that of an old commit."""
        language = self.language(file)
        if not (language and text):
            return []
        key = ("tests", language.name, language.version, file, text)
        if self._cache and (kept := self._cache.get(*key)) is not None:
            tests = list(map(_restored, kept))
        else:
            tests = list(language.find(file, text))
            self._cache.put(tests, *key)
        if tests and language.name in _MANIFESTS:
            package = self._package(language.name, file.rpartition("/")[0])
            return [test._replace(package=package) for test in tests]
        return tests

    def _in(self, file: str) -> list[FoundTest]:
        if file not in self._tests:
            self._tests[file] = self.parse(file, self.text(file))
        return self._tests[file]

    def _package(self, language: str, folder: str) -> str:
        """Find the import path of a folder of Go, or the crate of a folder of Rust."""
        if (language, folder) not in self._packages:
            manifest, pattern = _MANIFESTS[language]
            above, _, name = folder.rpartition("/")
            if found := re.search(pattern, self.text(f"{folder or '.'}/{manifest}")):
                package = found[1]
            else:
                package = self._package(language, above) if folder else ""
                package += f"/{name}" if package and language == "go" else ""
            self._packages[language, folder] = package
        return self._packages[language, folder]


def _restored(fields: list[Any]) -> FoundTest:
    test = FoundTest._make(tuple(each) if isinstance(each, list) else each for each in fields)
    return test._replace(
        comments=tuple(map(Excerpt._make, test.comments)),
        decorators=tuple(map(Excerpt._make, test.decorators)),
    )
