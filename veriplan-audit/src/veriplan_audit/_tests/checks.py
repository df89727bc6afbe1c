"""Telling from its source what checks and cases a test has, and if it is a stub or turned off.

This serves where the runner cannot say. In doubt it finds a check, so as to raise no false alarm.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from veriplan_trace.properties import STUB_REASON
from veriplan_trace.suite import FoundTest

if TYPE_CHECKING:
    from tree_sitter import Node

_CALLS = ("call", "call_expression", "method_invocation", "macro_invocation")
_ARGUMENTS = ("argument_list", "arguments", "token_tree")
_FUNCTIONS = ("arrow_function", "function_expression", "func_literal", "lambda_expression")
_COMPARES = re.compile(
    rb"(?i)assert|expect|should|verif|must|ensure|raises|warns|throws|rejects|snapshot|equal|match"
    rb"|check(?!(?-i:[a-z]))|^ok$|^require\."
    rb"|^t\.(?!(?:log|test|run|skip|todo|diagnostic|parallel|helper))"
)
_FAILS = re.compile(
    rb"(?i)\b(?:fail|fatal|panic|unwrap|(?:get|find)(?:All)?By)|^t\.error|\.assert_|\.should\b"
    rb"|^expect\.(?:has)?assertions$|^t\.plan$"
)
_STOPS = re.compile(rb"\b(?:throw|raise|fail)\b")
_GUARDS = re.compile(rb"\b(?:throw|raise|fail|done|assert\w*|expect|should)\b")
_LATER = re.compile(rb"(?s)^(?!cy\b).*\.(?:then|catch|finally|rejects|doesNotReject)$|^setTimeout$")
_WAITS = re.compile(rb"\b(?:await|return|tick)\b|Timers")
_HAS_CASES = re.compile(rb"\.(?:parametrize|each|for)$")
_TABLES = ("list", "tuple", "array")
_SWITCH = re.compile(
    rb"@(?:\w+\.)*(?:skip|xfail|expectedFailure)\b|(?:it|test)(?:\.\w+)*\.(?:skip|fails|failing)$"
)
_STUB = re.compile(rf"""skip\(\s*["']{STUB_REASON}["']|^(?:it|test)\.todo\b""")
_TITLE = re.compile(
    r"""(?s)^.*?\bdef \w+\(.*?\).*?:|^[\w.]+\(\s*(["'`]).*?\1(?:.*?(?:=>|function\s*\(.*?\)))?"""
)
_UNWRITTEN = re.compile(
    r'''#.*|//.*|"""(?s:.*?)"""|\bpass\b|\.\.\.|\bassert (?:False|0)\b.*'''
    r"|(?:raise NotImplementedError|throw new Error|(?:\w+\.)?(?:skip|skipTest|fail))\b.*|\W"
)


def count_checks(node: Node) -> int:
    """Count the checks in a piece of source. One that compares only constants is none."""
    count, stack = 0, [node]
    while stack:
        each = stack.pop()
        if each.type == "assert_statement":
            count += _has_name(each)
        elif _may_fail(each):
            count += 1
        elif not (_swallows(each) or _needs_an_error(each) or _comes_too_late(each)):
            stack += _until_return(each)
    return count


def _may_fail(node: Node) -> bool:
    if node.type == "member_expression":
        return b".should." in (node.text or b"")
    throws = node.type in ("raise_statement", "throw_statement")
    return throws or (node.type in _CALLS and _is_check(node))


def _until_return(node: Node) -> list[Node]:
    children = node.named_children
    kinds = [each.type for each in children]
    return children[: kinds.index("return_statement") + 1 if "return_statement" in kinds else None]


def _swallows(node: Node) -> bool:
    """Whether it is a `try` whose `catch` is empty."""
    handler = node.child_by_field_name("handler") if node.type == "try_statement" else None
    body = handler.child_by_field_name("body") if handler else None
    return body is not None and all(each.type == "comment" for each in body.named_children)


def _needs_an_error(node: Node) -> bool:
    """Whether it looks at an error, and the test passes just as well if there is none."""
    if node.type not in ("catch_clause", "except_clause", "arguments") or not node.parent:
        return False
    tried = node.parent.named_children[0].text or b""
    if node.type == "arguments" and not tried.endswith(b".catch"):
        return False
    return not (_GUARDS.search(tried) or _STOPS.search(node.text or b""))


def _comes_too_late(node: Node) -> bool:
    """Whether it leaves its checks to a promise or a timer, for which its test does not wait."""
    if node.type != "expression_statement" or node.named_children[0].type != "call_expression":
        return False
    block, callee = node.parent, node.named_children[0].named_children[0]
    given = block.parent.child_by_field_name("parameters") if block and block.parent else None
    if not (block and given) or given.named_children or not _LATER.search(callee.text or b""):
        return False  # A parameter may be the test's `done`.
    return not _WAITS.search((block.text or b"")[node.end_byte - block.start_byte :])


def _is_check(call: Node) -> bool:
    given = [it for it in call.children if it.type in _ARGUMENTS]
    end = given[0].start_byte if given else call.end_byte
    callee = (call.text or b"")[: end - call.start_byte]
    if re.match(rb"(?:it|test|describe)\b", callee):
        return False
    if callee == b"expect" and call.parent and call.parent.type == "expression_statement":
        return False  # It has no matcher.
    if _FAILS.search(callee):
        return True
    lists = list(given)
    while (call := call.named_children[0]).named_children:  # `expect(x).toBe(1)` has two.
        lists += (it for it in call.children if it.type in _ARGUMENTS)
    return bool(_COMPARES.search(callee)) and any(map(_has_name, lists))


def _has_name(node: Node) -> bool:
    stack = [node]
    while stack:
        if (each := stack.pop()).type in ("identifier", "this", "self", *_FUNCTIONS):
            return True
        stack += each.named_children
    return False


def case_table(node: Node) -> Node | None:
    """Give the cases of a call of `parametrize` or `each`: a list, or the name of one."""
    if node.type not in _CALLS or not _HAS_CASES.search(node.children[0].text or b""):
        return None
    if (given := node.children[-1]).type == "template_string":
        return given
    return next(
        (it for it in given.named_children[::-1] if it.type in (*_TABLES, "identifier")), None
    )


def count_cases(table: Node) -> int:
    """Count the rows of a table that is written out. Any other has none."""
    if table.type == "template_string":
        return sum(b"${" in line for line in (table.text or b"").splitlines())
    rows = [it.type for it in table.named_children if it.type != "comment"]
    return (
        len(rows) if table.type in _TABLES and not {"list_splat", "spread_element"} & {*rows} else 0
    )


def is_switch(node: Node) -> bool:
    """Whether it is a mark that skips a test, or expects it to fail."""
    return node.type in ("decorator", "member_expression") and bool(_SWITCH.match(node.text or b""))


def is_stub(test: FoundTest) -> bool:
    """Whether it is only a place for a test that is still to be written."""
    rest, titles = _TITLE.subn("", test.body, count=1)
    return bool(_STUB.search(test.body) or (titles and not _UNWRITTEN.sub("", rest)))
