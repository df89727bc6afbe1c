"""Strengths from the mutation-testing report that Stryker writes, for any language."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from veriplan import InputError, Location, RequirementResult, as_document
from veriplan.wording import counted
from veriplan_trace.strength import Edit, Strength
from veriplan_trace.suite import Suite
from veriplan_trace.suite._names import fits

_CHECK = re.compile(r"(?i)assert|\bexpected\b|\bexpect\(|snapshot")
_CRASH = re.compile(r"\b(?:Type|Reference|Range|Syntax)Error\b|Cannot read prop|is not a function")
_MOST_SURVIVORS = 20
_EVERY_KILLER = "Run Stryker with `disableBail: true`"


class StrykerReport:
    def __init__(self, path: Path, suite: Suite) -> None:
        self._suite, self._shown = suite, str(path)
        fix = "Give the file of Stryker's `json` reporter, such as reports/mutation/mutation.json."
        try:
            self._data = data = json.loads(path.read_bytes())
            self._files = {self._named(name): file for name, file in data["files"].items()}
            self._tests = {self._named(name): it for name, it in data.get("testFiles", {}).items()}
            self._mutants = [
                (name, it) for name, file in self._files.items() for it in file["mutants"]
            ]
        except json.JSONDecodeError as error:
            raise InputError(
                f"this is not JSON: {error.msg}", fix, Location(str(path), error.lineno)
            ) from error
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
            raise InputError(
                "this is no mutation-testing report", fix, Location(str(path))
            ) from error

    def _named(self, name: str) -> str:
        """A report names files from its own project, which may be a folder of this one."""
        name = name.replace("\\", "/")
        inner = Path(self._data.get("projectRoot", ""), name)
        for path in (inner, Path.cwd() / name):
            if path.is_relative_to(self._suite.root) and path.is_file():
                return path.relative_to(self._suite.root).as_posix()
        return name

    def strength(self, result: RequirementResult) -> Strength:
        try:
            return self._strength(result)
        except (LookupError, TypeError, AttributeError) as error:
            message = f"this mutation-testing report is damaged: {type(error).__name__}: {error}"
            raise InputError(message, "Run Stryker again.", Location(self._shown)) from error

    def _strength(self, result: RequirementResult) -> Strength:
        if not (tests := dict(self._linked(result))):
            return Strength("unknown", "the report has none of its tests")
        own = [
            (file, it)
            for file, it in self._mutants
            if tests.keys() & {*it.get("coveredBy", ()), *it.get("killedBy", ())}
        ]
        for file in sorted({*(file for file, _ in own), *(file for file, _ in tests.values())}):
            then = (self._files.get(file) or self._tests[file]).get("source")
            if then is not None and _plain(then) != _plain(self._suite.text(file)):
                return Strength("unknown", f"{file} changed after the report was made")
        survivors, hidden, crashes = [], 0, 0
        for file, mutant in own:
            killers = [each for each in mutant.get("killedBy", ()) if each in tests]
            said = mutant.get("statusReason", "")[:300]
            if (
                mutant["status"] == "Killed"
                and killers
                and _CHECK.search(said)
                and not _CRASH.search(said)
            ):
                place = f"{file}:{mutant['location']['start']['line']}"
                return Strength("challenged", f"{tests[killers[0]][1]} caught a fault at {place}")
            if killers or mutant["status"] not in ("Killed", "Survived"):
                crashes += 1
            elif mutant["status"] == "Killed" and not self._data.get("config", {}).get(
                "disableBail"
            ):
                hidden += 1
            else:
                survivors.append(self._edit(file, mutant))
        if hidden:
            return Strength(
                "unknown", f"other tests caught {counted(hidden, 'fault')} first. {_EVERY_KILLER}"
            )
        if not own:
            return Strength(
                "unknown",
                "the report has no fault that its tests run; it needs `coverageAnalysis: perTest`",
            )
        reason = f"no check caught any of {counted(len(own), 'fault')}"
        reason += f"; {crashes} only made a test crash or hang" * bool(crashes)
        return Strength("survived", reason, tuple(survivors[:_MOST_SURVIVORS]))

    def _linked(self, result: RequirementResult) -> Iterator[tuple[str, tuple[str, str]]]:
        """Yield the report's id of each linked test, with its file and name. Never guess one."""
        for place in dict.fromkeys(link.source for link in result.tests if link.source):
            for test in self._suite.at(place.file, place.line)[-1:]:
                for case in self._tests.get(test.file, {}).get("tests", ()):
                    found = {
                        it: fits(" ".join(it.run_names or it.names), case["name"])
                        for it in self._suite.tests([test.file])
                    }
                    best = max(found.values())
                    if best and [it for it in found if found[it] == best] == [test]:
                        yield case["id"], (test.file, test.id)

    def _edit(self, file: str, mutant: dict[str, Any]) -> Edit:
        start, end = mutant["location"]["start"], mutant["location"]["end"]
        lines = _plain(self._files[file]["source"]).split("\n")[start["line"] - 1 : end["line"]]
        new = mutant.get("replacement", f"/* {mutant['mutatorName']} */")
        after = lines[0][: start["column"] - 1] + new + lines[-1][end["column"] - 1 :]
        return Edit(file, start["line"], "\n".join(lines), after)


def _plain(text: str) -> str:
    return as_document(text, "").text
