"""The tests that a project has. They are parsed, and never imported."""

from __future__ import annotations

import ast
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from veriplan import InputError, Location

_NOT_THE_SUITE = frozenset(("node_modules", "venv", "build", "dist", "__pycache__"))


class Mark(NamedTuple):
    """One link from a test to a requirement."""

    requirement: str
    scenario: str
    inputs: frozenset[str] | None
    """A property's parameters; None for any other test."""


def unreadable(path: Path, cause: str, line: int = 1) -> InputError:
    fix = "It was left alone. Mend it, and run this again."
    return InputError(cause, fix, Location(shown(path), line))


def shown(path: Path) -> str:
    """Write a path from the working directory, if it is below that."""
    here = Path.cwd()
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()


def suite_files(folder: Path) -> Iterator[Path]:
    """Find the files that pytest would collect by default."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and name not in _NOT_THE_SUITE
            and not os.path.exists(os.path.join(parent, name, "pyvenv.cfg"))
        )
        for name in sorted(files):
            if name.endswith("_test.py") or (name.startswith("test_") and name.endswith(".py")):
                yield Path(parent, name)


def read(path: Path) -> bytes:
    try:
        if path.is_file():
            return path.read_bytes()
    except OSError as error:
        raise unreadable(path, f"cannot read this: {error.strerror}") from error
    raise unreadable(path, "this is not a regular file")


def parse(data: bytes, path: Path) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(data)
    except SyntaxError as error:
        raise unreadable(path, f"cannot parse this: {error.msg}", error.lineno or 1) from error
    except (ValueError, RecursionError, MemoryError) as error:
        raise unreadable(path, f"cannot parse this: {error}") from error


def names_in(module: ast.Module) -> set[str]:
    """Find the names that a new test must not shadow."""
    return {
        name
        for node in ast.walk(module)
        for field in ("name", "asname", "id")
        if isinstance(name := getattr(node, field, None), str)
    }


def marks_in(module: ast.Module) -> Iterator[Mark]:
    """Find the markers on functions, classes, parameters and the module itself."""
    constants = {
        target.id: node.value
        for node in module.body
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
        for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
        if isinstance(target, ast.Name)
    }

    def value(node: ast.expr) -> ast.expr:
        return constants.get(node.id, node) if isinstance(node, ast.Name) else node

    def text(node: ast.expr) -> str:
        node = value(node)
        return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""

    def calls(node: ast.AST, name: str) -> bool:
        called = value(node.func) if isinstance(node, ast.Call) else None
        return name in (getattr(called, "attr", None), getattr(called, "id", None))

    inputs: dict[ast.AST, frozenset[str]] = {}
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            drawn = any(calls(each, "given") for each in node.decorator_list)
            if drawn or node.name.startswith("test_prop_"):
                names = frozenset(each.arg for each in node.args.args)
                inputs.update(dict.fromkeys(map(value, node.decorator_list), names))
    for node in ast.walk(module):
        if isinstance(node, ast.Call) and calls(node, "requirement"):
            scenario = "".join(text(each.value) for each in node.keywords if each.arg == "scenario")
            for requirement in filter(None, map(text, node.args)):
                yield Mark(requirement, scenario, None if scenario else inputs.get(node))
