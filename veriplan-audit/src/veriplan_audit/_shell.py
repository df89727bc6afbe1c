"""Reading a shell command line, without running it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, pairwise

_TOKEN = re.compile(
    r"""
      (?P<comment> \#.* )
    | (?P<redirection> \d? (?: >[>&|]? | <[<&]? ) | &>>? )
    | (?P<opening> \$?\( )
    | (?P<closing> \) )
    | (?P<joint> && | \|\| | [;&|] )
    | (?P<word> (?: \\. | '[^']*' | "(?:[^"\\]|\\.)*" | `[^`]*` | (?!\$\()[^\s;&|()<>] )+ )
    """,
    re.VERBOSE,
)
_ASSIGNMENT = re.compile(r"\w+=")
_WRAPPERS = {"env", "command", "exec", "time", "!", "{"}
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh"}
_ALWAYS_SUCCEED = {"true", ":", "echo", "printf", "sleep", "pwd"}
_IDLE = {*_ALWAYS_SUCCEED, "false", "exit", "cd", "}"}
_FILTERS = {"tee", "cat", "head", "tail", "sort", "uniq", "wc", "cut", "tr", "sed"}


@dataclass(slots=True, eq=False)
class Call:
    """One program with its arguments."""

    joint: str
    """The operator before it."""
    within: Call | None = None
    """The call in whose parentheses it stands."""
    substituted: bool = False
    """It is inside `$(...)`."""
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


def calls(line: str) -> list[Call]:
    """Split a command line at its operators. One that ends in `&` ends in a call with no words."""
    current, is_output = Call(";"), False
    found = [current]
    for token in _TOKEN.finditer(line):
        match token.lastgroup:
            case "word" if not is_output:
                current.words.append(_unquoted(token[0]))
            case "joint":
                found.append(current := Call(token[0], current.within, current.substituted))
            case "opening":
                if token[0] == "$(":
                    current.words.append("$()")  # What it prints is a word of this call.
                substituted = current.substituted or token[0] == "$("
                found.append(current := Call(current.joint, current, substituted))
            case "closing" if current.within:
                current = current.within
        is_output = token.lastgroup == "redirection" and ">" in token[0]
    return [call for call in found if call.words or (call is found[-1] and call.joint == "&")]


def _is_prefix(word: str) -> bool:
    return word in _WRAPPERS or bool(_ASSIGNMENT.match(word))


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word


def does_nothing(line: str) -> bool:
    """Whether a command line only prints, waits or exits."""
    return all(call.program in _IDLE for call in _outer_calls(line))


def hides_failure(line: str) -> bool:
    """Whether it succeeds though its last real command fails, as `pytest | tee log` does."""
    found = list(_outer_calls(line))
    if any(call.program in ("set", "trap") for call in found):
        return False
    while found and found[-1].joint == "&&" and _succeeds(found[-1]):
        found.pop()
    if len(found) < 2 or _may_exit_early(found[:-1]):
        return False
    last = found[-1]
    return _succeeds(last) or (last.joint == "|" and last.program in _FILTERS)


def _outer_calls(line: str) -> Iterator[Call]:
    """Yield the calls whose exit codes make the line's own."""
    for call in calls(line):
        if call.substituted:
            continue
        if call.program in _SHELLS and call.script and not _has_shell_options(call):
            inner = list(_outer_calls(call.script))
            if inner:
                inner[0].joint = call.joint
            yield from inner
        else:
            yield call


def _has_shell_options(call: Call) -> bool:
    """`-e` and `-o pipefail` change which failures count."""
    return call.invocation[1] not in ("-c", "-lc")


def _succeeds(call: Call) -> bool:
    return call.program in _ALWAYS_SUCCEED or call.invocation == ["exit", "0"] or not call.words


def _may_exit_early(found: Sequence[Call]) -> bool:
    return any("exit" in call.words and not _succeeds(call) for call in found)
