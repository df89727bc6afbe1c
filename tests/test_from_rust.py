"""What the Rust tool accepts and prints, as docs/from-rust.md lists it."""

import io
import json

import jsonschema
import pytest

from support import ROOT, spec_of

TASKS = "## 1. Work\n- [ ] 1.1 Build\n- [ ] 1.2 Ship\n"
KEPT, BROKEN = "T1.1 SHALL complete BEFORE T1.2.", "T1.2 SHALL complete BEFORE T1.1."
both_verdicts = pytest.mark.parametrize(("rule", "code"), [(KEPT, 0), (BROKEN, 1)])


def whole_plan(rule):
    return TASKS + spec_of(rule).replace("## ADDED Requirements", "")


@pytest.mark.parametrize("name", ["human", "openspec"])
def test_its_names_for_text(project, cli, name):
    project(TASKS, BROKEN)
    assert cli("check", "--format", name) == cli("check")


@both_verdicts
def test_a_dash_reads_standard_input(cli, monkeypatch, rule, code):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(whole_plan(rule).encode())))
    assert cli("check", "-").code == code


@both_verdicts
@pytest.mark.parametrize("name", ["plan.md", "tasks.md", "Plan.MARKDOWN"])
@pytest.mark.parametrize("in_project", [False, True])
def test_one_file_is_a_whole_plan(project, cli, tmp_path, name, in_project, rule, code):
    root = project(TASKS, KEPT) if in_project else tmp_path
    (root / name).write_text(whole_plan(rule))
    ran = cli("check", root / name, "--format", "json")
    assert (ran.code, ran.json["total_constraints"]) == (code, 1)
    assert "hidden-requirement" not in ran.out


def test_a_file_with_no_plan_in_it_does_not_pass(cli, tmp_path):
    (tmp_path / "README.md").write_text("# Hello\n")
    ran = cli("check", "README.md", "--lax")
    assert ran.code == 2
    assert "no task and no requirement" in ran.out


@both_verdicts
def test_a_folder_outside_any_project(cli, tmp_path, rule, code):
    (tmp_path / "plan/specs/core").mkdir(parents=True)
    (tmp_path / "plan/specs/core/spec.md").write_text(spec_of(rule))
    alone = cli("check", "plan", "--lax", "--format", "json")
    assert (alone.code, alone.json["requirements"][0]["verdict"]) == (2, "unchecked")
    (tmp_path / "plan/tasks.md").write_text(TASKS)
    assert cli("check", "plan").code == code


def test_init_takes_the_project_as_a_flag(cli, tmp_path):
    (tmp_path / "app").mkdir()
    assert cli("init", "--project-root", "app").code == 0
    assert (tmp_path / "app/openspec/config.yaml").exists()
    assert cli("init", "app", "--project-root", "app").code == 2


def test_its_json_fields(project, cli):
    project(TASKS, BROKEN, "It SHALL be fast.")
    data = cli("check", "--format", "json", "-v").json
    schema = json.loads((ROOT / "veriplan-core/src/veriplan/report.schema.json").read_text("utf-8"))
    jsonschema.validate(data, schema)
    (violation,) = data["violations"]
    assert (violation["plan"], violation["phase_context"]) == ("demo", "1. Work")
    assert violation["task_source"].startswith("openspec/changes/demo/tasks.md:")
    assert violation["req_source"] == "openspec/changes/demo/specs/core/spec.md:5"
    assert "T1.1" in violation["state"]
    assert data["skip_reason"] == "Convertibility check failed"
    report = data["convertibility_report"]
    assert report["status"] == "Blocking"
    assert {each["element"] for each in report["blockers"]} == {"core::Rule 2"}
    assert report["rephrase_directives"]
    project(TASKS, KEPT)
    data = cli("check", "--format", "json", "-v").json
    assert ("skip_reason" in data, data["convertibility_report"]["blockers"]) == (False, [])
