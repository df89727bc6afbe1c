"""The files that git does not ignore, and which of them do the checking."""

from __future__ import annotations

import os
import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path, PurePosixPath

from veriplan_audit._tests.source import TestFile
from veriplan_audit._workspace import SCRATCH_FOLDERS
from veriplan_trace.suite import FoundTest, Suite

_TEST_FILE = re.compile(
    r"(?:^|/)(?:test_[^/]*\.py|tests?\.(?:py|[cm]?[jt]s)|test-[^/]*\.[cm]?[jt]s"
    r"|[^/]*(?:[._](?:test|spec)\.(?!json|ya?ml|md)\w+|_tests\.py|Tests?\.(?:java|kt)))$"
)
_TEST_FOLDERS = frozenset(
    {"tests", "test", "__tests__", "__snapshots__", "__mocks__", "__fixtures__", "testdata"}
)
_DATA = re.compile(r"/(?!package\.json)[^/]+\.(?:jsonl?|txt|[ct]sv|ya?ml|xml|html|out|golden)$")
_PERHAPS_TEST_FOLDERS = frozenset({"testing", "spec", "e2e"})
_HELPER = re.compile(r"(?i)(?:\w+[-_])?(?:helpers?|support|assert\w*|fixtures?|test[-_]?utils?)")
_PYTHON_IMPORT = re.compile(
    r"(?m)^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import[ \t]+(\([^)]*\)|.*)|import[ \t]+(.*)"
    r"|pytest_plugins\b[^=]*=\s*(\[[^\]]*\]|\([^)]*\)|.*))"
)
_SCRIPT_IMPORT = re.compile(r"""\b(?:from|require|import)\s*\(?\s*["'](\.[^"'\n]*)["']""")
_CHECKS_ELSEWHERE = re.compile(r"(?<=[\w)])\(t[,)](?! *=>)|\bself\.\w+\(|should_panic|\)\?;")
"""A test that hands on Go's `t`, calls a method that it may inherit, or fails in Rust's ways."""
_QUOTED_PATH = re.compile(r"""["'`]([^\s"'`]+)(?=["'`])""")
_SCRIPT_SUFFIXES = (".js", ".ts", ".mjs", ".cjs", ".mts", ".jsx", ".tsx")


class Files:
    """Files are named from the root, with `/`. The root itself is the empty name."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.suite = Suite(root)
        self.text = cache(self.suite.text)
        self.source = cache(lambda name: TestFile(self.suite, name, self.text(name)))
        self._data_beside = cache(self._find_data_beside)
        self._holds_tests = cache(lambda folder: any(map(is_test_file, self.below(folder))))

    @cached_property
    def listed(self) -> list[str]:
        names = (it for name in self.suite.listed for it in self._entered(name.rstrip("/")))
        return sorted(name for name in names if SCRATCH_FOLDERS.isdisjoint(name.split("/")))

    def _entered(self, name: str) -> Iterable[str]:
        """Git lists a submodule, or a link to a folder, as one entry."""
        path = os.path.join(self.root, name)
        if os.path.isfile(path):
            return [name]
        within = os.path.isdir(path) and not self.root.resolve().is_relative_to(
            Path(path).resolve()
        )
        return [f"{name}/{each}" for each in Suite(Path(path)).listed] if within else []

    def __contains__(self, name: str) -> bool:
        at = bisect_left(self.listed, name)
        return self.listed[at : at + 1] == [name]

    def content(self, name: str) -> bytes | None:
        return (self.root / name).read_bytes() if name in self else None

    def below(self, folder: str) -> list[str]:
        if not folder:
            return self.listed
        start, end = (bisect_left(self.listed, folder + mark) for mark in "/0")
        return self.listed[start:end]

    def name(self, folder: str, path: str) -> str | None:
        """Name what a path means in a folder. None if it leaves the project."""
        if "\0" in path:
            return None
        found = Path(os.path.normpath(self.root / folder / path))
        inside = found.is_relative_to(self.root)
        return "/".join(found.relative_to(self.root).parts) if inside else None

    def matching(self, pattern: str) -> list[str]:
        """Find the files that a glob names, and all in the folders that it names."""
        fixed = takewhile(lambda piece: not is_pattern(piece), PurePosixPath(pattern).parts)
        if (top := self.name("", "/".join(fixed))) is None:
            return []
        if not is_pattern(pattern):
            return [top] if top in self else self.below(top)
        return [name for name in self.below(top) if matches(pattern, name)]

    def is_test_code(self, name: str) -> bool:
        """Whether it is a test, or a helper or data of tests, as against what they test."""
        folder, _, last = name.rpartition("/")
        if is_test_file(name) or last == "conftest.py" or self.in_test_folder(folder):
            return True
        if _DATA.search(name) and name in self._data_beside(folder.removesuffix("/fixtures")):
            return True
        beside = self.below(folder) if _HELPER.fullmatch(last.partition(".")[0]) else ()
        return any(is_test_file(it) and it.rpartition("/")[0] == folder for it in beside)

    def _find_data_beside(self, folder: str) -> set[str]:
        """Find the data that a folder's tests or their helpers name, and no product code does."""
        homes = (folder, f"{folder}/fixtures")
        near = [it for it in self.below(folder) if it.rpartition("/")[0] in homes]
        found = {it: it.rpartition("/")[2] for it in near if _DATA.search(it)}
        sources = (it for it in near if found and self.suite.language(it))
        texts = [self.text(it) for it in sources if self.is_test_code(it)]
        found = {it: last for it, last in found.items() if any(last in text for text in texts)}
        code = (it for it in self.listed if self.suite.language(it)) if found else ()
        product = [self.text(it) for it in code if not self.is_test_code(it)]
        return {it for it, last in found.items() if not any(last in text for text in product)}

    def in_test_folder(self, folder: str) -> bool:
        """A folder named `spec` may hold the product, so it must hold a test too."""
        parts = folder.split("/")
        return any(
            part in _TEST_FOLDERS
            or (part in _PERHAPS_TEST_FOLDERS and self._holds_tests("/".join(parts[:count])))
            for count, part in enumerate(parts, 1)
        )

    @cached_property
    def has_python_tests(self) -> bool:
        return any(name.endswith(".py") and is_test_file(name) for name in self.listed)

    def has_check(self, name: str) -> bool:
        """Whether a file of tests, or a helper of it, may make a check."""
        sources = map(self.source, (name, *self.helpers([name])))
        return any(each.checks or not each.readable for each in sources)

    def makes_check(self, test: FoundTest) -> bool:
        """Whether a test may make a check, itself or through a helper."""
        own = self.source(test.file).at(test.line)
        if not own or own.checks:
            return not (own and (own.off or own.stub))
        if _CHECKS_ELSEWHERE.search(test.body) or (
            test.file.endswith(".java") and " extends " in self.text(test.file)
        ):
            return True
        helpers = map(self.source, self.helpers([test.file]))
        words = set(re.findall(r"\w+", test.body))
        return any(it.checks and not words.isdisjoint(it.definitions) for it in helpers)

    def helpers(self, names: Iterable[str]) -> set[str]:
        """Find the test code that these files import, directly or not."""
        found: set[str] = set()
        stack = list(names)
        while stack:
            new = {it for it in self.imports(stack.pop()) if self.is_test_code(it)} - found
            found |= new
            stack += new
        return found

    def data(self, names: Iterable[str]) -> set[str]:
        """Find what these files name in the test folders or beside them, and their snapshots."""
        named: defaultdict[str, set[str]] = defaultdict(set)
        beside: set[str] = set()
        for name in names:
            folder, _, last = name.rpartition("/")
            home = next(filter(self.in_test_folder, folders_around(folder)[::-1]), folder)
            paths = _QUOTED_PATH.findall(self.text(name))
            named[home].update([last.partition(".")[0]], *(each.split("/") for each in paths))
            if not self.in_test_folder(folder):
                near = self._data_beside(folder)
                beside.update(it for it in near if it.rpartition("/")[2] in self.text(name))
        return beside | {
            name
            for home, words in named.items()
            for name in self.below(home)
            if self.in_test_folder(name.rpartition("/")[0]) and not is_test_file(name)
            for part in set(name.removeprefix(home).split("/")) - {"", "tests", "test"}
            if part in words or (part.partition(".")[0] or part) in words
        }

    def imports(self, name: str) -> set[str]:
        """Find the files of the project that a file may import."""
        folder = name.rpartition("/")[0]
        found: list[str] = []
        ends: tuple[str, ...]
        if name.endswith(".py"):
            for module in _python_modules(self.text(name)):
                path = module.lstrip(".").replace(".", "/")
                up = "../" * (len(module) - len(path) - 1)
                bases = [folder] if module.startswith(".") else folders_around(folder)
                ends = (".py", "/__init__.py")
                found += (posixpath.join(base, up, path) + end for base in bases for end in ends)
        elif name.endswith(_SCRIPT_SUFFIXES):
            for path in _SCRIPT_IMPORT.findall(self.text(name)):
                stems = (path, re.sub(r"\.[cm]?jsx?$", "", path), f"{path}/index")
                ends = ("", *_SCRIPT_SUFFIXES)
                found += (posixpath.join(folder, stem + end) for stem in stems for end in ends)
        return {it for each in found if (it := posixpath.normpath(each)) in self}


def _python_modules(text: str) -> Iterator[str]:
    for package, members, modules, plugins in _PYTHON_IMPORT.findall(text):
        yield from re.findall(r"[\w.]+", f"{package} {modules} {plugins}")
        joint = "" if package.endswith(".") else "."
        yield from (package + joint + each for each in re.findall(r"\w+", members))


def is_test_file(name: str) -> bool:
    return bool(_TEST_FILE.search(name))


def folders_around(folder: str) -> list[str]:
    """List a folder and those above it, up to the root."""
    parts = folder.split("/") if folder else []
    return ["/".join(parts[:count]) for count in range(len(parts), -1, -1)]


def is_pattern(text: str) -> bool:
    return any(mark in text for mark in "*?[")


def matches(pattern: str, name: str) -> bool:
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
