"""A custom schema may spread a plan over several files. Every command sees all of them."""

import json
import subprocess

import pytest

DEMO = "openspec/changes/demo"
API = "## 1. API\n- [ ] 1.1 Build (writes: api)\n"
WEB = "## 2. 画面\n- [ ] 2.1 Draw (writes: web)\n- [ ] 2.2 Ship (after: 1.1)\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def track(root, pattern):
    artifact = {"id": "tasks", "generates": pattern}
    write(root / "openspec/schemas/split/schema.yaml", json.dumps({"artifacts": [artifact]}))


def commit(root):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Plan"]):
        subprocess.run(["git", *identity, *command], cwd=root, check=True, capture_output=True)


@pytest.fixture
def files(tmp_path):
    track(tmp_path, "**/tasks.md")
    write(tmp_path / "openspec/config.yaml", "schema: split\n")
    api, web = tmp_path / DEMO / "api/tasks.md", tmp_path / DEMO / "web app/tasks.md"
    write(api, API)
    write(web, WEB)
    return api, web


def test_diff_against_a_commit_reads_every_task_file(files, cli, tmp_path):
    commit(tmp_path)
    assert cli("diff", "--against", "HEAD").code == 0
    write(files[1], WEB + "- [ ] 2.3 Tell\n")
    assert cli("diff", "--against", "HEAD", "--format", "json").json["tasks_added"] == [
        {"id": "2.3", "text": "Tell", "file": f"{DEMO}/web app/tasks.md", "line": 4}
    ]


def test_the_old_version_has_the_schema_of_its_day(files, cli, tmp_path):
    files[0].rename(tmp_path / DEMO / "tasks.md")
    commit(tmp_path)
    track(tmp_path, "tasks.md")
    ran = cli("diff", "--against", "HEAD", "--format", "json")
    assert (ran.code, [each["id"] for each in ran.json["tasks_lost"]]) == (1, ["2.1", "2.2"])


def test_schemas_kept_outside_the_repository_are_read_as_they_are_today(
    files, cli, tmp_path, tmp_path_factory
):
    schemas = tmp_path / "openspec/schemas"
    schemas.symlink_to(schemas.rename(tmp_path_factory.mktemp("elsewhere") / "schemas"))
    commit(tmp_path)
    assert cli("diff", "--against", "HEAD").code == 0
    files[1].unlink()
    assert cli("diff", "--against", "HEAD").code == 1


@pytest.mark.usefixtures("files")
def test_how_tasks_are_spread_over_files_is_no_difference(cli, tmp_path):
    write(tmp_path / "one.md", API + WEB)
    assert cli("diff", "one.md", "demo").code == 0
    write(tmp_path / "one.md", API)
    assert cli("diff", "one.md", "demo").code == 1


def test_optimize_edits_each_file(files, cli):
    api, web = files
    write(api, API + "- [ ] 1.2 Lint (writes: report)\r\n")
    ran = cli("optimize", "--write")
    assert (ran.code, ran.out.count("+++ b/")) == (0, 2)
    assert api.read_bytes().startswith(b"## 1. API [concurrent]\n")
    assert api.read_bytes().endswith(b"\r\n")
    assert "[after: none]" in web.read_text("utf-8")
    assert "nothing to propose" in cli("optimize").out


def test_optimize_writes_every_file_or_none(files, cli):
    api, web = files
    write(api, API + "- [ ] 1.2 Lint (writes: report)\n")
    before = api.read_bytes(), web.read_bytes()
    web.chmod(0o444)
    ran = cli("optimize", "--write")
    assert (ran.code, "read-only" in ran.err) == (2, True)
    assert (api.read_bytes(), web.read_bytes()) == before


def test_tasks_on_the_same_line_of_two_files_are_told_apart(files, cli):
    for path in files:
        write(path, "- [ ] Work\n")
    names = ["api/tasks.md:1", "web app/tasks.md:1"]
    assert list(cli("simulate", "--format", "json").json["outcomes"]) == names
    assert cli("optimize", "--format", "json").json["before"]["critical_path"] == names
