"""The constraints of some requirements, parsed and typed together."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from veriplan import CodeBlock, Finding, InputError, Requirement, Unread
from veriplan_ir._constraints import LANGUAGE, constraint_blocks, meant_as_constraints
from veriplan_ir._constraints.inference import Types
from veriplan_ir._constraints.parser import read_lines
from veriplan_ir._constraints.tree import Line


@dataclass(slots=True)
class Reading:
    lines: list[tuple[Requirement, Line]] = field(default_factory=list)
    """The sound ones. Each of the others has a finding."""
    types: Types = field(default_factory=Types)
    findings: list[Finding] = field(default_factory=list)

    def refuse(self, code: str, error: InputError, requirement: Requirement) -> None:
        column = f" (column {error.location.column})" if error.location else ""
        message = f"cannot use this constraint: {error.message}{column}"
        self.findings.append(
            Finding(
                code,
                "blocker",
                message,
                error.location,
                error.fix,
                requirement=requirement.id,
                unread=Unread("claim"),
            )
        )


def read(requirements: Iterable[Requirement]) -> Reading:
    reading = Reading()
    for requirement in requirements:
        reading.findings += (
            _misspelt(block, requirement)
            for block in requirement.blocks
            if block.language != LANGUAGE and meant_as_constraints(block)
        )
        blocks = constraint_blocks(requirement)
        for line in (line for block in blocks for line in read_lines(block.source)):
            if isinstance(line, InputError):
                reading.refuse("bad-constraint", line, requirement)
                continue
            try:
                reading.types.learn(line)
            except InputError as error:
                reading.refuse("constraint-type", error, requirement)
            else:
                reading.lines.append((requirement, line))
    return reading


def _misspelt(block: CodeBlock, requirement: Requirement) -> Finding:
    return Finding(
        code="misspelt-constraint",
        severity="blocker",
        message=f"this block is tagged `{block.language}`, so its lines are not checked",
        location=block.source.location,
        fix=f"Tag it `{LANGUAGE}`, or `text` if it is only text.",
        unread=Unread("claim"),
        requirement=requirement.id,
    )
