"""marko, set up to find blocks and nothing else. Importing this imports marko."""

from __future__ import annotations

import re

from marko import Parser
from marko.block import BlockElement, Document
from marko.source import Source


class OneLiners(BlockElement):
    """A run of top-level headings, list items and paragraphs that each plainly end with their line.

    Most of a plan is these, and marko's general elements take several times as long over them.
    """

    priority = 9
    pattern = re.compile(
        r"(?P<hashes>#{1,6}) (?P<title>\w[^\n#]*)\n+"
        r"|(?P<marker>[-*+] )?(?P<text>(?:\[|\*\*\w|`[^`\n]|[A-Za-z])[^\n]*)\n"
        r"(?:\n+(?=\S|\Z)|(?=[-*+] \S|#{1,6} |\Z))"
    )

    def __init__(self, lines: list[re.Match[str]]) -> None:
        self.lines = lines

    @classmethod
    def match(cls, source: Source) -> bool:
        return isinstance(source.state, Document) and source.expect_re(cls.pattern) is not None

    @classmethod
    def parse(cls, source: Source) -> list[re.Match[str]]:
        lines, found = [], source.match
        while found:
            lines.append(found)
            found = cls.pattern.match(found.string, found.end())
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
