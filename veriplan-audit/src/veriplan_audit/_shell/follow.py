"""Finding what a check runs, through scripts, make and npm. Commands are read, and never run."""

from __future__ import annotations

import os
import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Any

from veriplan_audit._log import digest
from veriplan_audit._shell import make, npm
from veriplan_audit._shell.syntax import (
    ASSIGNMENT,
    SHELLS,
    Block,
    Call,
    Loop,
    Part,
    children,
    parse,
)
from veriplan_audit._tests.files import Files, is_pattern, is_test_file

_DEEPEST = 12
_LOOKERS = frozenset(
    "test [ grep egrep rg ls cat head tail wc diff cmp echo printf stat find sed awk jq rm cp mv "
    "mkdir touch which git tee sort curl".split()
)
"""Programs whose operands are what is checked, and nothing that they run."""
_INTERPRETER = re.compile(r"python[\d.]*|py|node|tsx|ts-node|deno|ruby|perl|php|pwsh")
_SCRIPT_RUNNERS = {
    "jest": ("jest.config.js", "jest.config.ts", "jest.config.cjs", "jest.config.mjs"),
    "vitest": ("vitest.config.js", "vitest.config.ts", "vitest.config.mjs", "vitest.config.mts"),
    "mocha": (".mocharc.js", ".mocharc.cjs", ".mocharc.json", ".mocharc.yaml", ".mocharc.yml"),
    "playwright": ("playwright.config.js", "playwright.config.ts"),
}
"""Each with the files of its settings."""
_OPAQUE = {
    "tox": ("tox.ini", "tox.toml"),
    "nox": ("noxfile.py",),
    "just": ("justfile", "Justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "turbo": ("turbo.json",),
    **dict.fromkeys(("nx", "lerna", "docker", "eval", "rake", "bazel", "hatch", "poe"), ()),
}
"""Wrappers that are not followed, each with the files that say what it runs."""
_MAIN = {
    *SHELLS,
    *npm.MANAGERS,
    *_SCRIPT_RUNNERS,
    *_OPAQUE,
    "pytest",
    "py.test",
    "unittest",
    "make",
}
_NOT_TESTS = {"--cov", "--ignore", "--deselect", "--rootdir", "--basetemp", "-k", "-m", "-o", "-p"}
_SETTINGS = {"-c", "-f", "--config", "--require", "--import"}
_REPORT = re.compile(
    r"--(?:junit-?(?:xml|file)|log-file|html|output(?:-?[fF]ile(?:\.\w+)?)?|report-log"
    r"|test-reporter-destination)|output|mochaFile|JEST_JUNIT_OUTPUT_FILE"
)
_EXPECTATION = re.compile(r"(?i)expect|golden|fixture|snapshot|baseline")
_CHECKER = re.compile(r"(?i)check|verif|test|smoke|valid|assert|lint|\bci\b|scripts/|tools/")
_PRODUCT = re.compile(r"(?:^|/)(?:src|lib|app|pkg|cmd)/|(?:^|/)(?:app|main|cli|server|index)\.\w+$")
_NO_RUN = {"--collect-only", "--co", "--version", "--help", "--list", "--listTests", "--no-run"}
_OWN_FOLDER = re.compile(r'\$\(dirname (?:-- )?"?\$\{?(?:0|BASH_SOURCE(?:\[0\])?)\}?"?\)')
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})")


@dataclass(slots=True)
class Reach:
    """What one command leads to. Not all of these files exist."""

    scripts: set[str] = field(default_factory=set)
    """Files that judge as a whole: programs, settings and expected output."""
    tests: set[str] = field(default_factory=set)
    """Files of tests that it names."""
    searched: set[str] = field(default_factory=set)
    """Folders in which a runner looks for tests."""
    collected: set[str] = field(default_factory=set)
    """The files and folders that pytest is given."""
    shadows: set[str] = field(default_factory=set)
    """Files that would change it by appearing, as they do by changing."""
    parts: defaultdict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """The hash of each npm script and make rule that it runs, by file."""
    reports: set[str] = field(default_factory=set)
    """The files that it writes."""
    unfollowed: list[str] = field(default_factory=list)
    words: set[str] = field(default_factory=set)
    """Of all its commands."""
    runs: bool = False
    """It does more than look at files."""

    @classmethod
    def of(cls, several: Iterable[Reach]) -> Reach:
        found = cls()
        for each in several:
            for name in (
                "scripts",
                "tests",
                "searched",
                "collected",
                "shadows",
                "reports",
                "words",
            ):
                getattr(found, name).update(getattr(each, name))
            for file, parts in each.parts.items():
                found.parts[file].update(parts)
        return found

    @property
    def may_run_tests(self) -> bool:
        return self.runs and bool(self.tests or self.searched or self.scripts)

    @property
    def wants_passes(self) -> bool:
        """Whether it needs its tests to pass, as against failing, or only being listed."""
        return self.words.isdisjoint({"!", *_NO_RUN})


@dataclass(slots=True)
class _Place:
    folder: str
    variables: dict[str, str] = field(default_factory=dict)
    arguments: Sequence[str] = ()
    depth: int = 0

    def inner(self, **changes: Any) -> _Place:
        """Give the place of a subshell, whose `cd` and variables end with it."""
        return replace(self, **{"variables": dict(self.variables), **changes})


def follow(command: str, files: Files) -> Reach:
    follower = _Follower(files)
    follower.script(command.replace(os.sep, "/"), _Place(""), f"`{command}`")
    return follower.reach


class _Follower:
    def __init__(self, files: Files) -> None:
        self.reach = Reach()
        self._files = files
        self._read: set[tuple[str, str]] = set()

    def script(self, text: str, place: _Place, shown: str) -> None:
        if (text, place.folder) not in self._read:
            self._read.add((text, place.folder))
            if place.depth < _DEEPEST and (tree := parse(text)):
                self._part(tree, place.inner(depth=place.depth + 1))
            else:
                self._give_up(shown, place)

    def _give_up(self, shown: str, place: _Place) -> None:
        """It may run any test, so take them all."""
        self.reach.unfollowed += [shown] * (shown not in self.reach.unfollowed)
        self.reach.searched.add(place.folder)
        if self._files.has_python_tests:
            self.reach.collected.add(place.folder)

    def _part(self, part: Part, place: _Place) -> None:
        if isinstance(part, Call):
            for each in part.inner:
                self._part(each, place.inner())
            self._call(part, place)
            return
        places = [place]
        if isinstance(part, Block):
            self.reach.reports.update(self._names(part.outputs, place))
            self.reach.words.update(["!"] * (part.kind == "not"))
            places = [place if part.kind in ("group", "not", "case") else place.inner()]
        elif isinstance(part, Loop) and part.values:
            values = self._expanded(part.values, place)[:50]
            places = [
                place.inner(variables={**place.variables, part.variable: it}) for it in values
            ]
        for inner in places:
            for each in children(part):
                self._part(each, inner)

    def _expanded(self, words: Sequence[str], place: _Place) -> list[str]:
        def value(found: re.Match[str]) -> str:
            return place.variables.get(found[1] or found[2]) or found[3] or found[0]

        found: list[str] = []
        for word in words:
            if word in ("$@", "$*", "${@}"):
                found += place.arguments
            else:
                text = _OWN_FOLDER.sub(lambda _: place.variables.get("\0", "."), word)
                text = _VARIABLE.sub(value, text)[:1000]
                found += text.split() if _VARIABLE.fullmatch(word) else [text]
        return found

    def _call(self, call: Call, place: _Place) -> None:
        everything = self._expanded(call.words, place)
        words = Call(tuple(everything)).invocation
        self.reach.words.update(word.rpartition("/")[2] for word in words)
        for before, word in pairwise(["", *everything]):
            option, _, value = word.partition("=")
            if _REPORT.fullmatch(before) or (value and _REPORT.fullmatch(option)):
                self.reach.reports.update(self._names([value or word], place))
        if words[:1] in ([], ["export"], ["local"], ["readonly"]):
            assigned = filter(None, map(ASSIGNMENT.match, everything))
            place.variables.update((each[1], each[2]) for each in assigned)
        elif words[0] in ("cd", "pushd"):
            folder = None if "$" in words[-1] else self._files.name(place.folder, words[-1])
            if folder is None and "$" in words[-1] and "--show-toplevel" not in words[-1]:
                self._give_up(f"`cd {words[-1]}`", place)
            place.folder = folder or ""
        else:
            self._run(words, place)

    def _run(self, words: list[str], place: _Place) -> None:
        programs = [word.rpartition("/")[2] for word in words]
        if programs[0] in _LOOKERS:
            self._operands(words[1:], place)
            return
        self.reach.runs = True
        if "$" in programs[0]:
            self._give_up(f"`{words[0]}`", place)
        elif "/" in words[0] or words[0] in (".", "source"):
            self._execute(words["/" not in words[0] :], place, shell="/" not in words[0])
        # Whatever stands before a known program only starts it: `uv run`, `npx`, `timeout 60`.
        at = next((at for at, name in enumerate(programs) if name in _MAIN), len(words))
        self._interpreted(words[: at + 1], place)
        if at < len(words):
            self._known(programs[at], words[at + 1 :], place)
        elif "--test" in words or ("test" in words[1:] and programs[0] not in SHELLS):
            self._runner(words[1:], place)
        else:
            self._operands(words[1:], place)

    def _known(self, program: str, arguments: list[str], place: _Place) -> None:
        here = place.folder
        if program in SHELLS:
            operands = (at for at, it in enumerate(arguments) if it[:1] != "-" and it != "pipefail")
            self._execute(arguments[next(operands, len(arguments)) :], place, shell=True)
        elif program == "make":
            self._make(arguments, place)
        elif program in npm.MANAGERS and [program, *arguments[:1]] != ["bun", "test"]:
            self._npm(program, npm.request(arguments), place)
        elif program in _OPAQUE:
            self.reach.scripts.update(posixpath.join(here, name) for name in _OPAQUE[program])
            self._give_up(f"`{program}`", place)
        elif program == "unittest":
            modules = (self._module(each, place) for each in arguments)
            named = [name for each in modules for name in each if name in self._files]
            self._runner([*arguments, *(str(self._files.root / it) for it in named)], place)
        else:
            given = self._runner(arguments, place)
            if program in _SCRIPT_RUNNERS:
                self.reach.shadows.update(self._names(_SCRIPT_RUNNERS[program], place))
                own = npm.manifest(self._files, here).get(program)
                self._note(posixpath.join(here, "package.json"), f"setting {program}", own)
            elif program != "bun":
                self.reach.collected.update(given)

    def _runner(self, arguments: list[str], place: _Place) -> list[str]:
        """Note the tests that a runner is given, or else its folder, and list them."""
        self._operands(arguments, place, _SETTINGS)
        words = [
            word.partition("::")[0]
            for before, word in pairwise(["", *arguments])
            if not (word.startswith("-") or before in _NOT_TESTS | _SETTINGS or "$" in word)
        ]
        given = [
            name
            for name in self._names(words, place)
            if name not in self.reach.reports
            if name in self._files or self._files.below(name) or is_test_file(name)
        ] or [place.folder]
        for name in given:
            is_file = name in self._files or is_test_file(name)
            (self.reach.tests if is_file else self.reach.searched).add(name)
        return given

    def _operands(
        self, words: Sequence[str], place: _Place, settings: Collection[str] = ()
    ) -> None:
        """Note those that judge. Any other file is the work, which must be free to change."""
        for before, word in pairwise(["", *words]):
            option, _, value = word.partition("=") if word.startswith("-") else (before, "", word)
            for name in self._names([value.partition("::")[0]], place):
                configures = option in settings and name != "pyproject.toml"
                if name not in self._files:
                    self.reach.searched.update([name] * self._files.in_test_folder(name))
                elif is_test_file(name):
                    self.reach.tests.add(name)
                elif self._files.is_test_code(name) or _EXPECTATION.search(name) or configures:
                    self.reach.scripts.add(name)

    def _interpreted(self, words: list[str], place: _Place) -> None:
        """Follow `python -m module`, `node file` and their like."""
        names = (word.rpartition("/")[2] for word in words)
        at = next((at for at, it in enumerate(names, 1) if _INTERPRETER.fullmatch(it)), len(words))
        for before, word in pairwise(["", *words[at:]]):
            if before == "-m" and word in ("pytest", "unittest"):
                self.reach.shadows.update(self._names([f"{word}.py", f"{word}/__init__.py"], place))
            elif before == "-m":
                modules = self._module(word, place)
                own = [it for it in modules if it in self._files and not it.endswith("__init__.py")]
                if own and not self._is_product(own[0]):
                    self.reach.shadows.update(modules)
                    self._execute([str(self._files.root / own[0])], place)
            elif word.startswith("-") or word == "run":
                continue
            elif "--test" not in words:
                self._execute([word], place)
            return

    def _module(self, name: str, place: _Place) -> list[str]:
        """List the files that `python -m` looks for, and would run if they were there."""
        found: list[str] = []
        if all(part.isidentifier() for part in name.split(".")):
            for folder in (place.folder, posixpath.join(place.folder, "src")):
                for part in name.split("."):
                    folder = posixpath.join(folder, part)  # noqa: PLW2901
                    found += [f"{folder}/__init__.py", f"{folder}.py"]
                    if not self._files.below(folder):
                        break
                else:
                    found.append(f"{folder}/__main__.py")
        return found

    def _is_product(self, name: str) -> bool:
        if self._files.is_test_code(name) or _CHECKER.search(name):
            return False
        package = posixpath.join(name.rpartition("/")[0], "__init__.py")
        return bool(_PRODUCT.search(name)) or package in self._files

    def _execute(self, words: list[str], place: _Place, *, shell: bool = False) -> None:
        for name in self._names(words[:1], place):
            if name not in self._files or self._is_product(name):
                continue
            self.reach.scripts.add(name)
            text, shown = self._files.text(name), f"`{name}`"
            if shell or name.endswith((".sh", ".bash")) or re.match(r"#!.*\b\w*sh\b", text):
                own = {"\0": str((self._files.root / name).parent)}
                own |= {str(at): word for at, word in enumerate(words) if at}
                variables = {**place.variables, **own}
                self.script(text, place.inner(variables=variables, arguments=words[1:]), shown)
            elif re.search(r"pytest\.main|subprocess|child_process|os\.system|\.discover\(", text):
                if re.search(r"pytest|unittest|jest|mocha|--test", text):
                    self._give_up(shown, place)

    def _make(self, arguments: list[str], place: _Place) -> None:
        options = dict(pairwise(arguments))
        place = place.inner(folder=self._files.name(place.folder, options.get("-C", ".")) or "")
        names = list(self._names([options["-f"]] if "-f" in options else make.NAMES, place))
        name = next((each for each in names if each in self._files), "")
        given = {it[1]: it[2] for it in map(ASSIGNMENT.match, arguments) if it}
        text = self._files.text(name) if name else ""
        included = list(self._names(make.Makefile(text, given).included, place))
        makefile = make.Makefile("\n".join((text, *map(self._files.text, included))), given)
        goals = [
            word
            for before, word in pairwise(["", *arguments])
            if not (word.startswith("-") or "=" in word or word.isdigit() or before in ("-C", "-f"))
        ] or [makefile.default]
        for goal in goals:
            if goal not in makefile:
                self.reach.scripts.update([name] * ("%" in text))
                self._give_up(f"`make {goal}`, which has no rule of its own", place)
        if not name:  # The work is to write it.
            return
        self.reach.shadows.update(names[: names.index(name)])
        self._note(name, "set-up", makefile.set_up)
        for target, needs, lines in makefile.rules(goals):
            # A file with a phony target's name would make it up to date.
            phony = re.search(rf"(?m)^\.PHONY:.*\b{re.escape(target)}\b", text)
            self._note(name, f"rule {target}", [needs, lines, bool(phony)])
            for line in lines:
                self.script(line.lstrip("@-+ "), place, f"the rule `{target}` of {name}")

    def _npm(self, manager: str, request: npm.Request, place: _Place) -> None:
        start = self._files.name(place.folder, request.folder)
        if start is None or not request.words:
            return
        name, *arguments = request.words
        folders = npm.packages(self._files, start, request.workspaces)
        holders = [each for each in folders if name in npm.scripts(self._files, each)]
        for folder in holders:
            self._npm_script(name, arguments, place.inner(folder=folder))
        if not holders and (request.is_script or name == "test"):
            self._give_up(f"`{manager} run {name}`, as no such script exists", place)
        elif not holders:
            for folder in folders:
                self._run(request.words, place.inner(folder=folder))

    def _npm_script(self, name: str, arguments: list[str], place: _Place) -> None:
        file = posixpath.join(place.folder, "package.json")
        scripts = npm.scripts(self._files, place.folder)
        for each in (f"pre{name}", name, f"post{name}"):
            if self._note(file, f"script {each}", text := scripts.get(each, "")) or arguments:
                line = f"{text} {shlex.join(arguments)}" if each == name else text
                self.script(line, place, f"the script `{each}` of {file}")
                if re.search(r"\b(?:npm-run-all|run-[sp])\b", text):
                    for other in scripts:
                        if any(fnmatchcase(other, it.strip("\"'")) for it in text.split()[1:]):
                            self._npm_script(other, [], place)

    def _note(self, file: str, part: str, content: object) -> bool:
        """Pin a part of a file that many share. Say whether it was not noted yet."""
        new = file in self._files and part not in self.reach.parts[file]
        if new:
            self.reach.parts[file][part] = digest(content)[:16]
        return new

    def _names(self, words: Sequence[str], place: _Place) -> Iterator[str]:
        for word in words:
            name = self._files.name(place.folder, word.removesuffix("/...")) if word else None
            if name is not None and is_pattern(name) and name not in self._files:
                yield from self._files.matching(name)
            elif name is not None:
                yield name
