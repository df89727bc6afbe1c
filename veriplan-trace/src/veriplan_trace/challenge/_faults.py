"""The faults that can be put into a Python file. Each changes a value or a decision.

Those that mostly crash are left out, as a crash says nothing of a test's checks.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

from veriplan_trace.strength import Edit

_OPPOSITES: dict[type, type] = {
    ast.Eq: ast.NotEq,
    ast.Lt: ast.GtE,
    ast.Gt: ast.LtE,
    ast.In: ast.NotIn,
    ast.Is: ast.IsNot,
    ast.Add: ast.Sub,
    ast.Mult: ast.FloorDiv,
    ast.And: ast.Or,
    ast.BitOr: ast.BitAnd,
}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_RIVALS = {"min": "max", "max": "min", "any": "all", "all": "any"}
_TIDIES = frozenset("strip lstrip rstrip lower upper casefold title replace copy resolve".split())
_WRAPS = frozenset("sorted reversed abs round".split())
_LOGS = re.compile(r"(?i)[\w.]*log\w*\.(debug|info|warning|warn|error|exception)\b")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_Node = ast.expr | ast.stmt


class Fault(NamedTuple):
    file: str
    node: _Node
    text: str
    """What takes the node's place."""
    lines: range
    """It runs if one of these does."""
    owners: tuple[str, ...]
    """The classes and functions around it, and at the top level the name that it defines."""
    at_import: bool
    """It is a constant or a default argument, and so takes effect when its file is imported."""
    worth: float
    """How likely its kind is to change a result, and not to crash."""


class Source:
    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.lines = text.split("\n")
        try:
            self.faults = list(self._in(ast.parse(text).body, (), inside=False))
        except (SyntaxError, ValueError, RecursionError):
            self.faults = []

    def edit(self, fault: Fault) -> Edit:
        first, last, after = self._spliced(fault, fault.text)
        return Edit(self.file, first, "\n".join(self.lines[first - 1 : last]), after)

    def broken(self, fault: Fault) -> str:
        """Give the whole text with the fault, and every other line where it was."""
        gap = "\n" * ((fault.node.end_lineno or 0) - fault.node.lineno)
        text = f"({fault.text if isinstance(fault.node, ast.expr) else ''}{gap})"
        first, last, after = self._spliced(fault, text)
        return "\n".join((*self.lines[: first - 1], after, *self.lines[last:]))

    def _spliced(self, fault: Fault, text: str) -> tuple[int, int, str]:
        node = fault.node
        first, last = node.lineno, node.end_lineno or node.lineno
        before = self.lines[first - 1].encode()[: node.col_offset].decode()
        return (
            first,
            last,
            before + text + self.lines[last - 1].encode()[node.end_col_offset :].decode(),
        )

    def _in(
        self, body: list[ast.stmt], owners: tuple[str, ...], *, inside: bool
    ) -> Iterator[Fault]:
        for each in body:
            whole = range(each.lineno, (each.end_lineno or 0) + 1)
            if isinstance(each, _FUNCTIONS):
                run = range(each.body[0].lineno, whole.stop)
                for value in filter(None, (*each.args.defaults, *each.args.kw_defaults)):
                    for node, text, worth in _changes(value):
                        yield Fault(
                            self.file, node, text, run, (*owners, each.name), not inside, worth
                        )
            if isinstance(each, (*_FUNCTIONS, ast.ClassDef)):
                nested = inside or isinstance(each, _FUNCTIONS)
                yield from self._in(each.body, (*owners, each.name), inside=nested)
                continue
            blocks = _blocks(each)
            own = range(each.lineno, max(blocks[0][0].lineno, each.lineno + 1)) if blocks else whole
            if inside:
                found = _of_statement(each)
                yield from (
                    Fault(self.file, it[0], it[1], own, owners, False, it[2]) for it in found
                )
            elif (name := _defined(each)) and (given := getattr(each, "value", None)):
                for node, text, worth in _changes(given):
                    yield Fault(self.file, node, text, range(0), (*owners, name), True, worth)
            for block in blocks:
                yield from self._in(block, owners, inside=inside)


def _blocks(statement: ast.stmt) -> list[list[ast.stmt]]:
    parts = (statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ()))
    found = (getattr(it, name, []) for it in parts for name in ("body", "orelse", "finalbody"))
    return list(filter(None, found))


def _defined(statement: ast.stmt) -> str:
    target = statement.targets[0] if isinstance(statement, ast.Assign) else None
    target = statement.target if isinstance(statement, ast.AnnAssign) else target
    return target.id if isinstance(target, ast.Name) and not target.id.startswith("__") else ""


def _of_statement(node: ast.stmt) -> Iterator[tuple[_Node, str, float]]:
    match node:
        case ast.Assert() | ast.Expr(ast.Constant()):
            return
        case ast.Expr(value) if _LOGS.match(ast.unparse(value)):
            yield node, "pass", 0.2
            return
        case ast.Expr(ast.Call() | ast.Await()) | ast.AugAssign() | ast.Delete():
            yield node, "pass", 1
        case ast.Raise() | ast.Break() | ast.Continue() | ast.Return(None):
            yield node, "pass", 1
        case ast.Assign([ast.Attribute() | ast.Subscript()]):
            yield node, "pass", 0.7
        case ast.Return(ast.Name() | ast.Attribute() | ast.Subscript() | ast.Call() as value):
            yield value, "object()", 0.7  # Even `assert result` would catch None.
        case ast.If(test) | ast.While(test):
            yield from _negated(test)
    for name, value in ast.iter_fields(node):
        for part in value if isinstance(value, list) else [value]:
            inner = part.context_expr if isinstance(part, ast.withitem) else part
            if isinstance(inner, ast.expr) and name not in ("annotation", "target", "targets"):
                yield from _changes(inner)


def _negated(test: ast.expr) -> Iterator[tuple[ast.expr, str, float]]:
    if not isinstance(test, ast.Compare | ast.Constant | ast.UnaryOp):
        yield test, ast.unparse(ast.UnaryOp(ast.Not(), test)), 1


def _changes(node: ast.expr) -> Iterator[tuple[ast.expr, str, float]]:
    """Yield a changed text for the expression or for a part of it, each with its worth."""
    yield from ((node, ast.unparse(new), worth) for new, worth in _variants(node))
    tests = [node.test] if isinstance(node, ast.IfExp) else []
    parts = [it for it in ast.iter_child_nodes(node) if not isinstance(node, ast.JoinedStr)]
    for part in parts:
        if isinstance(part, ast.comprehension):
            tests += part.ifs
            parts += (part.iter, *part.ifs)
        elif isinstance(part, ast.keyword):
            parts.append(part.value)
        elif isinstance(part, ast.expr):
            is_key = part is getattr(node, "slice", None) or part in getattr(node, "keys", ())
            yield from (
                (it, text, worth * (0.4 if is_key else 1)) for it, text, worth in _changes(part)
            )
    yield from (each for test in tests for each in _negated(test))


def _variants(node: ast.expr) -> Iterator[tuple[ast.expr, float]]:  # noqa: C901 (a case for each)
    def but(**fields: object) -> ast.expr:
        vars(changed := copy(node)).update(fields)
        return changed

    match node:
        case ast.Constant(bool(value)):
            yield ast.Constant(not value), 1
        case ast.Constant(int(value) | float(value)):
            yield ast.Constant(value + 1), 0.9
        case ast.Constant(str(value)):
            yield ast.Constant("XX"), 0.8 if value else 0.4
        case ast.JoinedStr():
            yield ast.Constant("XX"), 0.8
        case ast.Compare(_, [sign]):
            yield but(ops=[_OPPOSITES[type(sign)]()]), 1
        case ast.BinOp(left, ast.Add(), right) if isinstance(right, ast.JoinedStr | ast.List):
            yield left, 0.8
        case ast.BoolOp(sign) | ast.BinOp(_, sign) if type(sign) in _OPPOSITES:
            yield but(op=_OPPOSITES[type(sign)]()), 0.7
        case ast.UnaryOp(ast.Not() | ast.USub(), operand):
            yield operand, 1
        case ast.List([*rest, _]) | ast.Set([*rest, _]) if rest:
            yield but(elts=rest), 0.6
        case ast.Call(ast.Name(name)) if name in _RIVALS:
            yield but(func=ast.Name(_RIVALS[name])), 1
        case ast.Call(ast.Name(name), [first, *_]) if name in _WRAPS:
            yield first, 0.8
        case ast.Call(ast.Attribute(value, name)) if name in _TIDIES:
            yield value, 0.7
        case ast.Call(_, _, keywords):
            yield from (
                (but(keywords=[*keywords[:at], *keywords[at + 1 :]]), 0.5)
                for at in range(len(keywords))
            )
