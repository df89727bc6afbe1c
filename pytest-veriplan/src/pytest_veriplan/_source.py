"""Reading a test's source: which of its statements are checks, and which of them must run."""

from __future__ import annotations

import ast
import linecache
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from types import CodeType
from typing import NamedTuple

Definition = ast.FunctionDef | ast.AsyncFunctionDef
Name = tuple[str, ...]
"""A dotted name. It starts with "" where the receiver is some other expression."""

_ASSERTS = re.compile(r"_*assert|(no_)?(fn|re_)match_lines?|check_call$|check_returncode$")
_COMPARES = re.compile(
    r"assert_?(true|false|that|allclose|is|is_?not|(is_?)?(not_?)?(none|in|instance|regex)"
    r"|\w*equals?|greater|less)$",
    re.IGNORECASE,
)
_EXPECTS = {"raises", "warns", "deprecated_call", "RaisesGroup", "RaisesExc"}
_OPENS = re.compile(r"assert(Raises|Warns)(Regex)?$")
_CHECKERS = re.compile(r"check$|\w+_regression$")
"""The fixtures of pytest-check and pytest-regressions, whose methods are checks."""
_CATCH_ALL = {"AssertionError", "Exception", "BaseException", "NotImplementedError"}
"""To drop one of these is to pass when a check fails, or when the code is not written."""
_SIMPLE = {ast.Assert, ast.Assign, ast.Expr}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Site(NamedTuple):
    """A statement that is a check, or may be one, depending on what a name stands for."""

    calls: tuple[Name, ...] = ()
    """It is a check unless these are all the tests' own helpers, which are followed instead."""
    enters: tuple[Name, ...] = ()
    """It is a check if one of these holds an expectation, such as `pytest.raises(...)`."""

    @property
    def sure(self) -> bool:
        return not (self.calls or self.enters)


class Body:
    """The statements of one function."""

    def __init__(self, node: Definition, offset: int) -> None:
        self.node = node
        self.offset = offset
        """What to add to a node's line to get the file's."""

    @cached_property
    def sites(self) -> dict[int, Site]:
        """The checks, by each line on which one may start to run."""
        every = list(statements(self.node.body))
        # That a line has run does not show that what follows its `if` or `for` has.
        unseen = {it for each in every for it in _on_the_same_line(each)}
        return {
            line + self.offset: site
            for statement in every
            if statement not in unseen
            if statement.lineno + self.offset not in self.muffled and (site := self.site(statement))
            for line in _own_lines(statement)
        }

    @cached_property
    def muffled(self) -> set[int]:
        """The lines on which a failed check would be caught and dropped."""
        return {
            line + self.offset
            for each in statements(self.node.body)
            if isinstance(each, ast.Try | ast.With) and _muffles(each)
            for line in range(each.body[0].lineno, (each.body[-1].end_lineno or 0) + 1)
        }

    def inevitable(self) -> Iterator[ast.stmt]:
        """List the statements that have run if the function returned."""

        def walk(block: Sequence[ast.stmt]) -> Iterator[ast.stmt | None]:
            for each in block:
                yield each
                if type(each) in _SIMPLE:
                    continue
                match each:
                    case ast.With() | ast.AsyncWith() if not _muffles(each):
                        yield from walk(each.body)
                    case ast.Try(handlers=[]) if not _leaves(each.finalbody):
                        yield from walk(each.body)
                if _leaves([each]):
                    yield None

        return iter(walk(self.node.body).__next__, None)

    def site(self, statement: ast.stmt) -> Site | None:
        match statement:
            case ast.Assert(test=test):
                return None if _truthy(test) or self._foregone(test) else Site()
            case ast.If(test=test, body=body, orelse=orelse) if _fails(body) or _fails(orelse):
                return None if self._foregone(test) else Site()
            case ast.For(body=body, orelse=orelse) if _fails(body) or _fails(orelse):
                return Site()
            case ast.Try() if any(_fails(each) for each in _blocks(statement)):
                return Site()
            case ast.If() | ast.For() | ast.While() | ast.Try() if self._escapes(statement):
                return Site()
            case ast.With(items=items) | ast.AsyncWith(items=items):
                entered = [each.context_expr for each in items]
                called = [dotted(each.func) for each in entered if isinstance(each, ast.Call)]
                if any(name[-1] in _EXPECTS for name in called):
                    return Site()
                calls = tuple(name for name in called if _ASSERTS.match(name[-1]))
                enters = tuple(name for name in map(dotted, entered) if name[0])
                return Site(calls, enters) if calls or enters else None
            case ast.Expr(value) | ast.Assign(value=value) | ast.Return(ast.expr() as value):
                found = (each for each in ast.walk(value) if isinstance(each, ast.Call))
                calls = tuple(dotted(each.func) for each in found if self._is_check(each))
                return Site(calls) if calls else None
        return None

    def _escapes(self, statement: ast.stmt) -> bool:
        """Tell whether a statement may return before the function fails, as in a polling loop."""
        body = self.node.body
        if isinstance(statement, ast.If) and self._foregone(statement.test):
            return False
        return _fails(body[-1:]) and statement in body and _leaves([statement])

    def _is_check(self, call: ast.Call) -> bool:
        name = dotted(call.func)
        match call.func:
            case ast.Attribute(ast.Call(func, args)) if dotted(func)[-1] == "expect":
                return not all(map(self._constant, args))
        if name[-1] in _EXPECTS:
            return len(call.args) > 1  # With a function to call; alone, it awaits a `with`.
        if opens := _OPENS.match(name[-1]):
            return len(call.args) > 1 + bool(opens[2])
        if name[-1] == "assertTrue" and call.args and _truthy(call.args[0]):
            return False
        soft = len(name) == 2 and _CHECKERS.match(name[0])
        if not (soft or _ASSERTS.match(name[-1])):
            return False
        if not (call.args and (soft or _COMPARES.match(name[-1]))):
            return True
        operands = call.args[:1] if name[-1] in ("assertTrue", "assertFalse") else call.args[:2]
        return not (all(map(self._foregone, operands)) or _same(operands))

    def _foregone(self, test: ast.expr) -> bool:
        """Tell whether the code under test has no say in an expression's truth."""
        match test:
            case ast.BoolOp(ast.Or(), values) if any(map(_truthy, values)):
                return True
            case ast.BoolOp(values=values):
                return all(map(self._foregone, values))
            case ast.Compare(left, [ast.Eq() | ast.Is()], [right]) if _same([left, right]):
                return True
        return self._constant(test)

    def _constant(self, value: ast.expr) -> bool:
        match value:
            case ast.Name(name):
                return name in self._constants
            case ast.Call(ast.Name("bool" | "len" | "str" | "int"), [argument]):
                return self._constant(argument)
            case ast.Call() | ast.Attribute() | ast.Await():
                return False
        parts = ast.iter_child_nodes(value)
        return all(self._constant(each) for each in parts if isinstance(each, ast.expr))

    @cached_property
    def _constants(self) -> set[str]:
        """The variables that are given a literal, and never anything else."""
        literal = Counter(
            each.targets[0].id
            for each in self.node.body
            if isinstance(each, ast.Assign)
            and isinstance(each.value, ast.Constant)
            and isinstance(each.targets[0], ast.Name)
        )
        for each in ast.walk(self.node) if literal else ():
            match each:
                case ast.Name(name, ast.Store()) | ast.arg(name):
                    literal[name] -= 1
                case ast.Global(names) | ast.Nonlocal(names):
                    literal.subtract(names)
        return {name for name, left in literal.items() if left == 0}


def body_of(code: CodeType) -> Body | None:
    """Parse a function alone, which is much quicker than its file. None if it has no source."""
    lines, start = linecache.getlines(code.co_filename), code.co_firstlineno - 1
    if code.co_name.startswith("<") or not 0 <= start < len(lines):
        return None
    margin = lines[start].removesuffix(lines[start].lstrip())
    inside = (f"{margin} ", f"{margin}\t", f"{margin})")
    end = max((line for *_, line in code.co_lines() if line), default=start + 1)
    # The first line that is no deeper ends the function, unless it is within a string or brackets.
    for stop in range(end, len(lines) + 1):
        if stop < len(lines) and (lines[stop].startswith(inside) or _is_blank(lines[stop])):
            continue
        with suppress(SyntaxError, ValueError):
            top = parse("".join(["if 1:\n" if margin else "\n", *lines[start:stop]])).body[0]
            node = top.body[0] if isinstance(top, ast.If) else top
            if sys.flags.optimize and "@pytest_ar" not in code.co_names:
                _WithoutAsserts().visit(node)
            return Body(node, start - 1) if isinstance(node, Definition) else None
    return None


class _WithoutAsserts(ast.NodeTransformer):
    """`python -O` drops each `assert` that pytest has not rewritten."""

    def visit_Assert(self, node: ast.Assert) -> ast.Pass:
        return ast.copy_location(ast.Pass(), node)


def parse(text: str | bytes) -> ast.Module:
    """Parse code whose warnings Python has given already."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)


def dotted(value: ast.expr) -> Name:
    match value:
        case ast.Name(name):
            return (name,)
        case ast.Attribute(receiver, name):
            return (*dotted(receiver), name)
    return ("",)


def statements(block: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """Walk a block, but not the functions and classes that it defines."""
    for each in block:
        yield each
        for inner in () if isinstance(each, _SCOPES) else _blocks(each):
            yield from statements(inner)


def _blocks(statement: ast.stmt) -> list[list[ast.stmt]]:
    if isinstance(statement, ast.If | ast.While) and isinstance(statement.test, ast.Constant):
        return [statement.body if statement.test.value else statement.orelse]
    clauses = (*getattr(statement, "handlers", ()), *getattr(statement, "cases", ()))
    own = (getattr(statement, name, None) for name in ("body", "orelse", "finalbody"))
    return [*filter(None, own), *(each.body for each in clauses)]


def _own_lines(statement: ast.stmt) -> range:
    """Give the lines of a statement without those of its blocks; of a `try`, its first ones."""
    body = getattr(statement, "body", None)
    if not body:
        return range(statement.lineno, (statement.end_lineno or statement.lineno) + 1)
    last = body[0].lineno - (not isinstance(statement, ast.Try))
    return range(statement.lineno, max(last, statement.lineno) + 1)


def _on_the_same_line(statement: ast.stmt) -> list[ast.stmt]:
    match statement:
        case ast.If(head, body) | ast.While(head, body) | ast.For(iter=head, body=body):
            return [each for each in body if each.lineno == head.end_lineno]
    return []


def _is_blank(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def _leaves(block: Sequence[ast.stmt]) -> bool:
    return any(isinstance(each, ast.Return) for each in statements(block))


def _fails(block: Sequence[ast.stmt]) -> bool:
    """Tell whether a block fails the test. The check is then the choice not to run it."""
    for each in block:
        match each:
            case ast.Assert(ast.Constant(value)) if not value:
                return True
            case ast.Expr(ast.Call(func)) if dotted(func) in (
                ("fail",),
                ("pytest", "fail"),
                ("self", "fail"),
            ):
                return True
            case ast.Raise(ast.Call(ast.Name("AssertionError")) | ast.Name("AssertionError")):
                return True
    return False


def _muffles(statement: ast.Try | ast.With | ast.AsyncWith) -> bool:
    def broad(kinds: Sequence[ast.expr]) -> bool:
        flat = (each for kind in kinds for each in getattr(kind, "elts", [kind]))
        return any(dotted(each)[-1] in _CATCH_ALL for each in flat)

    def passes_on(block: Sequence[ast.stmt]) -> bool:
        return _fails(block) or any(isinstance(each, ast.Raise) for each in statements(block))

    if isinstance(statement, ast.Try):
        catching = (it for it in statement.handlers if it.type is None or broad([it.type]))
        return any(not passes_on(first.body) for first in islice(catching, 1))
    calls = (it.context_expr for it in statement.items if isinstance(it.context_expr, ast.Call))
    return any(dotted(each.func)[-1] == "suppress" and broad(each.args) for each in calls)


def _truthy(value: ast.expr) -> bool:
    """Tell whether an expression is true whatever its parts are."""
    match value:
        case ast.Tuple(parts) | ast.List(parts) | ast.Set(parts):
            return any(not isinstance(each, ast.Starred) for each in parts)
        case ast.Dict(keys):
            return any(keys)
        case ast.Constant(constant):
            return bool(constant)
    return isinstance(value, ast.JoinedStr | ast.Lambda | ast.GeneratorExp)


def _same(operands: Sequence[ast.expr]) -> bool:
    """Tell whether two operands are one variable. Two like calls may well differ."""
    names = list(map(dotted, operands))
    return len(names) == 2 and names[0] == names[1] and bool(names[0][0])
