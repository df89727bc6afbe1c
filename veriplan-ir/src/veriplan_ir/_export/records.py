"""The IR's YAML: reading it into values that fit the schema and know their lines, and writing it.

Reading takes time and memory in step with the size of the text. Writing gives the same bytes on
every install.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import partial
from importlib.resources import files
from typing import Any

import yaml

from veriplan import MAX_TASKS, Document, InputError, Location, Passage
from veriplan.yaml_reader import SCALARS, compose_yaml, yaml_value

_TYPES = {"int": "integer", "float": "number", "bool": "boolean", "null": "null"}
_TYPES |= {"map": "object", "seq": "array"}
_WORDS = {"object": "keys and values", "array": "a list", "boolean": "true or false"}
_WORDS |= {"string": "text", "integer": "a whole number", "number": "a number", "null": "empty"}
_INTEGER = "tag:yaml.org,2002:int"
_SEE = "docs/formats.md describes the IR."
_ESCAPE = re.compile(r"\\\\|(?P<pair>\\u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2})")
_PLAINLY = "Write the value out plainly, in quotes if it is text."
_NOT_TEXT = re.compile("|".join(SCALARS.values()))


class Record(dict[str, Any]):
    """A mapping, with the place of each key."""

    def __init__(self, location: Location) -> None:
        super().__init__()
        self.location = location
        self.places: dict[str, Location] = {}

    def place(self, key: str) -> Location:
        return self.places.get(key, self.location)

    def passage(self, key: str, text: str | None = None) -> Passage:
        """Take the text under a key, or one item of the list there."""
        place = self.place(key)
        text = self.get(key, "") if text is None else text
        return Passage(text, place.file, ((0, place.line, place.column),))

    def fault(self, key: str, message: str, fix: str) -> InputError:
        return InputError(message, fix, self.place(key))


def load(document: Document) -> Record:
    """Read an IR file. Raise `InputError` at the first thing that does not fit the schema."""
    schema = json.loads((files("veriplan_ir") / "ir.schema.json").read_text("utf-8"))
    top = _compose(document)
    pairs = top.value if isinstance(top, yaml.MappingNode) else []
    version = next((value for key, value in pairs if key.value == "version"), None)
    if top is None or version is None:
        message = "this is no veriplan IR, for it has no `version`"
        raise InputError(message, f"Start it with `version: 1`. {_SEE}", Location(document.path))
    reader = _Reader(document.path)
    # First, since another version may have other keys.
    reader.value(version, schema["properties"]["version"], "`version`")
    return reader.record(top, schema, "the IR")


def load_any(document: Document) -> object:
    """Read YAML of any shape. Each mapping in it is a `Record`."""
    top = _compose(document)
    return _Reader(document.path).value(top, {}, "the file") if top else None


def _is_exported_text(node: yaml.Node) -> bool:
    """Exports may have text such as `1e3` or `089` without quotes, as YAML 1.1 allows."""
    resolver: Any = yaml.resolver.Resolver()
    is_number = node.tag.endswith((":int", ":float"))
    return is_number and resolver.resolve(type(node), node.value, (True, False)).endswith(":str")


def _quoted_number(node: yaml.Node, wanted: list[str]) -> bool:
    digits = isinstance(node.value, str) and node.value.isdecimal()
    return digits and not {"integer", "number"}.isdisjoint(wanted)


class _Reader:
    """Follows the schema itself, since a validator would lose lines and read `1.10` as 1.1."""

    def __init__(self, file: str) -> None:
        self._file = file

    def _place(self, node: yaml.Node) -> Location:
        return Location(self._file, node.start_mark.line + 1, node.start_mark.column + 1)

    def value(self, node: yaml.Node, schema: dict[str, Any], name: str) -> object:
        found = _TYPES.get(node.tag.rpartition(":")[2], "string")
        if "type" not in schema and _is_exported_text(node):
            found = "string"
        wanted = schema.get("type", found)
        wanted = wanted if isinstance(wanted, list) else [wanted]
        if found == "integer" and "number" in wanted:
            found = "number"
        if found == "number" and "integer" in wanted and re.fullmatch(r"\d+\.0+", node.value):
            # To JSON Schema, 1.0 is an integer.
            whole = node.value.partition(".")[0]
            node, found = yaml.ScalarNode(_INTEGER, whole, node.start_mark), "integer"
        if found in ("integer", "number", "boolean") and "string" in wanted:
            found = "string"
        if found not in wanted:
            message = f"{name} must be {_WORDS[wanted[0]]}, but is {_WORDS[found]}"
            fix = f"Write it without quotes. {_SEE}" if _quoted_number(node, wanted) else _SEE
            raise InputError(message, fix, self._place(node))
        if found == "array":
            items = schema.get("items", {})
            return [self.value(each, items, f"an item of {name}") for each in node.value]
        if found == "object":
            return self.record(node, schema, name)
        return self._scalar(node, schema, name, text=found == "string")

    def _scalar(self, node: yaml.Node, schema: dict[str, Any], name: str, *, text: bool) -> object:
        value, fix = node.value, None
        try:
            if not text:
                value = yaml_value(node)
        except ValueError:
            fix = "Write a plain number."
        if "enum" in schema and value not in schema["enum"]:
            known = ", ".join(str(each) for each in schema["enum"] if each)
            fix = f"This release of veriplan reads: {known}."
        elif "pattern" in schema and not re.search(schema["pattern"], value):
            fix = schema.get("description", f"It must match {schema['pattern']}.")
        elif not fix and "minimum" in schema and value < schema["minimum"]:
            fix = f"The least is {schema['minimum']}."
        if fix:
            raise InputError(f"{name} cannot be `{node.value[:60]}`", fix, self._place(node))
        return value

    def record(self, node: yaml.Node, schema: dict[str, Any], name: str) -> Record:
        record, known = Record(self._place(node)), schema.get("properties")
        for key_node, value in node.value:
            key, place = key_node.value, self._place(key_node)
            if not isinstance(key, str):
                raise InputError("a key must be text", _SEE, place)
            if key in record:
                raise InputError(f"`{key}` is set twice", "Keep one of them.", place)
            if known and key not in known:
                near = get_close_matches(key[:60], known, 1)
                fix = f"Did you mean `{near[0]}`?" if near else f"It takes {', '.join(known)}."
                raise InputError(f"`{key[:60]}` is not a key of {name}", fix, place)
            record.places[key] = place
            record[key] = self.value(value, known[key] if known else {}, f"`{key}`")
        for key in schema.get("required", ()):
            if key not in record:
                raise record.fault(key, f"{name} has no `{key}`", f"Add it. {_SEE}")
        return record


def _compose(document: Document) -> yaml.Node | None:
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


class _Dumper(yaml.SafeDumper):
    """Not libyaml's, whose bytes differ and which not every install has."""

    def ignore_aliases(self, _data: object) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Only escapes keep line breaks and odd spaces exactly.
        style = None if data.isprintable() else '"'
        if _NOT_TEXT.fullmatch(data):  # PyYAML quotes only what YAML 1.1 would misread.
            style = "'"
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_multi_representer(dict, _Dumper.represent_dict)


def dump(data: Mapping[str, object]) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
