"""A shell script as a small tree, made from the one that tree-sitter-bash gives."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import dropwhile, pairwise
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh"})
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_PREFIXES = {"env", "command", "exec", "time"}
_DEEPEST = 60
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_SIMPLE = {"command", "declaration_command", "variable_assignments", "unset_command"}


@dataclass(frozen=True, eq=False)
class Call:
    """One program with its arguments. They are unquoted, but `$name` and `$(...)` are kept."""

    words: tuple[str, ...]
    inner: tuple[Part, ...] = ()
    """What its substitutions run."""
    piped: bool = False
    """It reads another command's output."""

    @property
    def invocation(self) -> list[str]:
        """Its words from the program on."""
        return list(dropwhile(lambda it: it in _PREFIXES or ASSIGNMENT.match(it), self.words))

    @property
    def program(self) -> str:
        return next(iter(self.invocation), "").rpartition("/")[2]


@dataclass(frozen=True, eq=False)
class Block:
    parts: tuple[Part, ...] = ()
    kind: Literal["group", "subshell", "shell", "pipeline", "background", "not", "case"] = "group"
    """A `shell` is a new one, as `sh -c` starts. A `case` runs one of its parts, or none."""
    options: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    """The files that its output is sent to."""


@dataclass(frozen=True, eq=False)
class Branch:
    """`if`, `&&` or `||`. A missing side of the last two leaves the condition's exit code."""

    condition: Part
    then: Part | None
    otherwise: Part | None


@dataclass(frozen=True, eq=False)
class Loop:
    body: Part
    condition: Part | None = None
    variable: str = ""
    values: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    body: Part


Part = Call | Block | Branch | Loop | Function


@cache
def _parser() -> Parser:
    import tree_sitter_bash  # noqa: PLC0415
    from tree_sitter import Language, Parser  # noqa: PLC0415

    return Parser(Language(tree_sitter_bash.language()))


class _UnreadError(Exception):
    """It is not shell, or is nested too deeply."""


@lru_cache(maxsize=256)
def parse(script: str) -> Block | None:
    """Read a command line or a script's text. None if that cannot be done."""
    try:
        return _script(script, 0)
    except _UnreadError:
        return None


def children(part: Part) -> Iterable[Part]:
    match part:
        case Block(parts):
            return parts
        case Branch(condition, then, otherwise):
            return filter(None, (condition, then, otherwise))
        case Loop(body, condition):
            return filter(None, (condition, body))
        case Function(body=body):
            return (body,)
    return ()


def _script(script: str, depth: int) -> Block:
    root = _parser().parse(script.encode(errors="replace")).root_node
    if root.has_error:
        raise _UnreadError
    return _sequence(root.children, depth)


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _sequence(nodes: list[Node], depth: int) -> Block:
    parts: list[Part] = []
    for node in nodes:
        if node.type == "&" and parts:
            parts[-1] = Block((parts[-1],), "background")
        elif node.is_named and node.type != "comment":
            parts.append(_part(node, depth + 1))
    return Block(tuple(parts))


def _part(node: Node, depth: int, *, piped: bool = False) -> Part:
    if depth > _DEEPEST:
        raise _UnreadError
    field, named = node.child_by_field_name, [it for it in node.named_children if not it.is_extra]
    match node.type:
        case "list":
            first, second = (_part(each, depth + 1) for each in (named[0], named[-1]))
            both = any(each.type == "&&" for each in node.children)
            return Branch(first, second, None) if both else Branch(first, None, second)
        case "pipeline":
            parts = (_part(it, depth + 1, piped=piped or at > 0) for at, it in enumerate(named))
            return Block(tuple(parts), "pipeline")
        case "negated_command":
            return Block((_part(named[0], depth + 1),), "not")
        case "subshell":
            return Block(_sequence(node.children, depth).parts, "subshell")
        case "compound_statement" | "do_group" if node.children[0].type != "((":
            return _sequence(node.children, depth)
        case "redirected_statement":
            return _redirected(node, depth, piped=piped)
        case "if_statement":
            return _if(node.children, depth)
        case "for_statement" | "c_style_for_statement" | "while_statement":
            return _loop(node, depth)
        case "case_statement":
            items = (each.children for each in named if each.type == "case_item")
            return Block(tuple(_sequence(_after(each, ")"), depth) for each in items), "case")
        case "function_definition":
            return Function(_text(field("name")), _part(field("body") or named[-1], depth + 1))
    return _call(node, depth, piped=piped)


def _after(nodes: list[Node], kind: str) -> list[Node]:
    return list(dropwhile(lambda each: each.type != kind, nodes))[1:]


def _if(nodes: list[Node], depth: int) -> Part:
    if depth > _DEEPEST:
        raise _UnreadError
    rest = _after(nodes, "then")
    clauses = [each for each in rest if each.type in ("elif_clause", "else_clause")]
    otherwise: Part = Call(("true",))
    if clauses and clauses[0].type == "elif_clause":
        otherwise = _if([*clauses[0].children, *clauses[1:]], depth + 1)
    elif clauses:
        otherwise = _sequence(clauses[0].children, depth)
    then = _sequence([each for each in rest if each not in clauses], depth)
    return Branch(_sequence(nodes[: len(nodes) - len(rest)], depth), then, otherwise)


def _loop(node: Node, depth: int) -> Loop:
    body = _part(node.child_by_field_name("body") or node.children[-1], depth + 1)
    if node.type == "while_statement":
        condition = _sequence(node.children_by_field_name("condition"), depth)
        until = node.children[0].type == "until"
        return Loop(body, Block((condition,), "not") if until else condition)
    values = tuple(map(_word, node.children_by_field_name("value")))
    return Loop(body, variable=_text(node.child_by_field_name("variable")), values=values)


def _redirected(node: Node, depth: int, *, piped: bool) -> Block:
    body = node.child_by_field_name("body")
    outputs = (
        _word(file)
        for each in node.children_by_field_name("redirect")
        if each.type == "file_redirect" and any(">" in it.type for it in each.children)
        for file in each.children_by_field_name("destination")[:1]
    )
    return Block((_part(body, depth + 1, piped=piped),) if body else (), outputs=tuple(outputs))


def _call(node: Node, depth: int, *, piped: bool) -> Part:
    words = [_word(node)] if node.type == "variable_assignment" else ["test", _text(node)]
    if node.type in _SIMPLE:
        words = [_word(each) for each in node.children if "redirect" not in each.type]
    inner = tuple(_sequence(each.children, depth + 1) for each in _substitutions(node))
    call = Call(tuple(words), inner, piped)
    if call.program in SHELLS:
        arguments = call.invocation[1:]
        for at, (flag, script) in enumerate(pairwise(arguments), 1):
            if re.fullmatch(r"-[a-z]*c", flag):
                return Block(_script(script, depth + 1).parts, "shell", tuple(arguments[:at]))
    return call


def _substitutions(node: Node) -> Iterator[Node]:
    stack = node.named_children[::-1]
    while stack:
        if (each := stack.pop()).type in _SUBSTITUTIONS:
            yield each
        else:
            stack += each.named_children[::-1]


def _word(node: Node) -> str:
    text = _text(node)
    match node.type:
        case "word":
            return re.sub(r"\\(.)", r"\1", text)
        case "raw_string":
            return text[1:-1]
        case "string":
            return re.sub(r'\\(["\\$`])', r"\1", text[1:-1])
        case "concatenation" | "command_name" | "variable_assignment":
            return "".join(map(_word, node.children))
    return text
