"""Stores and schemas that OpenSpec keeps outside a project."""

import os
import shutil
import subprocess
import sys

import pytest

import veriplan
from support import spec_of, write_project

TASKS = "## 1. Work\n- [ ] 1.1 Migrate\n- [ ] 1.2 Back up\n"
HOLDS, VIOLATED = "T1.1 SHALL complete BEFORE T1.2.", "T1.2 SHALL complete BEFORE T1.1."


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return tmp_path / "data/openspec"


@pytest.fixture
def store(tmp_path, openspec, cli, monkeypatch):
    """Have OpenSpec set up a store, and work in a project that points to it."""
    folder, code = tmp_path / "team", tmp_path / "code"
    assert openspec("store", "setup", "team", "--path", folder, cwd=tmp_path).returncode == 0
    write_project(folder, TASKS, spec_of(VIOLATED), "demo")
    (code / "openspec").mkdir(parents=True)
    (code / "openspec/config.yaml").write_text("store: team\n", encoding="utf-8")
    monkeypatch.chdir(code)
    return folder


def test_a_pointer_is_followed(store, cli, openspec):
    assert "demo" in openspec("list", cwd=store.parent / "code").stdout
    ways = ["", ".", "demo", "openspec", "--all", "--change demo", "--pre-commit"]
    for rule, code in ((VIOLATED, 1), (HOLDS, 0)):
        write_project(store, TASKS, spec_of(rule), "demo")
        assert [cli("check", *way.split()).code for way in ways] == [code] * len(ways)
        for command in ("simulate", "visualize", "next", "prompt"):
            ran = cli(command)
            assert "1.1" in ran.out or "demo" in ran.out + ran.err
        assert cli("coverage", "--fail-under", "100").code == code


@pytest.mark.parametrize("arguments", [[], ["--veriplan-root=."]])
def test_pytest_follows_it(store, arguments):
    command = [sys.executable, "-m", "pytest", "--veriplan", *arguments]
    for rule, code in ((VIOLATED, 1), (HOLDS, 0)):
        write_project(store, TASKS, spec_of(rule), "demo")
        assert subprocess.run(command, capture_output=True, check=False).returncode == code


def test_the_commit_hook_follows_it(store, cli):
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "add", "."], check=True)
    assert cli("check", "--pre-commit").code == 1
    assert "violated" in cli("check", "--pre-commit", "demo").out.lower()
    write_project(store, TASKS, spec_of(HOLDS), "demo")
    for way in ("", "demo", "--change demo", "--all", "openspec/config.yaml"):
        assert cli("check", "--pre-commit", *way.split()).code == 0


def test_scaffold_writes_tests_beside_the_code(store, cli):
    write_project(store, TASKS, spec_of("The shop SHALL sell."), "demo")
    assert cli("scaffold").code == 0
    assert (store.parent / "code/tests").is_dir()
    assert not (store / "tests").exists()


def test_init_leaves_the_pointer_working(store, cli):
    assert cli("init", ".").code == 0
    assert os.listdir("openspec") == ["config.yaml"]
    assert "rules:" in (store / "openspec/config.yaml").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("config.yaml", "store: teams", "not registered on this machine\n  Did you mean `team`?"),
        ("config.yaml", "store: [team]", "not one store's id"),
        ("config.yaml", "stor: team", "Did you mean `store`?"),
        ("config.yaml", "store: team: a", "not valid YAML"),
        ("veriplan.yaml", "require_tests: true", "team/openspec/veriplan.yaml"),
    ],
)
def test_a_pointer_that_cannot_be_followed_is_refused(store, cli, name, text, reason):
    (store.parent / "code/openspec" / name).write_text(text, encoding="utf-8")
    ran = cli("check")
    assert ran.code == 2
    assert reason in ran.err
    assert cli("check", store).code == 1


def test_a_store_that_has_moved_is_refused(store, cli):
    shutil.move(store, store.with_name("moved"))
    ran = cli("check")
    assert ran.code == 2
    assert "openspec store doctor team" in ran.err


def test_a_users_schema_is_read_unless_the_project_has_its_own(project, user):
    def schema(folder, tracks):
        (folder / "schemas/multi").mkdir(parents=True)
        text = f"artifacts: [{{id: tasks, generates: '{tracks}'}}]"
        (folder / "schemas/multi/schema.yaml").write_text(text, encoding="utf-8")
        return [task.id for task in veriplan.Project(root).changes[0].plan.tasks]

    root = project(TASKS, HOLDS)
    (root / "openspec/config.yaml").write_text("schema: multi", encoding="utf-8")
    (root / "openspec/changes/demo/work.md").write_text("- [ ] 2.1 Ship\n", encoding="utf-8")
    assert schema(user, "{tasks,work}.md") == ["1.1", "1.2", "2.1"]
    assert schema(root / "openspec", "work.md") == ["2.1"]


CHECKED = "- [ ] 1.1 Tidy\n  - verify: `sh check.sh`\n  - exists: src\n  - protect: data\n"


@pytest.fixture
def code(store):
    """Give the store a change with checks, and the project the files that they name."""
    write_project(store, CHECKED, spec_of("T1.1 SHALL ALWAYS run."), "demo")
    (store / "openspec/changes/demo/veriplan.yaml").write_text("{}\n")
    folder = store.parent / "code"
    for name, text in {"check.sh": "! grep TODO src\n", "src": "TODO\n", "data": "1\n"}.items():
        (folder / name).write_text(text)
    return folder


def test_checks_and_pins_are_about_the_code(code, cli):
    assert cli("seal").code == 0
    assert cli("run", "1.1").code == 1
    (code / "src").write_text("Done\n")
    assert cli("run", "1.1").code == cli("audit").code == 0
    assert "audit T1.1" in cli("coverage", "--format", "json").out
    (code / "src").write_text("TODO again\n")
    assert "audit T1.1" not in cli("coverage", "--format", "json").out
    assert cli("audit").code == 1
    (code / "data").write_text("2\n")
    assert "protected file data" in cli("audit").out


@pytest.mark.parametrize("command", ["seal", "audit", "run 1.1", "monitor --run-actions"])
def test_a_store_is_not_taken_for_the_code(code, store, cli, monkeypatch, command):
    monkeypatch.chdir(store)
    ran = cli(*command.split())
    assert (ran.code, "where its code is" in ran.err) == (2, True)
    (store / "src").mkdir()
    assert "where its code is" not in cli(*command.split()).err


def test_the_key_may_not_lie_beside_the_code(code, cli, monkeypatch):
    monkeypatch.setenv("VERIPLAN_AUDIT_KEY_FILE", str(code / "data"))
    assert "inside the project" in cli("seal").err


@pytest.mark.parametrize("name", ["veriplan.yaml", "changes/new/tasks.md"])
def test_output_cannot_cut_a_project_off_from_its_store(code, cli, name):
    assert "part of the plan" in cli("check", "-o", f"openspec/{name}").err
    assert not (code / "openspec" / name).exists()
