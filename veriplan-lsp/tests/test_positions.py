"""Columns in each encoding that an editor may choose."""

import pytest
from lsprotocol.types import Position

from veriplan import Location
from veriplan_lsp._workspace import Text


@pytest.mark.parametrize(("encoding", "units"), [("utf-8", 12), ("utf-16", 5), ("utf-32", 4)])
def test_columns_count_code_units(encoding, units):
    text = Text("f", "file:///f", "one\r\n🚀移\u00a0\u2028T1.1\n", encoding)
    assert text.position(Location("f", 2, 5)) == Position(1, units)
    assert text.location(Position(1, units)) == Location("f", 2, 5)
    assert text.location(Position(0, 99)) == Location("f", 1, 4)
