"""Whether a command line's exit code means anything.

The line is played with every outcome of its commands. It hides a failure if it exits as expected
on all runs that reach its last real command, however that one ends.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from veriplan_audit._shell.syntax import Block, Branch, Call, Function, Loop, Part, children, parse

_IDLE = set("true false : echo printf sleep pwd cd set trap break continue export unset".split())
_FILTERS = {"tee", "cat", "head", "tail", "sort", "uniq", "wc", "cut", "tr", "sed"}
_JUDGING_ARGUMENT = {
    "sort": re.compile(r"^-[bdfghiMnRrsuVz]*[cC]|^--check"),
    "sed": re.compile(r"(?:^|[\s;{/!$\d])[qQ] *[1-9]\d* *(?:$|[;}])"),
}
_NUMBER = re.compile(r"[0-9]{1,3}")
_DEEPEST_FUNCTION = 4


def substitutes(text: str) -> bool:
    return "$(" in text or "`" in text


def does_nothing(line: str) -> bool:
    """Whether it only prints, waits or exits."""
    script = parse(line)
    return script is not None and not any(
        _is_real(call) or call.program in _FILTERS for call in _calls(script, _functions(script))
    )


def hides_failure(line: str, expected: int) -> bool:
    """Whether a failure of its last real command is lost, as in `pytest | tee log`."""
    if (script := parse(line)) is None:
        return False
    functions = _functions(script)
    if not (real := list(filter(_is_real, _calls(script, functions)))):
        return True

    def exits(first: int, later: int) -> set[int]:
        ends = _Play(real[-1], first, later, functions).run(script, _Shell())
        return {0 if each.trapped else each.code for each in ends if each.arrived}

    # In a loop over cases, as against one that tries again, a later pass must not undo a failure.
    failure = exits(1, 0 if _takes_cases(script, real[-1]) and not expected else 1)
    return exits(0, 0) == failure == {expected}


def _walk(part: Part) -> Iterator[Part]:
    yield part
    for each in children(part):
        yield from _walk(each)


def _functions(script: Part) -> dict[str, Part]:
    return {each.name: each.body for each in _walk(script) if isinstance(each, Function)}


def _calls(part: Part, functions: dict[str, Part]) -> Iterator[Call]:
    """List the calls in the order written, with a function's where it is called."""
    if isinstance(part, Call) and part.program in functions:
        others = {name: body for name, body in functions.items() if name != part.program}
        deep = len(others) > _DEEPEST_FUNCTION
        yield from _calls(functions[part.program], {} if deep else others)
    elif isinstance(part, Call):
        yield part
    elif not isinstance(part, Function):
        for each in children(part):
            yield from _calls(each, functions)


def _takes_cases(script: Part, call: Call) -> bool:
    loops = (each for each in _walk(script) if isinstance(each, Loop) and each.variable)
    text = " ".join(call.words)
    return any(call in _walk(it) and re.search(rf"\$\{{?{it.variable}\b", text) for it in loops)


def _is_real(call: Call) -> bool:
    """Whether its exit code may depend on the work."""
    program, arguments = call.program, call.invocation[1:]
    if not program:
        return bool(call.inner)
    if program in ("exit", "return"):
        return not all(word == "$?" or _NUMBER.fullmatch(word) for word in arguments)
    if program in _FILTERS and call.piped:
        judging = _JUDGING_ARGUMENT.get(program)
        return judging is not None and any(map(judging.search, arguments))
    return program not in _IDLE


class _Shell(NamedTuple):
    code: int = 0
    arrived: bool = False
    """The last real command has run."""
    leaving: str = ""
    """`exit`, `return`, `break` or `continue`, until that has had its effect."""
    errexit: bool = False
    pipefail: bool = False
    trapped: bool = False
    """A trap makes it exit 0."""

    def with_options(self, options: Sequence[str]) -> _Shell:
        errexit, pipefail = self.errexit, self.pipefail
        for before, word in pairwise(["", *options]):
            if word == "pipefail":
                pipefail = before.startswith("-")
            elif word == "errexit" or re.fullmatch(r"[-+][a-zA-Z]*e[a-zA-Z]*", word):
                errexit = (before if word == "errexit" else word).startswith("-")
        return self._replace(code=0, errexit=errexit, pipefail=pipefail)

    def with_trap(self, action: str = "", *signals: str) -> _Shell:
        if action.rstrip("; ").endswith("exit 0") and {"EXIT", "0", "ERR"} & set(signals):
            return self._replace(code=0, trapped=True)
        stops = "exit" in action and "ERR" in signals
        return self._replace(code=0, errexit=self.errexit or stops)

    def ended(self, code: int, *, tested: bool) -> _Shell:
        """End a command. One that a condition tests may fail under `set -e`."""
        stops = code and self.errexit and not tested
        return self._replace(code=code, leaving="exit" if stops else self.leaving)


class _Play:
    """The runs in which the last real call ends with one code, and with another if repeated."""

    def __init__(self, last: Call, first: int, later: int, functions: dict[str, Part]) -> None:
        self._last = last
        self._codes = first, later
        self._functions = functions
        self._open: list[str] = []
        self._known: dict[tuple[Part, _Shell, bool], set[_Shell]] = {}

    def run(self, part: Part | None, shell: _Shell, *, tested: bool = False) -> set[_Shell]:
        if shell.leaving or part is None or isinstance(part, Function):
            return {shell}
        if (key := (part, shell, tested)) not in self._known:
            match part:
                case Call():
                    self._known[key] = self._call(part, shell, tested=tested)
                case Block():
                    self._known[key] = self._block(part, shell, tested=tested)
                case Loop():
                    self._known[key] = self._loop(part, shell, tested=tested)
                case Branch(condition, then, otherwise):
                    self._known[key] = {
                        end
                        for each in self.run(condition, shell, tested=True)
                        for end in self.run(otherwise if each.code else then, each, tested=tested)
                    }
        return self._known[key]

    def _in_turn(self, parts: Iterable[Part], shells: set[_Shell], *, tested: bool) -> set[_Shell]:
        for part in parts:
            shells = {end for each in shells for end in self.run(part, each, tested=tested)}
        return shells

    def _block(self, block: Block, shell: _Shell, *, tested: bool) -> set[_Shell]:
        parts, inner = block.parts, shell._replace(trapped=False)
        match block.kind:
            case "group":
                return self._in_turn(parts, {shell}, tested=tested)
            case "case":
                chosen = (end for it in parts for end in self.run(it, shell, tested=tested))
                return {*chosen, shell._replace(code=0)}
            case "not":
                ends = self._in_turn(parts, {shell}, tested=True)
                return {it if it.leaving else it._replace(code=int(not it.code)) for it in ends}
            case "pipeline":
                ends = {inner._replace(code=0)}
                for part in parts:
                    ends = {
                        it._replace(code=max(end.code, it.code * it.pipefail), arrived=end.arrived)
                        for it in ends
                        for end in self.run(part, it, tested=tested)
                    }
            case "shell":
                fresh = _Shell(arrived=shell.arrived).with_options(block.options)
                ends = self._in_turn(parts, {fresh}, tested=False)
            case _:
                ends = self._in_turn(parts, {inner}, tested=tested)
        lost = block.kind == "background"
        codes = ((it.arrived, 0 if lost or it.trapped else it.code) for it in ends)
        return {shell._replace(arrived=at).ended(code, tested=tested) for at, code in codes}

    def _loop(self, loop: Loop, shell: _Shell, *, tested: bool) -> set[_Shell]:
        """Two rounds show whether a later one can undo an earlier one."""
        going, ends = {shell._replace(code=0)}, set()
        for _ in range(
            1 if len(loop.values) == 1 and re.fullmatch(r"[\w./-]+", *loop.values) else 2
        ):
            if loop.condition:
                asked = [
                    (it, end) for it in going for end in self.run(loop.condition, it, tested=True)
                ]
                ends |= {end._replace(code=it.code) for it, end in asked if end.code}
                going = {end for _, end in asked if not end.code}
            after = self._in_turn([loop.body], going, tested=tested)
            going = {it._replace(leaving="") for it in after if it.leaving in ("", "continue")}
            ends |= {it._replace(leaving="") for it in after if it.leaving == "break"}
            ends |= {it for it in after if it.leaving in ("exit", "return")}
        if loop.condition and self._last in _walk(loop.condition):
            return ends  # It goes on until the check says otherwise, or its time is up.
        return ends | going

    def _call(self, call: Call, shell: _Shell, *, tested: bool) -> set[_Shell]:
        program, arguments = call.program, call.invocation[1:]
        if program in self._functions and program not in self._open[:_DEEPEST_FUNCTION]:
            if len(self._open) < _DEEPEST_FUNCTION:
                self._open.append(program)
                ends = self.run(self._functions[program], shell, tested=tested)
                self._open.pop()
                back = (it._replace(leaving="") if it.leaving == "return" else it for it in ends)
                return {it if it.leaving else it.ended(it.code, tested=tested) for it in back}
        codes = [0, 1] if _is_real(call) else [int(program == "false")]
        if call is self._last:
            codes, shell = [self._codes[shell.arrived]], shell._replace(arrived=True)
        match program:
            case "set":
                return {shell.with_options(arguments)}
            case "trap":
                return {shell.with_trap(*arguments)}
            case "exit" | "return" if not _is_real(call):
                code = shell.code if arguments[:1] in ([], ["$?"]) else int(arguments[0])
                return {shell._replace(code=code, leaving=program)}
            case "exit" | "return" | "break" | "continue":
                return {shell._replace(code=code, leaving=program) for code in codes}
        return {shell.ended(code, tested=tested) for code in codes}
