"""Rust's `#[test]`, and the attributes that stand in for it, such as `#[tokio::test]`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from veriplan_trace.suite._data import Case, Fit, FoundTest, Language
from veriplan_trace.suite._syntax import Declaration, Source

if TYPE_CHECKING:
    from tree_sitter import Node

_TEST = re.compile(r"#\[\s*(?:\w+::)*(?:\w*test|test_case|test_matrix|quickcheck)\s*[](]")
_TARGETS = re.compile(r"(?:^|.*/)(?:src/bin|benches|examples)/([^/]+)/?(.*)")


def find(path: str, text: str) -> Iterator[FoundTest]:
    if "test" not in text and "quickcheck" not in text:
        return iter(())
    source = Source(path, text)
    return source.tests(_declarations(source), rb"/[/*]")


def _declarations(source: Source) -> Iterator[Declaration]:
    stack = [(source.root, source.whole)]
    while stack:
        holder, group = stack.pop()
        attributes: list[Node] = []
        for node in holder.named_children:
            if node.type == "attribute_item":
                attributes.append(node)
            elif node.type.endswith("comment"):
                if source.text(node).startswith(("//!", "/*!")):
                    group.comments.append(source.excerpt(node))
            else:
                if node.type in ("function_item", "mod_item"):
                    first, is_test = next(iter(attributes), None), node.type == "function_item"
                    found = source.declare(node, is_test=is_test, first=first)
                    found.decorators = list(map(source.excerpt, attributes))
                    if not is_test and (body := node.child_by_field_name("body")):
                        stack.append((body, found))
                        yield found
                    elif is_test and any(_TEST.match(each.text) for each in found.decorators):
                        yield found
                attributes = []


def _place(file: str) -> tuple[str, list[str]]:
    """Give a file's target, if that is not the crate's own, and the modules that lead to it."""
    path = file.removesuffix(".rs")
    if found := _TARGETS.fullmatch(path):
        target, modules = found[1], found[2]
    elif "/src/" in f"/{path}":
        target, modules = "", f"/{path}".rpartition("/src/")[2]
    else:
        target, _, modules = f"/{path}".partition("/tests/")[2].partition("/")
    return target, [each for each in modules.split("/") if each not in ("", "lib", "main", "mod")]


def fit(test: FoundTest, case: Case) -> Fit:
    """nextest writes the crate and target as the class. libtest writes the modules there."""
    target, modules = _place(test.file)
    wanted = [*modules, *(each.removeprefix("r#") for each in test.names)]
    name, owner = case.name.replace("r#", "").split("::"), case.classname.split("::")
    # A test with parameters becomes a module of cases, so more may follow its name.
    if name[: len(wanted)] == wanted and owner[0] not in ("crate", "integration"):
        ours = [test.package or owner[0], *filter(None, [target])]
        given = [each.rpartition("/")[2] for each in owner]
        if given == ours or (not target and given[0] == ours[0] and "::bin/" in case.classname):
            return Fit.EXACT
    path = name if owner[0] in ("crate", "integration", "") else [*owner, *name]
    if path[: len(wanted)] == wanted:
        return Fit.PATTERN
    # `#[path]`, `include!` or a target with a name of its own puts a file somewhere else.
    elsewhere = test.package and owner[0] != test.package and len(name) > 1
    return Fit.POSSIBLE if wanted[-1] in name[-2:] and not elsewhere else Fit.NONE


RUST = Language("rust", (".rs",), find, fit)
