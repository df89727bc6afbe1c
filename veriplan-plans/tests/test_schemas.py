"""Finding changes and task files as OpenSpec does."""

import json
import os
import subprocess

import pytest

import veriplan
from support import spec_of, verdicts, write_project

DEMO = "openspec/changes/demo"
ONE = "## 1. One\n- [ ] 1.1 Build\n"
RULE = "T1.1 SHALL complete before T2.1 starts."
FILES = {
    "api/tasks.md": ONE,
    "web app/tasks.md": "\n## 2. Two\n- [ ] 2.1 Test\n- [ ] 2.2 Ship\n",
    ".hidden/tasks.md": "- [ ] 8.1 Hide\n",
    "work.md": "- [ ] 7.1 A\n- [ ] 7.2 B\n- [ ] 7.3 C\n- [ ] 7.4 D\n",
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def custom(root, generates="**/tasks.md", name="demo", chooser=None):
    artifact = {"id": "work", "generates": generates, "description": "x", "template": "x.md"}
    apply = {"requires": ["work"], "tracks": generates}
    schema = {"name": name, "version": 1, "artifacts": [artifact], "apply": apply}
    folder = f"openspec/changes/{name}"
    write(root / folder, {**FILES, "specs/core/spec.md": spec_of(RULE)})
    write(root, {f"openspec/schemas/{name}/schema.yaml": json.dumps(schema)})
    write(root, {chooser or f"{folder}/.openspec.yaml": f"schema: {name}\n"})
    return root / folder


def read(folder):
    return veriplan.find_targets([folder], folder)[0].read()


@pytest.mark.parametrize("chooser", [None, "openspec/config.yaml", "openspec/config.yml"])
def test_several_files_make_one_plan(tmp_path, chooser):
    custom(tmp_path, chooser=chooser)
    report = veriplan.check(tmp_path).changes[0]
    assert [str(task.location) for task in report.plan.tasks] == [
        f"{DEMO}/api/tasks.md:2",
        f"{DEMO}/web app/tasks.md:3",
        f"{DEMO}/web app/tasks.md:4",
    ]
    assert report.plan.change.tasks.path == f"{DEMO}/api/tasks.md"
    assert verdicts(report) == ["holds"]


@pytest.mark.parametrize(
    ("generates", "problem"),
    [("../*/tasks.md", "leads out"), ("@(a|b).md", "kind of glob"), ("no.md", "has no no.md")],
)
def test_bad_generates(tmp_path, generates, problem):
    (error,) = read(custom(tmp_path, generates)).errors
    assert problem in error.message


def test_config_is_not_read_without_schemas(project):
    root = project(ONE)
    write(root, {"openspec/config.yaml": "schema: ["})
    assert not read(root / DEMO).errors
    (root / "openspec/schemas").mkdir()
    assert "not valid YAML" in read(root / DEMO).errors[0].message


def test_fix_edits_the_file_of_the_task(tmp_path, cli):
    folder = custom(tmp_path)
    write(folder, {"web app/tasks.md": "## 2. Two\n- [ ] 2.1 Test\n- [ ] Ship\n"})
    cli("check", "--fix")
    assert (folder / "web app/tasks.md").read_text().endswith("- [ ] 2.2 Ship\n")
    assert (folder / "api/tasks.md").read_text() == ONE


def test_run_ticks_the_file_of_the_task(tmp_path, cli):
    folder = custom(tmp_path)
    second = "## 2. Two\n- [ ] 2.1 Test\n  - verify: `git --version`\n"
    write(folder, {"web app/tasks.md": second})
    ran = cli("run", "2.1", "--force")
    assert "[x] 2.1" in (folder / "web app/tasks.md").read_text(), ran
    assert (folder / "api/tasks.md").read_text() == ONE


def test_seal_refuses_tasks_that_evidence_cannot_tell_apart(tmp_path, cli):
    write(custom(tmp_path), {"a/tasks.md": "- [ ] A\n", "b/tasks.md": "- [ ] B\n"})
    ran = cli("seal")
    assert "same line of another file" in ran.out + ran.err


def test_export_names_each_file(tmp_path, cli):
    custom(tmp_path)
    cli("export", "-o", "build")
    assert cli("check", "build/ir.yaml").code == 0
    out = (tmp_path / "build/ir.yaml").read_text()
    assert "api/tasks.md" in out
    assert "web app/tasks.md" in out


def test_folder_that_wraps_changes(tmp_path):
    write(tmp_path, {"openspec/changes/team/auth/login/tasks.md": ONE})
    (error,) = read(tmp_path / "openspec/changes/team").errors
    assert "wrapping openspec/changes/team/auth/login/" in error.message
    assert "`team-auth-login`" in error.fix


def test_monorepo_with_spaces_and_backslashes(tmp_path, cli):
    for name in ("apps/my web", "lib"):
        write_project(tmp_path / name, ONE + "- [ ] 2.1 Ship\n", spec_of(RULE), "demo")
    assert "`apps/my web`, `lib`" in cli("check").err
    report = veriplan.check("apps\\my web\\openspec\\changes\\demo", "lib")
    assert [each.plan.change.root.name for each in report.changes] == ["my web", "lib"]
    assert cli("check", "apps\\my web", "lib").code == 0


def test_read_only_checkout(tmp_path, cli):
    custom(tmp_path)
    paths = [tmp_path, *tmp_path.rglob("*")]
    try:
        for path in paths:
            path.chmod(0o555)
        if os.access(tmp_path, os.W_OK):
            pytest.skip("this user may write anywhere")
        assert cli("check").code == 0
    finally:
        for path in paths:
            path.chmod(0o755)


@pytest.mark.slow
def test_counts_agree_with_openspec(tmp_path, node_modules):
    globs = ["**/tasks.md", "work.md", "{api/tasks,work}.md", "*/*.md", "[a-c]??/**", "none.md"]
    for number, generates in enumerate(globs):
        write(custom(tmp_path, generates, f"c{number}"), {"tasks.md": "- [ ] 9.1 Top\n"})
    listed = subprocess.check_output(
        [node_modules / ".bin/openspec", "list", "--json"],
        cwd=tmp_path,
        env={**os.environ, "OPENSPEC_TELEMETRY": "0"},
    )
    theirs = {each["name"]: each["totalTasks"] for each in json.loads(listed)["changes"]}
    ours = {each.plan.name: len(each.plan.tasks) for each in veriplan.check(tmp_path).changes}
    assert ours == theirs == {"c0": 4, "c1": 4, "c2": 5, "c3": 3, "c4": 1, "c5": 1}


def test_a_trace_across_task_files_names_each_file(tmp_path, cli):
    folder = custom(tmp_path)
    write(folder, {"specs/core/spec.md": spec_of("T2.1 SHALL complete BEFORE T1.1.")})
    (claim,) = cli("check", "--format", "json").json["requirements"][0]["claims"]
    assert [step["file"] for step in claim["trace"]] == [f"{DEMO}/api/tasks.md"]
