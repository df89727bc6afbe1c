"""The composite action, action.yml."""

import os
import re
import shutil
import subprocess
import sysconfig

import pytest
import yaml

from support import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
STEPS = ACTION["runs"]["steps"]
TASKS = "## 1. Work\n- [ ] 1.1 Build\n  - verify: `test -d openspec`\n"


def run_step(folder, **inputs):
    """Run the last step as a runner would, with the veriplan that is under test."""
    values = {f"inputs.{name}": each["default"] for name, each in ACTION["inputs"].items()}
    values |= {f"inputs.{name.replace('_', '-')}": value for name, value in inputs.items()}
    values["steps.install.outputs.veriplan"] = f"{sysconfig.get_path('scripts')}/veriplan"
    env = {name: values[text.strip("${ }")] for name, text in STEPS[-1]["env"].items()}
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[-1]["run"]]
    return subprocess.run(
        command, cwd=folder, env=os.environ | env, capture_output=True, text=True, check=False
    )


def test_inputs_reach_the_shell_only_as_variables():
    assert [step for step in STEPS if "${{" in step["run"]] == []


@pytest.mark.parametrize(
    "inputs",
    [
        {"command": "seal"},
        {"expect_seal": "0"},
        {"profile": "x"},
        {"expect_seal": ""},
        {"command": "audit", "expect_seal": ""},
        {"since": "main"},
        {"command": "audit", "since": ""},
        {"command": "audit", "since": "main", "expect_seal": "0"},
    ],
)
def test_an_input_that_does_not_fit_fails(tmp_path, inputs):
    ran = run_step(tmp_path, **inputs)
    assert (ran.returncode, ran.stdout[:7]) == (2, "::error")


@pytest.mark.slow
def test_check_annotates(project):
    root = project(TASKS, "IF T1.1 fails THEN T1.1 SHALL NOT run.", name="a $(b)")
    ran = run_step(root, target="a $(b)", profile="lax")
    assert ran.returncode
    assert "::error file=" in ran.stdout


@pytest.mark.slow
def test_audit_pins_the_seal(project, cli):
    root = project(TASKS, "T1.1 SHALL ALWAYS run.")
    digest = re.search("[0-9a-f]{64}", cli("seal").out)[0]
    assert cli("run", "1.1").code == 0
    assert run_step(root, command="audit", target="demo", expect_seal=digest).returncode == 0
    assert run_step(root, command="audit").returncode == 0
    assert run_step(root, command="audit", expect_seal="0" * 64).returncode != 0


@pytest.mark.slow
def test_audit_since_a_commit(project):
    root = project(TASKS, "T1.1 SHALL ALWAYS run.")
    commit = "git init -q && git -c user.name=t -c user.email=t commit -qm a --allow-empty"
    subprocess.run(commit, shell=True, cwd=root, check=True)
    assert run_step(root, command="audit", since="HEAD").returncode == 1
    project(TASKS.replace("[ ]", "[x]"), "T1.1 SHALL ALWAYS run.")
    assert run_step(root, command="audit", since="HEAD").returncode == 0


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint on PATH")
@pytest.mark.parametrize(("name", "code"), [("expect-seal", 0), ("expect-seel", 1)])
def test_actionlint(tmp_path, name, code):
    """actionlint reads only an action's metadata, so its steps go into the workflow too."""
    inputs = {each: {"type": "string"} for each in ACTION["inputs"]}
    use = {"uses": "./", "with": {"command": "audit", name: "0"}}
    job = {"runs-on": "ubuntu-latest", "steps": [use, *STEPS]}
    workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"plan": job}}
    for folder in (".git", ".github/workflows"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / ".github/workflows/plan.yml").write_text(yaml.safe_dump(workflow))
    shutil.copy(ROOT / "action.yml", tmp_path)
    ran = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (ran.returncode, "expect-seel" in ran.stdout) == (code, bool(code)), ran.stdout
