"""The commands that a requirement wants run when it is violated."""

from __future__ import annotations

import re

from veriplan import InputError, Requirement
from veriplan_audit._contract import Check, code_span

_KEY = re.compile(r"[*_]{0,2}on-violation[*_]{0,2}[:：][*_]{0,2}", re.IGNORECASE)


def actions_of(requirement: Requirement) -> list[Check]:
    """Read the bullets "on-violation: `command`" of a requirement's body."""
    actions = []
    for passage in requirement.body:
        if found := _KEY.match(passage.text):
            command, rest = code_span(passage.text[found.end() :].replace("\n", " ").strip())
            if not command or rest not in ("", ".", "。"):
                fix = "Write on-violation: `command`, with nothing after it."
                raise InputError("cannot read this action", fix, passage.location)
            actions.append(Check(command, location=passage.location))
    return actions
