"""Telling from its source whether a test makes a check, is a stub, or is turned off.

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
    rb"(?i)assert|expect|should|verif|check|must|ensure|raises|warns|throws|rejects|snapshot"
    rb"|equal|match|^ok$|^t\.(?!(?:log|test|run|skip|todo|diagnostic|parallel|helper))|^require\."
)
_FAILS = re.compile(
    rb"(?i)\b(?:fail|fatal|panic|unwrap|(?:get|find)(?:All)?By)|^t\.error|\.assert_|\.should\b"
)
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
        elif not _swallows(each):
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


def is_switch(node: Node) -> bool:
    """Whether it is a mark that skips a test, or expects it to fail."""
    return node.type in ("decorator", "member_expression") and bool(_SWITCH.match(node.text or b""))


def is_stub(test: FoundTest) -> bool:
    """Whether it is only a place for a test that is still to be written."""
    rest, titles = _TITLE.subn("", test.body, count=1)
    return bool(_STUB.search(test.body) or (titles and not _UNWRITTEN.sub("", rest)))
