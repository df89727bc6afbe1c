"""`constraint` blocks: read, typed, and written as SMT-LIB or as Hypothesis strategies.

Every check imports this module, so it only tells such blocks from others.
"""

from __future__ import annotations

from veriplan import CodeBlock, Requirement
from veriplan.wording import within_edits

LANGUAGE = "constraint"


def constraint_blocks(requirement: Requirement) -> list[CodeBlock]:
    return [block for block in requirement.blocks if block.language == LANGUAGE]


def meant_as_constraints(block: CodeBlock) -> bool:
    """Whether its tag is `constraint`, or a slip for it such as `constraints`."""
    return within_edits(block.language, LANGUAGE, 2) or (
        LANGUAGE.startswith(block.language or "-") and len(block.language) > 3
    )
