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
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from veriplan.git import GitError, ask_git
from veriplan.layout import active_changes, archived_changes, standing_specs
from veriplan.store import digest

_LEAVINGS = re.compile(
    r"""(^|/)(
        \.(git|hg|svn|veriplan|venv|tox|nox|hypothesis|idea|vscode|gradle|nyc_output|benchmarks)
        | \.(\w+_)?cache | __pycache__ | node_modules | [^/]+\.egg-info | htmlcov | lcov-report
        | allure-(results|report) | playwright-report | test-results | surefire-reports
    )/
    | (^|/)(\.coverage(\.[^/]+)? | \.testmondata[^/]* | \.DS_Store | lcov\.info | \.\#[^/]+
        | veriplan[-.][^/]*(ya?ml|jsonl?|lock) | \.git(ignore|keep))$
    | (\.(pyc|log|tmp|swp|bak|orig|sarif|tsbuildinfo) | ~)$""",
    re.VERBOSE,
)
_BUILT = re.compile(r"(build|dist|target|coverage|out)/")
"""Without git's ignore rules, these folders are taken to hold what a build makes."""
_OUTPUT = re.compile(
    r"""( (docs?|\.?(test[-_]?)?reports?|artifacts|assets|\.github|\.claude|\.cursor)/.*
          \.(md|rst|txt|pdf|dot|mmd)
        | (\.?(test[-_]?)?reports?|artifacts)/.*\.(html?|json|xml|svg|png|csv|css)
        | assets/style\.css
        | [^/]+\.(md|rst|txt|out|err|pdf|svg|png|dot|mmd|pml|tap)
        | [^/.]+ )$""",
    re.VERBOSE | re.IGNORECASE,
)
"""Documents, and where reports are saved. The top folder has many of both, under any name."""
_BUILD_INPUT = re.compile(r"(.*(requirements|constraints).*|CMakeLists)\.txt|[A-Z]\w+file|BUILD")
_REPORT = re.compile(
    rb"""<(testsuites?|coverage)[\s>] | <!DOCTYPE\ report\ PUBLIC\ "-//JACOCO
    | "(schema|format)_version":.*"(exit_code|verdicts?|findings|requirements|changes)":
    | sarif-(schema-)?2\.1 | "numTotalTests" | "num(Failed|Passed)TestSuites" | "exitcode":
    | "meta":\s*\{\s*"format" | pytest-html | id="results-table" | <title>[^<]*veriplan
    | name="generator"\ content="veriplan""",
    re.VERBOSE | re.DOTALL,
)
_MAY_BE_REPORT = (".xml", ".json", ".html", ".htm")
_TEST_DATA = re.compile(r"(^|/)(fixtures?|__fixtures__|testdata|samples?|data|resources)/")
_HEAD_BYTES = 4096
_TICK = re.compile(rb"(?m)^(\s*[-*+] \[)[xX](?=\])")


class Code:
    """The code and tests of the project whose plans are at `root`, as they are when first asked."""

    def __init__(self, root: Path) -> None:
        self._plans = root
        self.root = standing_specs(root).code_root

    @cached_property
    def listed(self) -> list[str]:
        """Every file that git does not ignore, or without git, every file. Some may be deleted."""
        with suppress(GitError):
            if names := sorted(set(_known_to_git(self.root))):
                return names
        return sorted(name for name in _walk(self.root) if not _BUILT.match(name))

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
        if name.startswith(self._plan_folders) or _LEAVINGS.search(name):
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
        if PurePosixPath(name).suffix.lower() not in _MAY_BE_REPORT or _TEST_DATA.search(name):
            return True
        head = _head(path)  # A shell empties a report's file before the command starts.
        return bool(head) and not _REPORT.search(head)


def _known_to_git(folder: Path) -> Iterator[str]:
    listing = ask_git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in map(os.fsdecode, filter(None, listing.split(b"\0"))):
        if not os.path.lexists(folder / name / ".git"):
            yield name
        else:  # A submodule, or a repository of its own.
            yield from (f"{name.rstrip('/')}/{each}" for each in _known_to_git(folder / name))


def _walk(root: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        above = Path(folder).relative_to(root)
        if "pyvenv.cfg" in files and above.parts:
            folders.clear()
            continue
        folders[:] = [each for each in folders if not _LEAVINGS.search(f"{each}/")]
        yield from ((above / each).as_posix() for each in files)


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
                    hashed.update(_TICK.sub(rb"\1 ", block) if path.suffix == ".md" else block)
    return hashed.hexdigest()[:16]
