"""`veriplan init --agent`, and the Stop hook that it installs."""

import io
import json
import os
import subprocess
import sysconfig

import pytest

from support import write_project

TASKS = "## 1. Work\n- [ ] 1.1 Build\n  - verify: `test -f built`\n"


@pytest.fixture
def settings(tmp_path):
    (tmp_path / ".claude").mkdir()
    return tmp_path / ".claude/settings.json"


@pytest.fixture
def stop(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path))

    def run(event=b'{"stop_hook_active": false}', *options):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(event)))
        return cli("stop-hook", *options)

    return run


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_init_keeps_other_settings_and_is_idempotent(cli, tmp_path, settings):
    theirs = {"env": {"A": "é\ud800"}, "hooks": {"Stop": [{"hooks": [{"command": "make"}]}]}}
    settings.write_text(json.dumps(theirs, indent=4))
    before = contents(tmp_path)
    assert "stop-hook" in cli("init", tmp_path, "--agent", "--dry-run").out
    assert contents(tmp_path) == before
    assert cli("init", tmp_path, "--agent").code == 0
    merged = json.loads(settings.read_bytes())
    assert merged["hooks"]["Stop"].pop()["hooks"][0]["command"].endswith("stop-hook --since")
    assert merged == theirs
    after = contents(tmp_path)
    assert after[tmp_path / ".claude/skills/veriplan/SKILL.md"].startswith(b"---\nname: veriplan")
    assert cli("init", tmp_path, "--agent").out.count("up to date") == 3
    assert contents(tmp_path) == after


@pytest.mark.parametrize(
    "data", [b"{,}", b"[]", b'{"hooks": {"Stop": 1}}', b'{"a": 1, "a": 2}', b'{"a": NaN}', b"\xff"]
)
def test_unparsable_settings_are_left_alone(cli, tmp_path, settings, data):
    settings.write_bytes(data)
    ran = cli("init", tmp_path, "--agent")
    assert (ran.code, contents(tmp_path)) == (2, {settings: data})
    assert ".claude/settings.json" in ran.err


def test_only_the_project_is_written_to(cli, tmp_path, settings, monkeypatch):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/.claude").symlink_to(settings.parent)
    assert "outside the project" in cli("init", tmp_path / "app", "--agent").err
    monkeypatch.setenv("HOME", str(tmp_path))
    assert "home folder" in cli("init", tmp_path, "--agent").err
    assert not contents(tmp_path)


def test_the_hook_blocks_until_the_audit_passes(project, cli, stop):
    root = project(TASKS, "T1.1 SHALL ALWAYS run.")
    assert stop().code == 0
    assert cli("seal").code == 0
    blocked = stop()
    assert (blocked.code, blocked.out) == (2, "")
    assert "veriplan audit demo" in blocked.err
    assert stop(b'{"stop_hook_active": true}').code == 0
    assert [stop(b'{"loop_count": %d}' % count).code for count in (0, 1)] == [2, 0]
    assert stop(b"not JSON").code == 1
    (root / "built").touch()
    assert cli("run", "1.1").code == 0
    assert stop().code == 0
    (root / "openspec/changes/demo/veriplan-seal.json").unlink()
    assert stop().code == 2


@pytest.mark.slow
def test_the_hook_follows_the_agent_into_a_monorepo(cli, stop, tmp_path, monkeypatch):
    write_project(tmp_path / "app", TASKS, "", "demo")
    assert cli("seal", "app").code == 0
    assert stop(json.dumps({"cwd": str(tmp_path / "app")}).encode()).code == 2
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path / "other"))
    assert stop(json.dumps({"cwd": str(tmp_path / "app")}).encode()).code == 0


@pytest.mark.slow
def test_the_installed_command_in_a_shell(project, cli, settings):
    root = project(TASKS, "T1.1 SHALL ALWAYS run.")
    assert cli("seal").code == cli("init", root, "--agent").code == 0
    command = json.loads(settings.read_bytes())["hooks"]["Stop"][0]["hooks"][0]["command"]

    def run(path):
        env = {"PATH": path, "CLAUDE_PROJECT_DIR": str(root)}
        return subprocess.run(command, shell=True, input=b"{}", env=env, check=False).returncode

    assert run(sysconfig.get_path("scripts") + os.pathsep + os.defpath) == 2
    assert run(str(root)) == 1


@pytest.mark.parametrize(
    "hook",
    [
        {"command": '"$CLAUDE_PROJECT_DIR/.venv/bin/veriplan"  stop-hook'},
        {"command": "veriplan.exe", "args": ["stop-hook"]},
        {"command": "veriplan stop-hook --help >/dev/null || exit 1; veriplan stop-hook"},
    ],
)
def test_the_hook_is_never_added_twice(cli, tmp_path, settings, hook):
    settings.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}))
    assert cli("init", tmp_path, "--agent").code == 0
    ((kept,),) = (each["hooks"] for each in json.loads(settings.read_bytes())["hooks"]["Stop"])
    assert kept["command"] == hook["command"] + " --since" * ("--help" in hook["command"])


def git(*commands):
    for each in commands:
        subprocess.run(
            ["git", "-c", "user.name=t", "-c", "user.email=t", *each.split()], check=True
        )


def test_archiving_releases_no_change(project, cli, stop):
    changes = project(TASKS, "T1.1 SHALL ALWAYS run.") / "openspec/changes"
    assert cli("seal").code == 0
    git("init -q", "add .", "commit -qm plan")
    (changes / "archive").mkdir()
    (changes / "demo").rename(changes / "archive/2020-01-01-demo")
    assert stop().code == 2
    git("add .", "commit -qm archive")
    assert stop().code == 2
    git("commit -qm later --allow-empty")
    assert stop().code == 0


def test_with_since_it_holds_a_change_whose_last_box_was_just_ticked(project, stop):
    tasks = (
        project("- [ ] 1.1 A\n- [ ] 1.2 B\n", "It SHALL add.") / "openspec/changes/demo/tasks.md"
    )
    git("init -q", "add .", "commit -qm plan")
    tasks.write_text("- [x] 1.1 A\n- [ ] 1.2 B\n")
    assert stop(b"{}", "--since").code == 0
    tasks.write_text("- [x] 1.1 A\n- [x] 1.2 B\n")
    assert stop().code == 0
    held = stop(b"{}", "--since")
    assert (held.code, "no test is linked" in held.err) == (2, True)


def test_it_audits_the_worktree_that_the_agent_is_in(project, cli, stop, tmp_path_factory):
    project(TASKS, "T1.1 SHALL ALWAYS run.")
    other = tmp_path_factory.mktemp("worktree")
    git("init -q", "add .", "commit -qm plan", f"worktree add -q {other} -b other")
    assert cli("seal", other).code == stop().code == 0
    assert stop(json.dumps({"cwd": str(other)}).encode()).code == 2
