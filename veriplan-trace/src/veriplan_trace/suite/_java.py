"""JUnit 3, 4 and 5."""

from __future__ import annotations

import re
from collections.abc import Iterator

from veriplan_trace.suite._data import Case, Fit, FoundTest, Language
from veriplan_trace.suite._syntax import Declaration, Source, unescaped

_TEST = re.compile(r"@(?:\w+\.)*(?:\w*Test|TestFactory|TestTemplate|Property)\b")
_MANY = re.compile(r"@(?:\w+\.)*(?:ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b")
_DISPLAY_NAME = re.compile(r'@(?:\w+\.)*DisplayName\s*\(\s*(?:value\s*=\s*)?"(.*)"\s*\)')
_CLASSES = ("class_declaration", "interface_declaration", "record_declaration")


def find(path: str, text: str) -> Iterator[FoundTest]:
    source = Source(path, text)
    package = next((it for it in source.root.children if it.type == "package_declaration"), None)
    name = source.text(package.named_children[-1]) if package and package.named_children else ""
    return source.tests(_declarations(source), rb"/[/*]", name)


def _declarations(source: Source) -> Iterator[Declaration]:
    stack = [(each, False) for each in source.root.named_children]
    while stack:
        node, by_name = stack.pop()
        if node.type not in (*_CLASSES, "method_declaration"):
            continue
        found = source.declare(node, is_test=node.type not in _CLASSES)
        modifiers = node.children[0].children if node.children[0].type == "modifiers" else []
        found.decorators = [source.excerpt(it) for it in modifiers if "annotation" in it.type]
        for each in found.decorators:
            if shown := _DISPLAY_NAME.fullmatch(each.text):
                found.run_name = unescaped(shown[1])
        if not found.is_test and (body := node.child_by_field_name("body")):
            junit3 = source.field(node, "superclass").endswith("TestCase")
            stack += ((each, junit3) for each in body.named_children)
            yield found
        elif (by_name and found.name.startswith("test")) or _has(found, _TEST):
            yield found


def _has(test: Declaration | FoundTest, annotation: re.Pattern[str]) -> bool:
    return any(annotation.match(each.text) for each in test.decorators)


def fit(test: FoundTest, case: Case) -> Fit:
    """Maven writes `a.Outer$Inner` and `method(int)[1]`. Gradle writes display names."""
    shown = test.run_names or test.names
    method = re.split(r"[(\[{]", case.name, maxsplit=1)[0].strip()
    named = method == test.name or case.name == shown[-1]
    classes = ".".join(filter(None, (test.package, "$".join(test.names[:-1]))))
    if case.classname == classes:
        # Gradle names a case by its parameters alone, as in `[1] admin`.
        return Fit.EXACT if named else Fit.POSSIBLE if _has(test, _MANY) else Fit.NONE
    if not named:
        return Fit.NONE
    # Maven shows a class by its display name. A class that inherits a test runs it as its own.
    displayed = case.classname in (" ".join(shown[:-1]), *shown[-2:-1])
    return Fit.PATTERN if displayed else Fit.POSSIBLE


JAVA = Language("java", (".java",), find, fit, r"[Tt]est|IT\.java$")
