"""The keywords of a scenario."""

from __future__ import annotations

import re

from veriplan._data.requirements import Scenario
from veriplan_plans.sentences.opaque import hide_code
from veriplan_plans.sentences.tokens import narrow

_KEYWORDS = {
    name: re.compile(rf"(?:(?<![A-Za-z])(?:{shouted})|(?i:{anyhow}))(?![A-Za-z])", re.MULTILINE)
    for name, shouted, anyhow in (
        ("WHEN", "WHEN", r"^[*_]{0,3}when"),
        ("THEN", "THEN", r"^[*_]{0,3}then"),
        ("SHALL, MUST, SHOULD or MAY", "SHALL|MUST|SHOULD|MAY", r"\bshall"),
    )
}


def missing_keywords(scenario: Scenario) -> list[str]:
    text = narrow("\n".join(hide_code(step.text) for step in scenario.steps))
    return [name for name, pattern in _KEYWORDS.items() if not pattern.search(text)]
