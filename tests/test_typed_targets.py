"""Commands read what people type, and tell apart the changes of several projects."""

import shlex

import pytest

from support import spec_of, write_project

TASKS = "## 1. Go\n- [ ] 1.1 One (writes: a)\n- [ ] 1.2 Two (writes: b)\n"
RULE = "T1.1 SHALL complete BEFORE T1.2."
APPS = ("apps/a", "apps/b")


@pytest.fixture
def monorepo(tmp_path):
    for app in APPS:
        write_project(tmp_path / app, TASKS.replace("One", app), spec_of(RULE), "roll out")


@pytest.mark.usefixtures("monorepo")
@pytest.mark.parametrize("command", ["simulate", "prompt", "promela", "visualize --focus=1.1"])
def test_the_choice_of_one_change_can_be_typed(cli, command):
    advice = cli(*command.split(), *APPS).err.partition("Name one: ")[2]
    first, _, second = shlex.split(advice.strip().removesuffix("."))
    assert (first, second) == tuple(f"{app}/openspec/changes/roll out" for app in APPS)
    assert cli(*command.split(), second).code == 0


def test_within_a_project_the_choice_is_of_names(cli, project):
    for name in ("one", "数据 迁移"):
        project(TASKS, RULE, name=name)
    assert "Name one: one or '数据 迁移'." in cli("diff", "--against", "HEAD").err
    advice = "veriplan simulate '数据 迁移' --fail 1.2"
    assert advice in cli("simulate", "--fail", "1.2", "数据 迁移").err
    assert "`nope` is not a task's id" in cli("simulate", "one", "--fail", "nope").err


@pytest.mark.usefixtures("monorepo")
@pytest.mark.parametrize("command", ["optimize", "consistency"])
def test_results_name_their_project_if_there_are_several(cli, command):
    changes = cli(command, *APPS, "--format", "json").json["changes"]
    assert [each["project"] for each in changes] == ["a", "b"]
    assert "roll out (project b)" in cli(command, *APPS).out
    assert "project" not in cli(command, APPS[0], "--format", "json").json


@pytest.mark.usefixtures("monorepo")
@pytest.mark.parametrize("form", ["mermaid", "markdown"])
def test_diagrams_name_their_project(cli, form):
    assert "b: roll out" in cli("visualize", *APPS, "--format", form).out


@pytest.mark.usefixtures("monorepo")
def test_changes_of_one_name_are_exported_apart(cli, tmp_path):
    assert cli("export", *APPS, "-o", "out").code == 0
    for name in "ab":
        assert f"apps/{name}" in (tmp_path / "out" / name / "roll out/ir.yaml").read_text("utf-8")


@pytest.mark.parametrize("command", ["visualize --focus", "prompt --task", "simulate --fail"])
def test_an_id_may_be_typed_in_full_width(cli, project, command):
    project(TASKS, RULE)
    plain = cli(*command.split(), "1.2")
    assert plain.code == 0
    assert cli(*command.split(), "Ｔ１．２") == plain


@pytest.mark.parametrize("command", ["export", "scaffold"])
@pytest.mark.parametrize("output", ["check.md", "check.md/deeper"])
def test_a_file_is_no_output_folder(cli, project, command, output):
    (project(TASKS, RULE) / "check.md").write_text("mine")
    ran = cli(command, "-o", output)
    assert ran.code == 2
    assert "check.md is not a folder" in ran.err
