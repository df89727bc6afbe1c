"""Tests as evidence: JUnit files, stored results and `veriplan coverage`."""

import veriplan  # noqa: F401
