"""What a seal records, as the JSON that it is stored in."""

from __future__ import annotations

from typing import TypedDict


class CheckTerms(TypedDict):
    command: str
    exit: int
    output: str | None
    seconds: float


class GuardTerms(TypedDict):
    kind: str
    tasks: list[str]


class TaskTerms(TypedDict):
    text: str
    group: bool
    guards: list[GuardTerms]
    notes: list[str]
    """Those that are not about order."""
    checks: list[CheckTerms]
    manual: list[str]
    exists: list[str]
    protect: list[str]


class RequirementTerms(TypedDict):
    text: list[str]
    scenarios: list[list[str]]
    covered_by: list[str]


class Pins(TypedDict):
    files: dict[str, str]
    """The hash of each file that does the checking."""
    sections: dict[str, str]
    """For a file that many tools share, the hash of the test runner's part, even if it has none."""
    absent: list[str]
    """Files that would change the checks by appearing."""
    closed: list[str]
    """Folders in which a new conftest.py would."""


class Terms(TypedDict):
    tasks: dict[str, TaskTerms]
    waits: dict[str, list[str]]
    """The model's graph. A node that is no task only joins its waits."""
    requirements: dict[str, RequirementTerms]
    pins: Pins


class Entry(TypedDict):
    """One sealing. Its digest covers the one before, and so all of them."""

    time: float
    previous: str | None
    reason: str | None
    """Set if it is an amendment."""
    terms: Terms
