"""Reading a shell command line without running it, to tell whether its exit code means anything."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, pairwise, takewhile

_TOKEN = re.compile(
    r"""
      (?P<comment> \#.* )
    | (?P<opening> [$<>]?\( )
    | (?P<redirection> \d? (?: >[>&|]? | <[<&]? ) | &>>? )
    | (?P<closing> \) )
    | (?P<joint> && | \|[|&]? | [;&] )
    | (?P<word> (?: \\. | '[^']*' | "(?:[^"\\]|\\.)*" | `[^`]*` | (?!\$\()[^\s;&|()<>] )+ )
    """,
    re.VERBOSE,
)
_ASSIGNMENT = re.compile(r"\w+=")
_WRAPPERS = {"env", "command", "exec", "time", "!", "{"}
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh"}
_DEEPEST = 50
_IDLE = {"true", "false", ":", "echo", "printf", "exit", "sleep", "pwd", "cd"}
_SETTINGS = {"set", "trap"}
_FILTERS = {"tee", "cat", "head", "tail", "sort", "uniq", "wc", "cut", "tr", "sed"}
_JUDGING_ARGUMENT = {
    "sort": re.compile(r"^-[bdfghiMnRrsuVz]*[cC]|^--check"),
    "sed": re.compile(r"(?:^|[\s;{/!$\d])[qQ] *[1-9]\d* *(?:$|[;}])"),
}


@dataclass(slots=True, eq=False)
class Call:
    """One program with its arguments."""

    joint: str
    """The operator before it."""
    within: Call | None = None
    """The call in whose parentheses it stands."""
    words: list[str] = field(default_factory=list)
    """Unquoted, and without the files that it redirects output to."""

    @property
    def invocation(self) -> list[str]:
        """Its words from the program on."""
        return list(dropwhile(_is_prefix, self.words))

    @property
    def program(self) -> str:
        return next(iter(self.invocation), "").rpartition("/")[2]

    @property
    def script(self) -> str | None:
        """The command line that it hands to a shell, as in `sh -c`."""
        if _SHELLS.isdisjoint(word.rpartition("/")[2] for word in self.words):
            return None
        pairs = pairwise(self.words)
        return next((text for flag, text in pairs if re.fullmatch(r"-[a-z]*c", flag)), None)


def _tokens(line: str) -> Iterator[tuple[str, str]]:
    """Yield each word, joint, opening and closing, with its kind. Files of output are left out."""
    is_output = False
    for token in _TOKEN.finditer(line):
        match token.lastgroup:
            case "word" if not is_output:
                yield "word", _unquoted(token[0])
            case "joint":
                yield "joint", "|" if token[0] == "|&" else token[0]
            case "opening" | "closing" as kind:
                yield kind, token[0]
        is_output = token.lastgroup == "redirection" and ">" in token[0]


def calls(line: str) -> list[Call]:
    """Split a command line at its operators."""
    current = Call(";")
    found = [current]
    for kind, text in _tokens(line):
        match kind:
            case "word":
                current.words.append(text)
            case "joint":
                found.append(current := Call(text, current.within))
            case "opening":
                if text == "$(":
                    current.words.append("$()")  # What it prints is a word of this call.
                found.append(current := Call(current.joint, current))
            case "closing" if current.within:
                current = current.within
    return [call for call in found if call.words]


def _is_prefix(word: str) -> bool:
    return word in _WRAPPERS or bool(_ASSIGNMENT.match(word))


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word


def substitutes(text: str) -> bool:
    return "$(" in text or "`" in text


def does_nothing(line: str) -> bool:
    """Whether it only prints, waits or exits."""
    return not any(_is_real(call) or call.program in _FILTERS for call in _calls_in(_parse(line)))


def hides_failure(line: str, expected: int) -> bool:
    """Whether it exits as expected however its last real command ends, like `pytest | tee log`."""
    block = _parse(line)
    if not (real := list(filter(_is_real, _calls_in(block)))):
        return True
    return all(_Trial(real[-1], code).run(block, _Shell()) == expected for code in (0, 1))


@dataclass(slots=True)
class _Block:
    """A whole line, or what is in `(...)`, `{...}` or `sh -c`."""

    joint: str = ";"
    parts: list[Call | _Block] = field(default_factory=list)
    is_subshell: bool = True
    options: list[str] | None = None
    """Those of a new shell, which inherits none."""


def _parse(line: str, depth: int = 0) -> _Block:
    """Find the calls and blocks whose exit codes make the line's own."""
    call = Call(";")
    stack = [_Block(parts=[call])]
    unread = 0  # How many parentheses are open in a substitution, or past the deepest block.
    for kind, text in _tokens(line):
        has_room = depth + len(stack) < _DEEPEST
        if unread:
            unread += {"opening": 1, "closing": -1}.get(kind, 0)
        elif kind == "joint":
            stack[-1].parts.append(call := Call(text))
        elif text in ("(", "{") and call.words in ([], ["!"], ["time"]) and has_room:
            block = _Block(call.joint, [call := Call(";")], is_subshell=text == "(")
            stack[-1].parts[-1] = block
            stack.append(block)
        elif kind == "opening":
            call.words.append("$()")
            unread = 1
        elif len(stack) > 1 and (kind == "closing" or (text == "}" and not call.words)):
            _finish(stack.pop(), depth + len(stack))
            call = Call(";")  # It takes the words of a block's redirections, and is dropped.
        else:
            call.words.append(text)
    while len(stack) > 1:
        _finish(stack.pop(), depth + len(stack))
    return _finish(stack[0], depth)


def _finish(block: _Block, depth: int) -> _Block:
    """Drop empty calls, but for one after `&`, and read the scripts that shells are given."""
    block.parts = [
        _opened(part, depth) if isinstance(part, Call) else part
        for part in block.parts
        if isinstance(part, _Block) or part.words or part.joint == "&"
    ]
    return block


def _opened(call: Call, depth: int) -> Call | _Block:
    script = call.script
    if call.program not in _SHELLS or not script or depth >= _DEEPEST:
        return call
    options = list(takewhile(lambda word: word != script, call.invocation[1:]))
    return replace(_parse(script, depth + 1), joint=call.joint, options=options)


def _calls_in(block: _Block) -> Iterator[Call]:
    for part in block.parts:
        if isinstance(part, _Block):
            yield from _calls_in(part)
        else:
            yield part


def _is_real(call: Call) -> bool:
    """Whether its exit code may depend on the work."""
    program, arguments = call.program, call.invocation[1:]
    if not program:
        return any(map(substitutes, call.words))
    if program == "exit":
        return not all(re.fullmatch(r"[0-9]{1,3}|\$\?", word) for word in arguments)
    if program in _FILTERS and call.joint == "|":
        judging = _JUDGING_ARGUMENT.get(program)
        return judging is not None and any(map(judging.search, arguments))
    return program not in _IDLE and program not in _SETTINGS


@dataclass(slots=True)
class _Shell:
    code: int = 0
    has_exited: bool = False
    errexit: bool = False
    pipefail: bool = False
    traps_to_success: bool = False

    def set(self, options: Sequence[str]) -> None:
        for before, word in pairwise(["", *options]):
            if word in ("errexit", "pipefail"):
                setattr(self, word, before.startswith("-"))
            elif re.fullmatch(r"[-+][a-zA-Z]+", word) and "e" in word:
                self.errexit = word.startswith("-")

    def trap(self, action: str = "", *signals: str) -> None:
        if action.rstrip("; ").endswith("exit 0"):
            self.traps_to_success |= not {"EXIT", "0", "ERR"}.isdisjoint(signals)
        elif "exit" in action and "ERR" in signals:
            self.errexit = True


@dataclass(slots=True)
class _Trial:
    """A run that gets as far as the last real call, which ends with a given code."""

    last: Call
    code: int
    has_arrived: bool = False

    def run(self, block: _Block, shell: _Shell, *, is_tested: bool = False) -> int:
        """Give a block's exit code. Before `&&` or `||` it is tested, so `set -e` lets it fail."""
        if block.options is not None:
            shell, is_tested = _Shell(), False
            shell.set(block.options)
        elif block.is_subshell:
            shell = replace(shell, traps_to_success=False)
        for pipeline, after in _pipelines(block):
            passed_over = "&&" if shell.code else "||"
            if self.has_arrived and pipeline[0].joint == passed_over:
                continue
            tested = is_tested or after in ("&&", "||")
            is_forked = len(pipeline) > 1 or after == "&"
            codes = [
                self._part(part, replace(shell) if is_forked else shell, is_tested=tested)
                for part in pipeline
            ]
            if self.has_arrived and after != "&":
                shell.code = max(codes) if shell.pipefail else codes[-1]
                shell.has_exited |= bool(shell.code) and shell.errexit and not tested
            if shell.has_exited:
                break
        return 0 if shell.traps_to_success else shell.code

    def _part(self, part: Call | _Block, shell: _Shell, *, is_tested: bool) -> int:
        if isinstance(part, _Block):
            return self.run(part, shell, is_tested=is_tested)
        self.has_arrived |= part is self.last
        arguments = part.invocation[1:]
        match part.program:
            case "set":
                shell.set(arguments)
            case "trap":
                shell.trap(*arguments)
            case "exit":
                shell.has_exited = self.has_arrived
                if part is not self.last:
                    return shell.code if arguments in ([], ["$?"]) else _number(arguments[0])
            case "false":
                return 1
        return self.code if part is self.last else 0


def _number(word: str) -> int:
    return int(word) if re.fullmatch(r"[0-9]{1,3}", word) else 0


def _pipelines(block: _Block) -> Iterator[tuple[list[Call | _Block], str]]:
    """Yield each pipeline with the operator after it."""
    pipeline: list[Call | _Block] = []
    for part, following in pairwise([*block.parts, Call(";")]):
        pipeline.append(part)
        if following.joint != "|":
            yield pipeline, following.joint
            pipeline = []
