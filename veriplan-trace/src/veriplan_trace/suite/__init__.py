"""Finding a project's tests without running them.

    for test in Suite(root).tests():
        print(test.id, test.line)

A plugin adds a `Language` through the hook `veriplan_languages`.
"""

from veriplan_trace.suite._data import HOLE, Case, Excerpt, Fit, FoundTest, Language
from veriplan_trace.suite._suite import Suite
from veriplan_trace.suite._syntax import syntax_tree

__all__ = ["HOLE", "Case", "Excerpt", "Fit", "FoundTest", "Language", "Suite", "syntax_tree"]
