"""Evidence from plugins gives one verdict, whichever command asks."""

import shutil

import pytest

import veriplan
from support import codes, spec_of, verdicts
from veriplan import Link, hookimpl
from veriplan import _plugins as loading

TASKS = "## 1. Build\n- [ ] 1.1 API\n- [ ] 1.2 Worker\n"
RULE = "The system SHALL log in."
PASSING = '<testsuite><testcase name="prüft [req: Rule 1]"/></testsuite>'


class Nightly:
    def __init__(self, outcome, only=None):
        self.outcome, self.only, self.asked = outcome, only, []

    @hookimpl
    def veriplan_evidence(self, change):
        self.asked.append(change.folder)
        if self.only in (None, change.name):
            yield Link("nightly", "Rule 1", outcome=self.outcome)


@pytest.mark.parametrize(
    ("outcome", "verdict", "code"), [("passed", "holds", 0), ("failed", "violated", 1)]
)
def test_every_command_agrees(project, cli, monkeypatch, outcome, verdict, code):
    root, plugins = project(TASKS, RULE), [Nightly(outcome)]
    (root / "j.xml").write_text(PASSING, "utf-8")
    monkeypatch.setattr("veriplan.cli.Plugins", lambda: veriplan.Plugins(plugins))
    for junit in ((), ("--junit", "j.xml")):
        for command in (("check", "--lax", "--require-tests"), ("coverage", "--fail-under", "100")):
            ran = cli(*command, "--format", "json", *junit)
            assert (ran.code, ran.json["requirements"][0]["verdict"]) == (code, verdict)
    assert verdicts(veriplan.check(root, plugins=plugins)) == [verdict]


def test_each_change_is_asked_once_whichever_is_checked(project):
    root, plugin = project(TASKS, RULE), Nightly("failed", only="other")
    (root / "openspec/changes/other").mkdir()
    (root / "openspec/changes/other/tasks.md").write_text(TASKS)
    assert verdicts(veriplan.check(root / "openspec/changes/demo", plugins=[plugin])) == [
        "violated"
    ]
    assert len(plugin.asked) == len(set(plugin.asked)) == 3


@pytest.mark.parametrize("active", [True, False])
def test_check_reports_a_standing_requirement_that_a_plugin_fails(
    project, cli, monkeypatch, active
):
    root, plugins = project(TASKS, RULE), [Nightly("failed")]
    (root / "openspec/specs/core").mkdir(parents=True)
    (root / "openspec/specs/core/spec.md").write_text(spec_of(RULE).replace("ADDED ", ""))
    delta = root / "openspec/changes/demo/specs/core/spec.md"
    delta.write_text(spec_of(RULE).replace("Rule 1", "Another"))
    if not active:
        shutil.rmtree(root / "openspec/changes/demo")
    (root / "j.xml").write_text(PASSING, "utf-8")
    monkeypatch.setattr("veriplan.cli.Plugins", lambda: veriplan.Plugins(plugins))
    for flags in ((), (".",), ("--junit", "j.xml")):
        ran = cli("check", "--lax", "--format", "json", *flags)
        last = ran.json.get("changes", [ran.json])[-1]
        assert (ran.code, last["requirements"][-1]["verdict"]) == (1, "violated")
    assert verdicts(veriplan.check(root, profile="lax", plugins=plugins))[-1] == "violated"
    if active:
        assert cli("check", "demo", "--lax").code == 0


def test_an_unknown_outcome_is_refused(project):
    report = veriplan.check(project(TASKS, RULE), plugins=[Nightly("FAILED")])
    assert (report.exit_code, verdicts(report)) == (2, ["needs-test"])
    (found,) = (each for each in report.findings if each.code == "plugin-failed")
    assert "not 'FAILED'" in found.message


def test_a_hook_may_run_a_check(project):
    class Nested:
        @hookimpl
        def veriplan_change_evidence(self, change):
            assert verdicts(veriplan.check(change.root, plugins=[self])) == ["needs-test"]
            yield Link("nested", "Rule 1", outcome="passed")

    report = veriplan.check(project(TASKS, RULE), plugins=[Nested()])
    assert verdicts(report) == ["holds"]
    assert "plugin-failed" not in codes(report)


def test_without_the_plugin(project, cli, monkeypatch):
    (project(TASKS, RULE) / "j.xml").write_text(PASSING, "utf-8")
    others = tuple(each for each in loading._entry_points() if each.name != "trace")
    monkeypatch.setattr(loading, "_entry_points", lambda: others)
    assert cli("check", "--lax").code == 0
    ran = cli("check", "--lax", "--junit", "j.xml")
    assert ran.code == 2
    assert "pip install veriplan-trace" in ran.err
    assert veriplan.check(profile="lax", plugins=[Nightly("failed")]).exit_code == 2


@pytest.mark.parametrize(
    ("declared", "encoding", "code"),
    [
        ("ISO-8859-1", "latin-1", 0),
        ("windows-1252", "cp1252", 0),
        ("UTF-16", "utf-16", 0),
        ("UTF-8", "utf-8-sig", 0),
        ("UTF-8", "latin-1", 2),
        ("Shift_JIS", "utf-8", 2),
        ("no-such", "utf-8", 2),
    ],
)
def test_junit_is_read_in_its_declared_encoding(project, cli, declared, encoding, code):
    text = f'<?xml version="1.0" encoding="{declared}"?>\n{PASSING}'
    (project(TASKS, RULE) / "j.xml").write_text(text, encoding)
    ran = cli("check", "--lax", "--require-tests", "--junit", "j.xml")
    assert (ran.code, "j.xml:" in ran.err) == (code, bool(code))
