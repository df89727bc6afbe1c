"""The shortcut for one-line blocks reads just as marko's own elements do."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veriplan import Document
from veriplan_plans.markdown.blocks import outline
from veriplan_plans.markdown.dialect import OneLiners

LINES = [
    *(
        "- [ ] 1.1 Work",
        "* [x] 1.2 Work",
        "  - [ ] 1.1.1 Part",
        "- **WHEN** so",
        "- `code`",
        "1. One",
    ),
    *(
        "Some text",
        "  indented",
        "    deep",
        "",
        "",
        "## 2. Phase",
        "####### seven",
        "#tag",
        "### A #",
        "# B ",
    ),
    *("---", "===", "- - -", "* * *", "> quoted", "-", "- ", "[x]: link"),
    *("  wrapped on  ", "  `code` too", "  **AND** so", "(aside)", '      "far"', "  ===", "\ttab"),
]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(LINES), max_size=7))
def test_the_shortcut_changes_no_block(lines):
    document = Document("tasks.md", "\n".join(lines))
    quick, never = outline(document), re.compile("(?!)")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(OneLiners, "pattern", never)
        patch.setattr("veriplan_plans.markdown.blocks.ONE_LINER", never)
        assert outline(document) == quick
