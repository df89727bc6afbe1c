"""What the doctor found about one thing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from veriplan import Finding, InputError

Status = Literal["ok", "absent", "warning", "problem"]


@dataclass(frozen=True, slots=True)
class Diagnosis:
    subject: str
    status: Status
    """Only a `problem` fails. What is `absent` is optional."""
    message: str
    fix: str | None = None
    change: str | None = None
    project: str | None = None
    """Set if there are several."""


def fault(subject: str, cause: InputError | Finding, change: str | None = None) -> Diagnosis:
    mild = isinstance(cause, Finding) and cause.severity != "blocker"
    message = f"{cause.location}: {cause.message}" if cause.location else cause.message
    return Diagnosis(subject, "warning" if mild else "problem", message, cause.fix, change)
