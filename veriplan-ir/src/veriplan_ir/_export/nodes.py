"""From YAML or JSON text to its tree of nodes, at a cost that is in step with its size."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import yaml

from veriplan import MAX_TASKS, Document, InputError, Location
from veriplan.yaml_reader import compose_yaml

_ESCAPE = re.compile(r"\\\\|(?P<pair>\\u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2})")
_PLAINLY = "Write the value out plainly, in quotes if it is text."


def compose(document: Document) -> yaml.Node | None:
    """Raise `InputError` if the text is not YAML, or passes a limit."""
    document = Document(document.path, _as_yaml(document.text))
    inspect = partial(_refuse_excess, document.path)
    top: yaml.Node | None = compose_yaml(document, yes_no=True, inspect=inspect)
    return top


def _as_yaml(text: str) -> str:
    """JSON is YAML, except that it escapes an emoji as two halves."""

    def joined(found: re.Match[str]) -> str:
        if not found["pair"]:
            return found[0]
        character = json.loads(f'"{found["pair"]}"')
        return f"\\U{ord(character):08x}"

    return _ESCAPE.sub(joined, text) if text.lstrip().startswith("{") else text


def _refuse_excess(file: str, events: Iterator[Any]) -> Iterator[Any]:
    """Look through the text before any tree is built."""
    depth, section, tasks = 0, "", 0
    for event in events:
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
        elif tasks > MAX_TASKS:
            message = f"the plan passes the limit of {MAX_TASKS:,} tasks"
            fix = "Split it into several changes."
        else:
            yield event
            continue
        line = event.start_mark.line + 1 if event.start_mark else 1
        raise InputError(message, fix, Location(file, line))
