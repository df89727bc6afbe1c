"""What a finding's code means, and how its findings are treated."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from veriplan._data.finding import Finding, Severity
from veriplan._data.source import Location


@dataclass(frozen=True, slots=True)
class Rule:
    """The description and the policy of one code.

    The policy travels on the findings that `finding` makes, so a check looks up no rules.
    """

    code: str
    reason: str
    """Why the finding matters."""
    bad: str = ""
    """An example that gets the finding."""
    good: str = ""
    """The same example, fixed."""
    _: KW_ONLY
    place: Literal["requirement", "spec", "tasks", "settings", "other"] = "requirement"
    """What the examples are: a requirement's body, a whole spec, a task list or settings."""
    tasks: str = ""
    """The task list that the examples need beside them, if any."""
    cause: str = ""
    """When the finding is given, in a line."""
    fix: str = ""

    severity: Severity | None = None
    """Under the strict profile; None if it varies."""
    moderate: Severity | None = None
    """Under the moderate profile; None if the profile makes no difference."""
    lax: Severity | None = None
    lowest: Literal["blocker", "info", "off"] = "off"
    """How far the `severity` setting may lower it."""
    check: int | None = None
    """The number of the convertibility check that it fails."""
    baseline: bool = False
    """A baseline may hold it. Set this only if hiding the finding can change no verdict."""
    lifted_by_link: bool = False
    """It is dropped once a test is linked to its requirement or, if it has none, to any."""
    usual: bool = False
    """Every plan that names no task gets it, so reports leave it to the finding that sums up."""
    sums_up: str = ""
    """Set if it stands for the `usual` findings: the words that introduce the lines of its fix."""
    merged: str = ""
    """The message, with `{count}`, of one finding that stands for many in a file."""
    advice: bool = False
    """Unless it blocks, a report that is short of room may count it with the advice."""

    @property
    def summary(self) -> str:
        return self.cause or self.reason

    def finding(
        self, message: str, location: Location | None = None, fix: str | None = None, **fields: Any
    ) -> Finding:
        """Make a finding under this rule. `fields` are those of `Finding`, such as `severity`."""
        fields.setdefault("severity", self.severity or "warning")
        return Finding(self.code, message=message, location=location, fix=fix, rule=self, **fields)
