"""marko, set up to find blocks and nothing else. Importing this imports marko."""

from __future__ import annotations

import re

from marko import Parser
from marko.block import BlockElement, Document
from marko.source import Source

from veriplan_plans.markdown.blocks import ONE_LINER, one_liners


class OneLiners(BlockElement):
    """A run of top-level headings, list items and paragraphs that are each one line, or wrapped.

    Most of a plan is these, and marko's general elements take several times as long over them.
    """

    priority = 9
    pattern = ONE_LINER

    def __init__(self, lines: list[re.Match[str]]) -> None:
        self.lines = lines

    @classmethod
    def match(cls, source: Source) -> bool:
        return isinstance(source.state, Document) and source.expect_re(cls.pattern) is not None

    @classmethod
    def parse(cls, source: Source) -> list[re.Match[str]]:
        lines = one_liners(source.match)
        source.match = lines[-1]
        source.consume()
        return lines


class _Absent(BlockElement):
    virtual = True

    @classmethod
    def match(cls, source: Source) -> bool:
        return False


class BlockParser(Parser):
    def __init__(self) -> None:
        super().__init__()
        self.add_element(OneLiners)
        # Fences and comments are masked already. Other HTML, and `[x]: ...`, must hide no task.
        for name in ("FencedCode", "HTMLBlock", "LinkRefDef"):
            self.block_elements[name] = _Absent

    def parse_inline(self, element: BlockElement, source: Source) -> None:
        """Leave each block's text as it was written."""
