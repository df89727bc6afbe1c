"""Finding a project's OpenSpec config, and working out its new content."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from veriplan import InputError, Location, as_document
from veriplan_plans.openspec.config import DEFAULT_SCHEMA, named_schema
from veriplan_plans.openspec.init.guidance import CONTEXT, RULES
from veriplan_plans.openspec.init.merge import merge
from veriplan_plans.openspec.init.tree import ConfigError, parse
from veriplan_plans.openspec.init.update import Update, as_it_is

_NAMES = ("openspec/config.yaml", "openspec/config.yml")  # In OpenSpec's order.


def plan_update(root: Path) -> Update:
    """Work out the new config, writing nothing. Raise `InputError` if it must be left alone."""
    name = next((each for each in _NAMES if os.path.lexists(root / each)), _NAMES[0])
    old = as_it_is(root, name)
    text = old.before or f"schema: {DEFAULT_SCHEMA}\n"
    try:
        config = parse(text).value
        artifacts = _artifacts(root, config.get("schema") if isinstance(config, dict) else None)
        homeless = [rule for key in RULES if key not in artifacts for rule in RULES[key]]
        rules = {key: lines for key, lines in RULES.items() if key in artifacts}
        after = merge(text, " ".join((CONTEXT, *homeless)), rules)
    except ConfigError as error:
        line = as_document(text[: error.offset], name).text.count("\n") + 1
        fix = f"{error.fix}\nThe file was left as it is."
        raise InputError(str(error), fix, Location(name, line)) from error
    return replace(old, after=after)


def _artifacts(root: Path, schema: object) -> set[str]:
    """List the artifacts of the project's schema, if it can be found."""
    schema = schema if isinstance(schema, str) and schema else DEFAULT_SCHEMA
    with suppress(InputError, ValueError):
        file = named_schema(root, schema)
        listed = file and file.values.get("artifacts")
        if isinstance(listed, list):
            return {str(each.get("id")) for each in listed if isinstance(each, dict)}
    return set(RULES) if schema == DEFAULT_SCHEMA else set()
