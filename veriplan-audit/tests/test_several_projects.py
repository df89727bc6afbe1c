"""In a monorepo, output says which project, and advice can be pasted."""

import shlex

import pytest

from support import spec_of, write_project

TASKS = "- [ ] 1.1 Build\n  - verify: `test -d .`\n"
APPS = ("apps/api", "apps/web")


@pytest.fixture(autouse=True)
def _monorepo(tmp_path):
    for app in APPS:
        write_project(tmp_path / app, TASKS, spec_of("T1.1 SHALL ALWAYS run."), "数据 迁移")


def test_the_doctor_names_the_projects_below(cli):
    assert "`apps/api`, `apps/web`" in cli("doctor").out


@pytest.mark.parametrize(("folder", "targets"), [(".", APPS), ("apps/web", ())])
def test_the_doctors_advice_works(cli, monkeypatch, folder, targets):
    monkeypatch.chdir(folder)
    checks = cli("doctor", *targets, "--format", "json").json["checks"]
    seals = [each for each in checks if each["subject"] == "seal"]
    assert [each["project"] for each in seals] == (["api", "web"] if targets else [None])
    for each in seals:
        assert cli(*shlex.split(each["fix"].split("`")[1])[1:]).code == 0


@pytest.mark.parametrize("command", ["audit", "next", "seal"])
def test_output_says_which_project(cli, tmp_path, command):
    refusal = cli(command, *APPS).err
    assert "in the projects api and web" in refusal
    assert "'apps/web/openspec/changes/数据 迁移'" in refusal
    (tmp_path / "apps/idle/openspec").mkdir(parents=True)
    assert "Project: web" in cli(command, "apps/idle", "apps/web").out
