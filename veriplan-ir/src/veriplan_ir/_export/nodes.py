"""From YAML or JSON text to its tree of nodes, at a cost that is in step with its size."""

from __future__ import annotations

import json
import re

import yaml

from veriplan import Document, InputError, Location
from veriplan.parsing import MAX_NESTING, MAX_TASKS

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_ESCAPE = re.compile(r"\\\\|(?P<pair>\\u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2})")
_TOO_DEEP = f"this passes the limit of {MAX_NESTING} levels of nesting"
_PLAINLY = "Write the value out plainly, in quotes if it is text."


def compose(document: Document) -> yaml.Node | None:
    """Raise `InputError` if the text is not YAML, or passes a limit."""
    text = _as_yaml(document.text)
    try:
        _refuse_excess(text, document.path)
        top: yaml.Node | None = yaml.compose(text, _LOADER)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = min(mark.line, text.rstrip().count("\n")) + 1 if mark else 1
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        if "nesting depth" in problem:  # libyaml reads ahead, and can meet its own limit first.
            raise InputError(_TOO_DEEP, _PLAINLY, Location(document.path, line)) from error
        message = f"this is not valid YAML: {problem}"
        fix = _mend(text.split("\n", line)[line - 1])
        raise InputError(message, fix, Location(document.path, line)) from error
    return top


def _as_yaml(text: str) -> str:
    """JSON is YAML, except that it escapes an emoji as two halves."""

    def joined(found: re.Match[str]) -> str:
        if not found["pair"]:
            return found[0]
        character = json.loads(f'"{found["pair"]}"')
        return f"\\U{ord(character):08x}"

    return _ESCAPE.sub(joined, text) if text.lstrip().startswith("{") else text


def _mend(line: str) -> str:
    if line.startswith("```"):
        return "Remove the Markdown fence around it."
    if line.lstrip(" ").startswith("\t"):
        return "Indent with spaces, not tabs."
    return "Mend the brackets, quotes or indentation at or just above this line."


def _refuse_excess(text: str, file: str) -> None:
    """Look through the text before any tree is built."""
    depth, section, tasks = 0, "", 0
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
            if depth == 3 and section == "tasks":
                tasks += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        elif isinstance(event, yaml.ScalarEvent) and depth == 1:
            section = event.value

        if isinstance(event, yaml.AliasEvent) or getattr(event, "tag", None):
            message, fix = "the IR takes no YAML aliases or tags", _PLAINLY
        elif depth > MAX_NESTING:
            message, fix = _TOO_DEEP, _PLAINLY
        elif tasks > MAX_TASKS:
            message = f"the plan passes the limit of {MAX_TASKS:,} tasks"
            fix = "Split it into several changes."
        else:
            continue
        line = event.start_mark.line + 1 if event.start_mark else 1
        raise InputError(message, fix, Location(file, line))
