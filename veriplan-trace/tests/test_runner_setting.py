"""The setting `tests`."""

import pytest

import veriplan
from veriplan_trace.settings import runner_of


@pytest.mark.parametrize("junit", ["out/*.xml", "[out/a.xml, out/b.xml, out/gone.xml]"])
def test_it_finds_the_results_that_exist(project, junit):
    root = project("- [ ] 1.1 Build\n")
    assert runner_of(veriplan.Project(root).settings) == ("", ())
    (root / "openspec/veriplan.yaml").write_text(f"tests:\n  command: make test\n  junit: {junit}")
    (root / "out").mkdir()
    for name in ("a.xml", "b.xml"):
        (root / "out" / name).touch()
    runner = runner_of(veriplan.Project(root).settings)
    assert runner.command == "make test"
    assert [each.name for each in runner.results(root)] == ["a.xml", "b.xml"]
