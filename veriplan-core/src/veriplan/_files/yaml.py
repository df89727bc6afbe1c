"""Reading YAML, with errors that say where."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from veriplan._data.limits import MAX_NESTING
from veriplan._data.source import Document, InputError, Location

if TYPE_CHECKING:
    from yaml import Mark


@dataclass(frozen=True, slots=True)
class YamlFile:
    """A YAML file whose top level is a mapping."""

    document: Document
    values: Mapping[str, object]

    def locate(self, key: str) -> Location:
        """Find the first line that sets a key."""
        pattern = rf"^[ \t-]*[\"']?{re.escape(key)}[\"']?[ \t]*:"
        found = re.search(pattern, self.document.text, re.MULTILINE)
        line = self.document.text.count("\n", 0, found.start()) + 1 if found else 1
        return Location(self.document.path, line)


def too_deep(text: str) -> Mark | None:
    """Find where YAML passes the limit of nesting, without recursing. It may raise `YAMLError`."""
    import yaml  # noqa: PLC0415

    depth = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING:
            return cast("Mark", event.start_mark)
    return None


def load_yaml(document: Document) -> YamlFile:
    """Parse a YAML mapping. Raise `InputError` if the document is anything else."""
    import yaml  # noqa: PLC0415

    text = document.text.expandtabs(4)
    try:
        if deep := too_deep(text):
            message = f"this passes the limit of {MAX_NESTING} levels of nesting"
            raise InputError(message, "Flatten it.", Location(document.path, deep.line + 1))
        values = yaml.safe_load(text)
        top = yaml.compose(text, yaml.SafeLoader)
    # PyYAML lets the last three escape, on a tag that misfits its value or a long chain of merges.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = min(mark.line, text.rstrip().count("\n")) + 1 if mark else 1
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        fix = "Mend the brackets, quotes or indentation at or just above this line."
        if re.search(r"^ *\t", document.text, re.MULTILINE):
            fix += " Indent with spaces alone, not tabs."
        location = Location(document.path, line)
        raise InputError(f"this is not valid YAML: {problem}", fix, location) from error
    if not isinstance(values, dict | None):
        fix = "Write one `key: value` on each line."
        raise InputError("this YAML is not a set of keys and values", fix, Location(document.path))
    seen = set()
    for key, _ in top.value if top and values else ():
        if key.value in seen:
            location = Location(document.path, key.start_mark.line + 1)
            raise InputError(f"`{key.value}` is set twice", "Keep one of them.", location)
        seen.add(key.value)
    return YamlFile(document, {str(key): value for key, value in (values or {}).items()})
