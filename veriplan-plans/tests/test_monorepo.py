"""Several projects below one folder."""

import subprocess

import pytest

from support import spec_of, write_project
from veriplan.layout import projects_below

TASKS = "## 1. Work [concurrent]\n- [ ] 1.1 Build\n- [ ] 1.2 Ship\n"
PROJECTS = ("apps/web app", "api")


@pytest.fixture(autouse=True)
def _projects(tmp_path):
    write_project(tmp_path / "apps/web app", TASKS, spec_of("T1.1 SHALL ALWAYS run."))
    write_project(tmp_path / "api", TASKS, spec_of("T1.1 SHALL complete BEFORE T1.2."))


@pytest.mark.parametrize("mode", ["--all", "--pre-commit"])
def test_a_report_names_each_project(cli, mode):
    out = cli("check", mode, *PROJECTS).out
    assert [line for line in out.split("\n") if line.startswith("P")] == [
        "Project: apps/web app",
        "Plan: demo — ✓ VALID",
        "Project: api",
        "Plan: demo — ✗ INVALID",
    ]


def test_json_names_each_project(cli):
    changes = cli("check", "--format", "json", *PROJECTS).json["changes"]
    assert tuple(each["project"] for each in changes) == PROJECTS


@pytest.mark.parametrize("command", [["check"], ["check", "--all"], ["init"]])
def test_the_top_names_the_projects_below(cli, command):
    ran = cli(*command)
    assert (ran.code, "`api`, `apps/web app`" in ran.err) == (2, True)


def test_an_empty_project_at_the_top_says_what_it_left_out(cli):
    assert cli("init", ".").code == 0
    assert "were not checked: `api`, `apps/web app`" in cli("check").err


def test_a_patch_applies_from_where_it_was_made(cli, tmp_path):
    patch = cli("check", "--diff", *PROJECTS).out
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=tmp_path, check=True)
    assert cli("check", *PROJECTS).code == 0


def test_one_project_with_the_change_is_enough(cli, tmp_path):
    write_project(tmp_path / "api", TASKS, spec_of("T1.1 SHALL ALWAYS run."), "other")
    assert cli("check", *PROJECTS, "--change", "other").out.startswith("Plan: other")
    assert "no change `none`" in cli("check", *PROJECTS, "--change", "none").err


@pytest.mark.parametrize(
    ("name", "counts"),
    [("config.py", False), ("README.md", False), ("config.yaml", True), ("chagnes/a.md", True)],
)
def test_a_folder_named_openspec_needs_a_sign_of_a_project(tmp_path, name, counts):
    file = tmp_path / "src/openspec" / name
    file.parent.mkdir(parents=True)
    file.touch()
    assert ("src" in (projects_below(tmp_path) or "")) == counts
