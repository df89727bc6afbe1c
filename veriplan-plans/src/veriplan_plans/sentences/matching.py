"""The table of wordings as a trie, which grows only as far as sentences walk it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from veriplan_plans.sentences.wordings import MACROS, ROWS, Role, Row

_Part = str | tuple["_Parts", ...]
"""A word or a slot; or a choice."""
_Parts = tuple[_Part, ...]


@cache
def _parts(wording: str) -> _Parts:
    """Parse a wording. An optional part is a choice, one way of which is empty."""
    open_choices: list[list[list[_Part]]] = [[[]]]
    for piece in re.findall(r"[()\[\]|]|[^\s()\[\]|]+", wording):
        if piece in "([":
            open_choices.append([[]])
        elif piece == "|":
            open_choices[-1].append([])
        elif piece in ")]":
            ways = [*map(tuple, open_choices.pop()), *([()] if piece == "]" else [])]
            open_choices[-1][-1].append(tuple(ways))
        else:
            open_choices[-1][-1].append(piece)
    return tuple(open_choices[0][0])


def _openings(parts: _Parts) -> Iterator[tuple[str, _Parts]]:
    """Yield each word or slot that can come first, with the rest. An empty word is the end."""
    if not parts:
        yield "", ()
    elif not isinstance(first := parts[0], str):
        for way in first:
            yield from _openings(way + parts[1:])
    elif first.startswith("<"):
        yield from _openings(_parts(MACROS[first[1:-1]]) + parts[1:])
    else:
        yield first, parts[1:]


def spellings(wording: str) -> Iterator[tuple[str, ...]]:
    """Yield every run of words and slots that a wording stands for."""
    pending: list[tuple[tuple[str, ...], _Parts]] = [((), _parts(wording))]
    while pending:
        words, parts = pending.pop()
        for word, rest in reversed(list(_openings(parts))):
            if word:
                pending.append(((*words, word), rest))
            else:
                yield words


def example(row: Row, words: Sequence[str]) -> str:
    """Put one spelling of a wording into its row's example."""
    before, fillers, after = re.split("[<>]", row.example)
    slots = iter(fillers.split("|"))
    said = " ".join(next(slots) if word[0] == "{" else word for word in words)
    text = re.sub(r" (?=[,:]|'s)", "", f"{before}{said}{after}.").replace("- >", "->")
    return text[0].upper() + re.sub(r"\b(shall|must)\b", lambda it: it[0].upper(), text[1:])


class Node:
    """What is left of some wordings, each with its sense, after the same first words."""

    def __init__(self) -> None:
        self.rests: list[tuple[_Parts, str]] = []

    @cached_property
    def edges(self) -> dict[str, Node]:
        edges: dict[str, Node] = {}
        for parts, sense in self.rests:
            for word, rest in _openings(parts):
                if word not in edges:
                    edges[word] = Node()
                edges[word].rests.append((rest, sense))
        return edges

    @cached_property
    def senses(self) -> tuple[str, ...]:
        """Those of the wordings that end here."""
        ended = self.edges.get("")
        return tuple(dict.fromkeys(sense for _, sense in ended.rests)) if ended else ()

    @cached_property
    def slots(self) -> tuple[tuple[str, Node], ...]:
        return tuple((key[1:-1], node) for key, node in self.edges.items() if key[:1] == "{")


@cache
def trie(role: Role) -> Node:
    root = Node()
    root.rests += (
        (_parts(wording), row.sense) for row in ROWS if row.role == role for wording in row.each
    )
    return root
