"""Simple settings files are read without PyYAML, and mean the same."""

import subprocess
import sys
from itertools import product

import pytest

from veriplan import Document, InputError
from veriplan.yaml_reader import load_yaml

LINES = [
    "",
    "# note: x",
    "  # x",
    "a: spec-driven",
    "b: 2025-01-31",
    "a: no",
    "b: null",
    "  c",
    "on: x",
]


def read(text, yes_no):
    try:
        file = load_yaml(Document("a.yaml", text), yes_no=yes_no)
    except InputError:
        return None
    return file.values, file.lines


@pytest.mark.parametrize("yes_no", [False, True])
def test_the_parser_agrees(yes_no):
    for text in map("\n".join, product(LINES, repeat=3)):
        assert read(text, yes_no) == read(f"{text}\n# é makes the parser read it", yes_no)


@pytest.mark.parametrize(("more", "imported"), [("", False), ("context: |\n  Python\n", True)])
def test_a_usual_check_does_not_import_the_parser(project, more, imported):
    root = project("- [ ] 1.1 Build\n", "T1.1 SHALL ALWAYS run.")
    (root / "openspec/config.yaml").write_text(f"schema: spec-driven\n\n# Context\n{more}")
    script = "import sys, veriplan; veriplan.check(); sys.exit('yaml' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", script], cwd=root) == imported
