"""Reading a shell command line, without running it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile, pairwise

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
SHELLS = {"sh", "bash", "dash", "zsh", "ksh"}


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
        if SHELLS.isdisjoint(word.rpartition("/")[2] for word in self.words):
            return None
        pairs = pairwise(self.words)
        return next((text for flag, text in pairs if re.fullmatch(r"-[a-z]*c", flag)), None)


def tokens(line: str) -> Iterator[tuple[str, str]]:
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
    for kind, text in tokens(line):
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
