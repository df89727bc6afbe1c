"""The examples of docs/plugins.md work as printed, and so do those of the released manual."""

import argparse
import re
from functools import partial
from types import ModuleType

import pytest

import veriplan
from promises.surface import RELEASED_PROGRAMS
from support import ROOT, codes, verdicts
from veriplan import hookspecs
from veriplan.testing import conformance
from veriplan_trace.suite import Suite

GUIDE = (ROOT / "docs/plugins.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
TASKS = "## 1. Work\n- [ ] 1.1 Build\n- [ ] 1.2 Ship TBD (needs: 1.1)\n"
HOLDS = "T1.1 SHALL ALWAYS run."


def example(word, blocks=BLOCKS):
    module = ModuleType("house")
    exec(next(block for block in blocks if word in block), vars(module))
    return module


in_both_manuals = pytest.mark.parametrize(
    "example",
    [example, partial(example, blocks=RELEASED_PROGRAMS)],
    ids=["today", "released"],
)


def test_every_hook_has_an_example():
    hooks = {name for name in dir(hookspecs) if name.startswith("veriplan_")}
    assert set(re.findall(r"def (veriplan_\w+)", GUIDE)) == hooks


def test_settings(project):
    plugins = veriplan.Plugins([example("veriplan_settings")])
    root = project(TASKS, HOLDS)
    (root / "openspec/veriplan.yaml").write_text('house: {Max_Tasks: "20"}', encoding="utf-8")
    assert veriplan.Project(root, {}, plugins).settings.sections == {"house": {"max-tasks": 20}}
    (root / "openspec/veriplan.yaml").write_text("house: {max-task: 20}", encoding="utf-8")
    with pytest.raises(veriplan.InputError, match="Did you mean `max-tasks`"):
        veriplan.Project(root, {}, plugins)


def test_languages(tmp_path):
    (tmp_path / "a.bats").write_text('@test "starts" {\n  run app\n}', encoding="utf-8")
    suite = Suite(tmp_path, veriplan.Plugins([example("veriplan_languages")]))
    assert [each.id for each in suite.tests()] == ["a.bats::starts"]


def test_note_keys(check):
    plugins, tasks = [example("veriplan_note_keys")], "- [ ] 1.1 One (owner: sre)"
    assert not check(tasks).plan.tasks[0].notes
    assert str(*check(tasks, plugins=plugins).plan.tasks[0].notes) == "(owner: sre)"
    assert not check(tasks.replace("owner", "ownr")).plan.unread
    assert check(tasks.replace("owner", "ownr"), plugins=plugins).plan.unread


@in_both_manuals
def test_parse(example, check):
    plugins = [example("veriplan_parse")]
    assert check(TASKS, HOLDS, plugins=plugins).valid
    report = check(TASKS + "<<<<<<< HEAD\n", HOLDS, plugins=plugins)
    assert report.findings[0].message == "a merge is unfinished"


@in_both_manuals
def test_check(example, check):
    report = check(TASKS, HOLDS, plugins=[example("veriplan_check(")])
    (found,) = (each for each in report.findings if each.code == "no-tbd")
    assert (found.message, found.location.line) == ("T1.2 is not decided yet", 3)


def test_checklist(check):
    plugins = [example("veriplan_checklist")]
    assert check(TASKS, HOLDS, plugins=plugins).checks[7:] == (True,)
    report = check(f"{TASKS}- [ ] 1.3 Rest", HOLDS, plugins=plugins)
    assert report.checks[7:] == (False,)
    assert [each.severity for each in report.findings if each.code == "long-plan"] == ["info"]


def test_add_sentence():
    plugins = veriplan.Plugins([example("veriplan_add_sentence")])
    change = veriplan.Change("demo", "", file=veriplan.Document("demo.plan", "1.1 Build"))
    (added,) = plugins.first("veriplan_add_sentence", type(change), sentence=HOLDS, change=change)
    assert added.file.text.splitlines() == ["1.1 Build", HOLDS]


@in_both_manuals
def test_rules(example, check, cli, monkeypatch):
    plugins = [example("veriplan_rules"), example("veriplan_check(")]
    monkeypatch.setattr("veriplan.cli.Plugins", lambda: veriplan.Plugins(plugins))
    assert "Nobody can start" in cli("explain", "no-tbd").out
    rule = veriplan.Plugins(plugins).rules()["no-tbd"]
    assert "no-tbd" in codes(check(rule.bad, HOLDS, plugins=plugins))
    assert "no-tbd" not in codes(check(rule.good, HOLDS, plugins=plugins))


@in_both_manuals
def test_review(example, check):
    plugins = [example("veriplan_review")]
    assert "nothing-decided" in codes(check(TASKS, "It SHALL be fast.", plugins=plugins))
    assert "nothing-decided" not in codes(check(TASKS, HOLDS, plugins=plugins))


@in_both_manuals
def test_evidence_and_history(example, project, cli, monkeypatch):
    project(TASKS, "It SHALL be fast.")
    assert cli("coverage", "--fail-under", "100").code == 1
    plugins = [example("veriplan_evidence")]
    monkeypatch.setattr("veriplan.cli.Plugins", lambda: veriplan.Plugins(plugins))
    assert cli("coverage", "--fail-under", "100").code == 0
    assert cli("simulate", "--history", "--format", "json").json["duration_s"] == 90


def test_change_evidence(project):
    report = veriplan.check(project(TASKS, HOLDS), plugins=[example("veriplan_change_evidence")])
    assert verdicts(report) == ["violated"]


def test_tracer_and_saved_results(project, cli, monkeypatch):
    root, plugin = project(TASKS, HOLDS), example("veriplan_tracer")
    case = '<testcase name="draft [req: Rule 1]"><failure/></testcase>'
    (root / "j.xml").write_text(f"<testsuite>{case}</testsuite>")
    assert cli("check", "--lax", "--junit", "j.xml").code == 1
    monkeypatch.setattr("veriplan.cli.Plugins", lambda: veriplan.Plugins([plugin]))
    assert cli("check", "--lax", "--junit", "j.xml").code == 0
    change = veriplan.Project(root).changes[0].change
    assert plugin.veriplan_stored_results(change).verdicts == {"core::Rule 1": ("holds",)}


@in_both_manuals
def test_ground(example, check):
    report = check(TASKS, HOLDS, "It SHALL take TBD ms.", plugins=[example("veriplan_ground")])
    assert verdicts(report) == ["holds", "unchecked"]


@in_both_manuals
def test_translate(example, check):
    rules = "T1.2 SHALL be optional.", "T1.1 SHALL be optional."
    report = check(TASKS, *rules, plugins=[example("veriplan_translate")])
    assert verdicts(report) == ["holds", "violated"]


@in_both_manuals
def test_model_check(example, check):
    plugins = [example("unguarded")]
    report = check(TASKS, HOLDS, "T1.2 SHALL ALWAYS run.", checker="unguarded", plugins=plugins)
    assert [each.checker for each in report.constraints] == ["unguarded", "bfs"]
    assert conformance("unguarded", plugins)


@in_both_manuals
def test_prepare(example, check, caplog):
    assert check(TASKS, HOLDS, HOLDS, checker="batch", plugins=[example("veriplan_prepare")]).valid
    assert caplog.messages == ["claims to come: 2"]


@pytest.mark.parametrize(
    ("hook", "arguments", "output"),
    [
        ("veriplan_report", ("check", "--lax", "--format", "tsv"), "holds\tcore::Rule 1\n"),
        ("veriplan_commands", ("count",), "2 tasks\n"),
    ],
)
@in_both_manuals
def test_formats_and_commands(example, project, cli, monkeypatch, hook, arguments, output):
    project(TASKS, HOLDS)
    monkeypatch.setattr("veriplan.cli.Plugins", lambda: veriplan.Plugins([example(hook)]))
    assert cli(*arguments).out == output


@in_both_manuals
def test_agent_files(example, cli, tmp_path, monkeypatch):
    plugins = veriplan.Plugins([example("veriplan_agent_files")])
    monkeypatch.setattr("veriplan.cli.Plugins", lambda: plugins)
    (tmp_path / "AGENTS.md").write_text("Be brief.\n")
    for _ in range(2):
        assert cli("init", tmp_path, "--agent").code == 0
        assert (
            tmp_path / "AGENTS.md"
        ).read_text() == "Give every migration a rollback.\nBe brief.\n"


@in_both_manuals
def test_testing(example):
    assert example("veriplan.testing").result.right


@pytest.mark.parametrize(("code", "rung"), [(0, ""), (1, "\a")])
def test_extensions(capsys, code, rung):
    (extension,) = example("veriplan_extensions").veriplan_extensions()
    parser = argparse.ArgumentParser()
    extension.arguments(parser)
    assert extension.around(parser.parse_args(["--bell"]), lambda _: code) == code
    assert capsys.readouterr().out == rung


def test_fixer(check):
    report = check(TASKS, "T1.2 SHALL ALWAYS run.", plugins=[example("veriplan_fixer")])
    (result,) = report.requirements[0].claims
    assert (result.verdict, result.fix.text) == ("violated", "ask the release manager")
