"""`veriplan doctor` tells what is absent from what is broken, and runs nothing from a plan."""

import sys

import pytest

import veriplan

TASKS = "## 1. Work\n- [ ] 1.1 Build\n  - verify: `sh check.sh`\n"
CHANGE = "openspec/changes/demo"


@pytest.fixture
def root(project):
    root = project(TASKS, "T1.1 SHALL ALWAYS run.")
    (root / "check.sh").write_text("touch ran\n")
    return root


def doctor(cli):
    ran = cli("doctor", "--format", "json")
    checks = ran.json["checks"]
    assert all(each["fix"] for each in checks if each["status"] != "ok")
    assert ran.code == (0 if ran.json["ok"] else 2)
    return ran.code, {each["subject"]: each["status"] for each in checks}


def test_absent_tools_are_no_failure_until_chosen(root, cli, monkeypatch):
    monkeypatch.setenv("PATH", str(root))
    monkeypatch.setitem(sys.modules, "z3", None)
    absent = dict.fromkeys(("spin", "compiler", "z3", "key", "seal", "log"), "absent")
    assert doctor(cli) == (0, {"plugins": "ok", "config": "ok", "plan": "ok", **absent})
    monkeypatch.setenv("VERIPLAN_CHECKER", "spin")
    assert doctor(cli) == (2, {"plugins": "ok", "config": "problem", "plan": "ok", **absent})


def test_outside_a_project(cli):
    code, found = doctor(cli)
    assert (code, found["config"]) == (0, "absent")


def test_a_sound_seal_runs_nothing_and_hides_the_key(root, cli, monkeypatch):
    monkeypatch.setenv("VERIPLAN_AUDIT_KEY", "a secret that is long enough")
    assert cli("seal").code == 0
    code, found = doctor(cli)
    assert (code, found["key"], found["seal"], found["log"]) == (0, "ok", "ok", "ok")
    assert "a secret" not in cli("doctor").out
    assert not (root / "ran").exists()
    monkeypatch.setenv("VERIPLAN_AUDIT_KEY", "wrong")
    code, found = doctor(cli)
    assert (code, found["key"], found["seal"], found["log"]) == (2, "warning", "problem", "problem")


@pytest.mark.parametrize(
    ("name", "text", "subject"),
    [
        ("openspec/veriplan.yaml", "profile: [", "config"),
        ("openspec/veriplan.yaml", "checker: nonesuch", "config"),
        ("check.sh", "exit 0", "seal"),
        (f"{CHANGE}/veriplan-seal.json", "{}", "seal"),
        (f"{CHANGE}/veriplan-evidence.jsonl", "", "log"),
    ],
)
def test_a_broken_file(root, cli, name, text, subject):
    assert cli("seal").code == 0
    (root / name).write_text(text)
    code, found = doctor(cli)
    assert (code, found[subject]) == (2, "problem")


@pytest.mark.parametrize(
    "data", [b"\xff", b"```\n- [ ] 1.1 Build\n", b" " * 20_000_001], ids=["bytes", "fence", "size"]
)
@pytest.mark.slow
def test_a_plan_that_cannot_be_read(root, cli, data):
    (root / CHANGE / "tasks.md").write_bytes(data)
    code, found = doctor(cli)
    assert (code, found["plan"], found["seal"]) == (2, "problem", "warning")


@pytest.mark.slow
def test_a_change_may_have_no_tasks_until_it_is_sealed(root, cli):
    (root / CHANGE / "tasks.md").unlink()
    code, found = doctor(cli)
    assert (code, found["plan"]) == (0, "absent")
    (root / CHANGE / "tasks.md").write_text(TASKS)
    assert cli("seal").code == 0
    (root / CHANGE / "tasks.md").unlink()
    assert doctor(cli)[1]["seal"] == "problem"


def test_a_key_file_in_the_project(root, cli, monkeypatch):
    monkeypatch.setenv("VERIPLAN_AUDIT_KEY_FILE", str(root / "check.sh"))
    code, found = doctor(cli)
    assert (code, found["key"], found["seal"]) == (2, "problem", "warning")


def test_a_broken_plugin(cli, monkeypatch):
    class Misspelt:
        @veriplan.hookimpl
        def veriplan_chekc(self): ...

    monkeypatch.setattr("veriplan.cli.Plugins", lambda: veriplan.Plugins([Misspelt()]))
    code, found = doctor(cli)
    assert (code, found["plugins"]) == (2, "problem")
