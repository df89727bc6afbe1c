"""`constraint` blocks: read, typed, and written as SMT-LIB or as Hypothesis strategies.

Every check imports this module, so it only tells such blocks from others.
"""

from __future__ import annotations

import re

from veriplan import CodeBlock, Requirement

LANGUAGE = "constraint"


def constraint_blocks(requirement: Requirement) -> list[CodeBlock]:
    return [block for block in requirement.blocks if block.language == LANGUAGE]


def meant_as_constraints(block: CodeBlock) -> bool:
    """Whether its tag is `constraint`, or a slip for it such as `constraints`."""
    return bool(re.fullmatch("cons?tr[ai]{1,2}n?ts?:?", block.language))
