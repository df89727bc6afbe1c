"""Any text as Python source, laid out as ruff would leave it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence

WIDTH = 88
INDENT = "    "
_TOKEN = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s"'(\[]+|[(\[])\s*""")


def _columns(text: str) -> int:
    """Count high: any character beyond ASCII may be a wide one."""
    return 2 * len(text) - len(text.encode("ascii", "ignore"))


def _escaped(text: str, quote: str = "") -> Iterator[str]:
    for character in text:
        if character in ("\\", quote):
            yield f"\\{character}"
        else:
            yield character if character.isprintable() else ascii(character)[1:-1]


def _packed(pieces: Iterable[str], room: int) -> list[str]:
    lines = [""]
    for piece in pieces:
        if lines[-1] and _columns(lines[-1] + piece.rstrip()) > room:
            lines.append("")
        lines[-1] += piece
    return lines


def _filled(text: str, room: int, quote: str) -> list[str]:
    """Break between words, or inside a long one, but never inside an escape."""
    words = re.split("(?<= )", text)
    return _packed((part for word in words for part in _packed(_escaped(word, quote), room)), room)


def literal(text: str) -> str:
    """Write a string on one line, in the quotes that need fewer escapes."""
    quote = "'" if text.count('"') > text.count("'") else '"'
    return quote + "".join(_escaped(text, quote)) + quote


def _tokens(source: str, room: int) -> Iterator[str]:
    for token in _TOKEN.findall(source):
        if token[0] in "\"'" and _columns(token) > room:
            parts = _filled(ast.literal_eval(token), room - 5, '"')
            yield from ("(", *(f'"{part}" ' for part in parts[:-1]), f'"{parts[-1]}") ')
        else:
            yield token


def call(head: str, arguments: Sequence[str], indent: str = "", *, pin: bool = False) -> list[str]:
    """Write a call that the formatter keeps at any line length from 88 up.

    A trailing comma holds it open. What the formatter might lay out otherwise is pinned.
    """
    end = ")  # fmt: skip" if pin else ")"
    if _columns(line := f"{indent}{head}({', '.join(arguments)}{end}") <= WIDTH:
        return [line]
    inner, lines = indent + INDENT, []
    room = WIDTH - len(inner) - 1
    for argument in arguments:
        fits = _columns(argument) <= room
        lines += [argument] if fits else _packed(_tokens(argument, room), room)
        lines[-1] = f"{lines[-1].rstrip()},"
    end = ")  # fmt: skip" if len(lines) > len(arguments) else end
    return [f"{indent}{head}(", *(inner + line.rstrip() for line in lines), indent + end]


def is_plain(expression: str) -> bool:
    """Tell whether the formatter is sure to keep an expression's spelling."""
    usual = ast.unparse(ast.parse(expression, mode="eval")).replace("'", '"')
    return expression == usual and not re.search(r"\\|\*\*|\de\+|\bif\b|\bfor\b", expression)


def docstring(paragraphs: Iterable[Iterable[str]]) -> list[str]:
    """Quote paragraphs of lines. The first line must start with a letter."""
    lines: list[str] = []
    for paragraph in paragraphs:
        for text in paragraph:
            room = WIDTH - len(INDENT) - (0 if lines else 3)
            words = " ".join(text.split())
            if words:
                lines += _filled(words, room, quote='"' if '"""' in words else "")
        if lines[-1]:
            lines.append("")
    lines[0], lines[-1] = f'"""{lines[0]}', '"""'
    return [(INDENT + line).rstrip() for line in lines]
