"""The links that a test's own source makes: in a comment, in its name, or with a marker."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from veriplan import Citation
from veriplan_trace.suite import Excerpt, FoundTest

_HINT = re.compile(r"(?:^|[#/*\"'\[!;-])[ \t]*@?req:", re.MULTILINE)
_LEAD = re.compile(r"""^(?:[\s#/*!;-]|[ru]?(?:"{3}|'{3}))*@?|(?:\s|\*+/|"{3}|'{3})*$""")
_BRACKETED = re.compile(r"\[(req|scenario):", re.IGNORECASE)
_BARE = re.compile(r"(req|scenario):(?!:)\s*(.+)", re.IGNORECASE)
_THEN_SCENARIO = re.compile(r"\s*[,;|]?\s+(?=scenario:)", re.IGNORECASE)
_MOST_READINGS = 16


class Tag(NamedTuple):
    """A title may end in a full stop or hold a `]`, so a tag has readings, the shortest first."""

    requirement: tuple[str, ...]
    scenario: tuple[str, ...]
    line: int


def may_have_tags(text: str) -> bool:
    """Tell cheaply whether a file is worth parsing."""
    lowered = text.lower()
    return "mark.requirement" in text or ("req:" in lowered and bool(_HINT.search(lowered)))


def comment_tags(comment: Excerpt) -> list[Tag]:
    """Read the lines that start with `req:`, and any `[req: ...]`. A `scenario:` may follow."""
    tags: list[Tag] = []
    previous = 0
    for number, line in enumerate(comment.text.split("\n"), comment.line):
        lowered = line.lower()
        for kind, readings in _parts(line) if "req:" in lowered or "scenario:" in lowered else ():
            if kind == "req":
                tags.append(Tag(readings, (), number))
            elif tags and number - previous <= 1:
                last = tags[-1] if tags[-1].scenario else tags.pop()
                tags.append(last._replace(scenario=readings))
            else:
                continue
            previous = number
    return tags


def tags_on(test: FoundTest) -> list[Tag]:
    """Read a test's comments. Those on neighbouring lines are read as one."""
    if not any("req:" in each.text.lower() for each in test.comments):
        return []
    blocks: list[Excerpt] = []
    for line, text in ((each.line, each.text.rstrip("\n")) for each in test.comments):
        if blocks and blocks[-1].line + blocks[-1].text.count("\n") + 1 == line:
            blocks[-1] = Excerpt(blocks[-1].line, f"{blocks[-1].text}\n{text}")
        else:
            blocks.append(Excerpt(line, text))
    return [tag for block in blocks for tag in comment_tags(block)]


def commented_tags(text: str) -> list[Tag]:
    """Find the tags on a file's lines that are plainly comments, whatever they are on."""
    lines = re.finditer(r"(?im)^[ \t]*(?:#|//|/?\*)[/*!]*[ \t]*[@\[]?req:.*", text)
    found = (Excerpt(text.count("\n", 0, each.start()) + 1, each[0]) for each in lines)
    return [tag for comment in found for tag in comment_tags(comment)]


def tags_in_runs(test: FoundTest) -> Iterator[Tag]:
    """Read the name tags and markers, which a run's results carry by themselves."""
    name = " ".join(test.run_names or test.names)
    if "[req:" in name.lower():
        yield from comment_tags(Excerpt(test.line, " ".join(name.split())))
    for decorator in test.decorators:
        if "mark.requirement" in decorator.text:
            yield from _markers(decorator)


def is_cited_on(citation: Citation, test: FoundTest) -> bool:
    """Whether a citation is in a comment or a name of this test or of its groups."""
    if any(0 <= citation.line - it.line <= it.text.rstrip().count("\n") for it in test.comments):
        return True
    written = rf"(?<![^\W_]){re.escape(citation.text)}(?![^\W_]|\.\d)"
    names = test.run_names or test.names
    named = any(
        re.search(written, each) for each in names[: None if citation.line >= test.span[0] else -1]
    )
    return named and citation.line <= test.line


def _parts(line: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    text = _LEAD.sub("", line)
    if _BARE.match(text):
        for found in filter(None, map(_BARE.match, _THEN_SCENARIO.split(text, maxsplit=1))):
            value = found[2].strip()
            yield found[1].lower(), tuple(dict.fromkeys((value.strip(".\"'`"), value)))
        return
    parts = _BRACKETED.split(text)
    for kind, rest in zip(parts[1::2], parts[2::2], strict=True):
        ends = [at for at, character in enumerate(rest) if character == "]"][:_MOST_READINGS]
        yield kind.lower(), tuple(rest[:end].strip() for end in ends or [len(rest)])


def _markers(decorator: Excerpt) -> Iterator[Tag]:
    """Read the arguments that are plain strings. Only a run can read the others."""
    import ast  # noqa: PLC0415
    import warnings  # noqa: PLC0415

    nodes: list[ast.AST] = []
    with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        nodes += ast.walk(ast.parse(decorator.text.removeprefix("@").strip()))
    for node in nodes:
        match node:
            case ast.Call(func=ast.Attribute(attr="requirement"), args=given, keywords=keywords):
                scenario = [each.value for each in keywords if each.arg == "scenario"]
                values = [getattr(each, "value", None) for each in (*given, *scenario)]
                if len(texts := [it for it in values if isinstance(it, str)]) == len(values):
                    for title in texts[: len(given)]:
                        yield Tag((title,), tuple(texts[len(given) :]), decorator.line)
