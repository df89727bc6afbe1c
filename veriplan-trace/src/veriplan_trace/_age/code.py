"""The files that a test's result may depend on: a project's code, tests and their data.

A file counts unless it is known to be a plan, a document, a report or a tool's leavings. So a
doubt makes a result stale, and never fresh. Only a file's name and content decide, so that
`git add` and `git commit` change nothing.
"""

from __future__ import annotations

import hashlib
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from veriplan.git import original
from veriplan.layout import active_changes, archived_changes, standing_specs
from veriplan.store import digest
from veriplan.wording import listing
from veriplan_trace._age.stubs import without_stubs
from veriplan_trace.suite._files import project_files

_LEAVINGS = re.compile(
    r"""(^|/)(
        \.(git|hg|svn|veriplan|venv|tox|nox|hypothesis|idea|vscode|gradle|nyc_output|benchmarks)
        | \.(\w+_)?cache | __pycache__ | node_modules | [^/]+\.egg-info | htmlcov | lcov-report
        | allure-(results|report) | playwright-report | test-results | surefire-reports
    )/
    | (^|/)(\.coverage(\.[^/]+)? | \.testmondata[^/]* | \.DS_Store | lcov\.info | \.\#[^/]+
        | veriplan[-.][^/]*(ya?ml|jsonl?|lock) | \.git(ignore|keep))$
    | (^|/)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}-(result|container|globals|attachment)\.\w+$
    | (\.(pyc|log|tmp|swp|bak|orig|sarif|tsbuildinfo) | ~)$""",
    re.VERBOSE,
)
_BUILT = re.compile(r"(build|dist|target|coverage|out)/")
"""Without git's ignore rules, these folders are taken to hold what a build makes."""
_OUTPUT = re.compile(
    r"""( (docs?|\.?(test[-_]?)?reports?|artifacts|\.github|\.(claude|codex|cursor|agents))/.*
          \.(md|rst|txt|pdf|dot|mmd)
        | (\.?(test[-_]?)?reports?|artifacts)/.*\.(html?|json|xml|svg|png|csv|css)
        | assets/style\.css
        | [^/]+\.(md|rst|txt|out|err|pdf|svg|png|dot|mmd|pml|tap)
        | [^/.]+ )$""",
    re.VERBOSE | re.IGNORECASE,
)
"""Documents, and where reports are saved. The top folder has many of both, under any name."""
_BUILD_INPUT = re.compile(r"(.*(requirements|constraints).*|CMakeLists)\.txt|\w+file|BUILD")
_REPORT = re.compile(
    rb"""^\W*(xml[^>]*>\s*(<![^>]*>\s*)*<)?(testsuites?|coverage)[\s>]
    | <!DOCTYPE\ report\ PUBLIC\ "-//JACOCO
    | ^\s*\[?\s*\{\s*"(schema|format)_version":
        .*"(exit_code|verdicts?|findings|requirements|changes?)":
    | ^\{"version":\ \d+,\ "findings": | ^version:\ \d+\s+name:[^\n]*\nstanding:
    | sarif-(schema-)?2\.1 | "numTotalTests" | "num(Failed|Passed)TestSuites" | "exitcode":
    | "meta":\s*\{\s*"format" | <title\ id="head-title">
    | /\*\ do\ not\ increase\ min-width\ as\ some\ may\ use\ split\ screens
    | name="generator"\ content="veriplan""",
    re.VERBOSE | re.DOTALL,
)
_MAY_BE_REPORT = (".xml", ".json", ".html", ".htm", ".css", ".yaml")
_TEST_DATA = re.compile(r"(^|/)(fixtures?|__fixtures__|testdata|samples?|data|resources)/")
_SOURCE_SUFFIXES = frozenset(
    "c cc cjs cpp cs cts dart ex exs go h hpp java js jsx kt lua mjs mts php py rb rs scala sh "
    "sql svelte swift ts tsx vue".split()
)
_PYTEST_FILE = re.compile(r"(^|/)test_[^/]*\.py$|_test\.py$")
_HEAD_BYTES = 4096
_NOTHING = hashlib.sha256().hexdigest()[:16]
_TICK = re.compile(rb"(?m)^(\s*[-*+] \[)[xX](?=\])")


class Code:
    """The code and tests of the project whose plans are at `root`, as they are when first asked."""

    def __init__(self, root: Path) -> None:
        self._plans = original(root)
        self.root = standing_specs(self._plans).code_root

    @cached_property
    def listed(self) -> list[str]:
        """Every file that git does not ignore, or without git, every file. Some may be deleted."""
        names = list(_with_submodules(self.root))
        ruled = any(os.path.lexists(it / ".git") for it in (self.root, *self.root.parents))
        return names if ruled else [name for name in names if not _BUILT.match(name)]

    @cached_property
    def files(self) -> list[str]:
        return [name for name in self.listed if self.named_as_code(name) and self._is_code(name)]

    @cached_property
    def hashes(self) -> dict[str, str]:
        return {name: _hash(self.root / name) for name in self.files}

    @cached_property
    def digest(self) -> str:
        return digest(self.hashes)[:32]

    def named_as_code(self, name: str) -> bool:
        """Whether a file counts, as far as its name tells."""
        if f"{name}/".startswith(self._plan_folders) or _LEAVINGS.search(name):
            return False
        return not _OUTPUT.match(name) or bool(_BUILD_INPUT.fullmatch(name)) or self._script(name)

    @cached_property
    def _plan_folders(self) -> tuple[str, ...]:
        root = self._plans
        targets = (*active_changes(root), *archived_changes(root))
        specs = standing_specs(root).folder
        folders = {specs, specs.parent, *(each.folder for each in targets)} - {self.root}
        inside = (each for each in folders if each.is_relative_to(self.root))
        return tuple(f"{each.relative_to(self.root).as_posix()}/" for each in inside)

    def _script(self, name: str) -> bool:
        return "." not in name and _head(self.root / name).startswith(b"#!")

    def _is_code(self, name: str) -> bool:
        path = self.root / name
        if not os.path.lexists(path):
            return False
        if _PYTEST_FILE.search(name) and path.is_file():
            return _hash(path) != _NOTHING
        if PurePosixPath(name).suffix.lower() not in _MAY_BE_REPORT or _TEST_DATA.search(name):
            return True
        head = _head(path)  # A shell empties a report's file before the command starts.
        return bool(head) and not _REPORT.search(head)


def is_source(name: str) -> bool:
    """Whether it is written in a programming language, and so by a person rather than a test."""
    return name.rpartition(".")[2] in _SOURCE_SUFFIXES


def changed(files: Iterable[str]) -> str:
    """Say why a result is stale, or nothing if there are no files."""
    names = sorted(set(files))
    return f"{listing(names, most=2)} changed after it ran" if names else ""


def _with_submodules(folder: Path) -> Iterator[str]:
    for name in project_files(folder):
        if os.path.lexists(folder / name / ".git") and not os.path.islink(folder / name):
            yield from (f"{name.rstrip('/')}/{each}" for each in _with_submodules(folder / name))
        else:
            yield name


def _head(path: Path) -> bytes:
    with suppress(OSError):
        if stat.S_ISREG(path.stat().st_mode):  # Opening a pipe would wait for ever.
            with path.open("rb") as file:
                return file.read(_HEAD_BYTES)
    return b""


def _hash(path: Path) -> str:
    """Hash a file so that another checkout of it agrees, whatever its line endings."""
    hashed = hashlib.sha256()
    with suppress(OSError):
        if stat.S_ISREG(path.stat().st_mode):
            with path.open("rb") as file:
                while block := file.read(1 << 20) + file.readline(1 << 20):
                    block = block.replace(b"\r\n", b"\n")
                    if path.suffix == ".md":
                        block = _TICK.sub(rb"\1 ", block)
                    elif _PYTEST_FILE.search(path.name):
                        block = without_stubs(block)
                    hashed.update(block)
    return hashed.hexdigest()[:16]
