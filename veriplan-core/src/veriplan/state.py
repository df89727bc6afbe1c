"""The values of state variables, and conditions on them."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Value = bool | int | str

NAME = r"[^\W\d]\w*"
OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
KINDS = {bool: "a boolean", int: "an integer", str: "a word"}

_WORD = re.compile(r"""([^\W\d][\w.-]*)|"([^"]*)"|'([^']*)'""")
_CONDITION = re.compile(rf"(!|not )?\s*({NAME})\s*(?:([=!<>]=|[<>=])(.+))?")


def read_value(text: str) -> Value | None:
    """Read `true`, `-3`, `blue` or `"blue"`; None for anything else."""
    text = text.strip()
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"-?[0-9]{1,18}", text):
        return int(text)
    return found[found.lastindex or 0] if (found := _WORD.fullmatch(text)) else None


def show_value(value: Value | None) -> str:
    if value is None:
        return "unset"
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True, slots=True)
class Condition:
    """`version >= 2`. No condition is true of a variable that has no value yet."""

    variable: str
    operator: str
    value: Value

    def __str__(self) -> str:
        return f"{self.variable} {self.operator} {show_value(self.value)}"

    def met_by(self, value: Value | None) -> bool:
        return type(value) is type(self.value) and OPERATORS[self.operator](value, self.value)


def read_condition(text: str) -> Condition | None:
    """Read `version>=2`, `mode=live`, `ready` or `!ready`; None for anything else."""
    if not (found := _CONDITION.fullmatch(text.strip())):
        return None
    negated, variable, sign, written = found.groups()
    if not sign:
        return Condition(variable, "==", not negated)
    sign, value = "==" if sign == "=" else sign, read_value(written)
    if negated or value is None or (sign not in ("==", "!=") and type(value) is not int):
        return None
    return Condition(variable, sign, value)
