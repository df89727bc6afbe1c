"""Reading from a makefile what a target runs. Make itself is never started."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

NAMES = ("GNUmakefile", "makefile", "Makefile")
_VARIABLE = re.compile(r"(?:(?:export|override) +)*([\w.-]+) *(:*|[?+!])= *(.*)")
_RULE = re.compile(r"([^:=]+)::?(?!=)([^;]*)(?:;(.*))?")
_REFERENCE = re.compile(r"\$(?:[({]([\w.-]+)[)}]|([$@<^]))")
_FOR_EVERY_RULE = re.compile(r"(?:-?include|export|\.[A-Z_]+|SHELL|MAKEFLAGS|if\w+|else|endif)\b")
_LONGEST = 100_000


class Makefile:
    def __init__(self, text: str, given: Mapping[str, str]) -> None:
        self.set_up: list[str] = []
        """The lines that change how every rule runs."""
        self.included: list[str] = []
        self._variables = {"MAKE": "make", "CURDIR": "."}
        self._needs: defaultdict[str, list[str]] = defaultdict(list)
        self._recipes: defaultdict[str, list[str]] = defaultdict(list)
        targets: list[str] = []
        for line in re.sub(r"\\\n\s*", " ", text).split("\n"):
            if line.startswith("\t"):
                for target in targets:
                    self._recipes[target].append(line.strip())
            elif line := line.partition("#")[0].strip():
                targets = self._read(line, targets)
        self._variables.update(given)

    def _read(self, line: str, targets: list[str]) -> list[str]:
        """Take in a line, and give the targets that the recipes below it belong to."""
        if _FOR_EVERY_RULE.match(line) and not line.startswith(".PHONY"):
            self.set_up.append(line)
        if line.startswith(("include ", "-include ")):
            self.included += self._expanded(line).split()[1:]
        elif found := _VARIABLE.fullmatch(line):
            name, how, value = found.groups()
            old = self._variables.get(name)
            value = f"{old} {value}" if old and how == "+" else value
            self._variables[name] = old if old and how == "?" else value
        elif found := _RULE.fullmatch(line):
            targets = self._expanded(found[1]).split()
            for target in targets:
                self._needs[target] += self._expanded(found[2]).split()
                self._recipes[target] += filter(None, [found[3]])
        return targets

    @property
    def default(self) -> str:
        first = next((name for name in self._needs if not name.startswith(".")), "")
        return self._variables.get(".DEFAULT_GOAL", first)

    def __contains__(self, target: str) -> bool:
        return target in self._needs

    def rules(self, goals: Iterable[str]) -> Iterator[tuple[str, list[str], list[str]]]:
        """Yield each target that these need, with its prerequisites and its recipe's lines."""
        found = list(dict.fromkeys(goals))
        for target in found:
            if target in self:
                needs = self._needs[target]
                found += [each for each in dict.fromkeys(needs) if each not in found]
                own = {"@": target, "<": "".join(needs[:1]), "^": " ".join(needs)}
                yield target, needs, [self._expanded(it, own) for it in self._recipes[target]]

    def _expanded(self, text: str, own: Mapping[str, str] | None = None) -> str:
        values = {**self._variables, **(own or {}), "$": "\0"}
        for _ in range(10):
            if len(text) < _LONGEST:
                text = _REFERENCE.sub(lambda it: values.get(it[1] or it[2], "")[:1000], text)
        return text.replace("\0", "$")
