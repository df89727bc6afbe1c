"""Export, prompts and scaffolds under a custom schema that tracks several task files."""

import json

import pytest

import veriplan
from support import verdicts

DEMO = "openspec/changes/demo"
FILES = {
    "api/tasks.md": "## 1. 构建\n- [ ] 1.1 Build\n- [ ] Tell\n",
    "web app/tasks.md": "## 2. Web\r\n- [ ] 2.1 Test\r\n- [ ] Shout\r\n- [ ] 2.2 Ship\r\n",
    ".openspec.yaml": "schema: split\n",
}
RULES = {
    "T1.1 SHALL complete BEFORE T2.2.": "holds",
    "T2.1 SHOULD run CONCURRENTLY WITH T1.1. T2.1 SHALL log its work.": "needs-test",
}


@pytest.fixture
def root(project):
    root = project("", *RULES)
    (root / DEMO / "tasks.md").unlink()
    work = {"id": "work", "generates": "**/tasks.md", "description": "x", "template": "x.md"}
    apply = {"requires": ["work"], "tracks": "**/tasks.md"}
    schema = {"name": "split", "version": 1, "artifacts": [work], "apply": apply}
    files = {f"{DEMO}/{name}": text for name, text in FILES.items()}
    for name, text in (files | {"openspec/schemas/split/schema.yaml": json.dumps(schema)}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    return root


def test_the_ir_names_each_tasks_file_and_keeps_the_verdicts(root, cli):
    assert cli("export", "-o", "out").code == 0
    assert f"file: {DEMO}/web app/tasks.md\n  line: 4" in (root / "out/ir.yaml").read_text("utf-8")
    before, after = veriplan.check("demo", "out/ir.yaml", profile="lax").changes
    assert verdicts(after) == verdicts(before) == list(RULES.values())
    assert [each.text for each in after.plan.tasks] == ["Build", "Tell", "Test", "Shout", "Ship"]


def test_a_brief_tells_apart_tasks_on_the_same_line(root, cli):
    brief = cli("prompt").out
    assert f"### 2. `the task on line 3 of {DEMO}/api/tasks.md`" in brief
    assert f"- Waits for: `the task on line 3 of {DEMO}/web app/tasks.md`" in brief
    assert "- Waits for: `phase 1`" in brief
    assert "api/tasks.md:2`, in `phase 1` (`构建`)" in brief


@pytest.mark.parametrize("command", [["scaffold"], ["prompt"], ["export", "-o", "out"]])
def test_a_task_file_that_cannot_be_read_is_named(root, cli, command):
    (root / DEMO / "web app/tasks.md").write_bytes(b"caf\xe9")
    ran = cli(*command)
    assert ran.code == 2
    assert "web app/tasks.md:1: the encoding" in ran.err
