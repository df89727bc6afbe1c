"""Requirements as pytest items."""

import shutil
import subprocess
import sys

import pytest

import veriplan
from support import spec_of

HOLDS = "T1.1 SHALL complete BEFORE T1.2."
VIOLATED = "T1.2 SHALL complete BEFORE T1.1."
BEHAVIOUR = "The API SHALL return JSON."
SPEC = "openspec/changes/demo/specs/core/spec.md"
OWN = {"tests/test_own.py": "def test_own(): assert 1 + 1 == 2"}


def test_each_shall_is_an_item_beside_the_suites_own(write, run, pytester):
    write(HOLDS, VIOLATED, BEHAVIOUR, "T9.9 SHALL ALWAYS run.", "It SHOULD be fast.", files=OWN)
    result = run("--tb=line")
    assert result.outcomes == {
        **dict.fromkeys(("test_own", "plan", "Rule 1"), "passed"),
        "Rule 2": "failed",
        "Rule 3": "skipped",
        "Rule 4": "failed",
    }
    report = veriplan.check(pytester.path).requirements
    assert result.cases["Rule 2"].text == veriplan.explain(report[1]).strip()
    assert f"{SPEC}:{report[2].requirement.location.line}: needs" in result.cases["Rule 3"].text
    assert dict(result.cases["Rule 1"].properties) == {
        "verdict": "holds",
        "sentence": HOLDS,
        "reading": report[0].claims[0].claim.reading,
        "evidence": "decided",
        "formula": "[](active(t1_2) -> done(t1_1))",
        "tasks": "1.1, 1.2",
    }
    counts = "Requirements: 4 | holds: 1 (0 tested) | violated: 1 | unchecked: 1 | needs-test: 1"
    place = f"*{SPEC}:{report[1].requirement.location.line}: *"
    result.stdout.fnmatch_lines(["collected 6 items", place, counts])


def test_without_the_flag_the_marker_is_known_and_no_plan_is_read(write, run):
    files = {"test_own.py": "@pytest.mark.requirement('Nothing')\ndef test_own(): pass"}
    write(VIOLATED, config="[broken", files=files)
    result = run(on=False)
    assert result.outcomes == {"test_own": "passed"}
    assert ("requirement", "Nothing") in result.cases["test_own"].properties


def test_without_the_flag_the_core_is_not_imported():
    code = "import sys, pytest_veriplan; sys.exit('veriplan' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        (["-k", "Rule"], {"Rule 1", "Rule 2"}),
        (["-m", "veriplan"], {"plan", "Rule 1", "Rule 2"}),
        (["-x"], {"test_own", "plan", "Rule 1"}),
        (["tests"], {"test_own", "plan", "Rule 1", "Rule 2"}),
        (["-o", "testpaths=tests"], {"test_own", "plan", "Rule 1", "Rule 2"}),
        (["openspec/changes/demo"], {"plan", "Rule 1", "Rule 2"}),
        (["openspec/changes/demo::plan"], {"plan"}),
        ([SPEC], {"Rule 1", "Rule 2"}),
        ([f"{SPEC}::Rule 2", "tests"], {"Rule 2", "test_own"}),
    ],
)
def test_selection(write, run, flags, names):
    write(VIOLATED, HOLDS, files=OWN)
    assert set(run(*flags).cases) == names


def test_any_title_makes_a_node_id_that_can_be_passed_back(write, run):
    titles = ["std::vec [v1.2", "Größe [a]", "Größe", "Größe"]
    write(spec="".join(f"### Requirement: {title}\n{HOLDS}\n" for title in titles))
    ids = [line for line in run("--collect-only", "-q").outlines if line.startswith(SPEC)]
    assert ids == [f"{SPEC}::{title}" for title in (*titles[:3], "Größe#2")]
    for each in ids[:3]:
        result = run("-v", each)
        assert result.outcomes == {each.partition("::")[2]: "passed"}
        assert f"{each} PASSED" in result.stdout.str()


def test_last_failed(write, run):
    write(HOLDS, VIOLATED, files=OWN)
    run()
    assert run("--lf").outcomes == {"Rule 2": "failed"}


def test_the_root_can_be_elsewhere(write, run, pytester):
    write(HOLDS, files={"pytest.ini": "[pytest]\nveriplan_root = plans", "plans/.keep": ""})
    shutil.move(pytester.path / "openspec", pytester.path / "plans")
    run("-v").stdout.fnmatch_lines([f"plans/{SPEC}::Rule 1 PASSED*"])


@pytest.mark.parametrize(
    ("flags", "failed"),
    [
        ([], []),
        (["--veriplan-profile=strict"], ["Rule 2"]),
        (["-o", "veriplan_profile=strict"], ["Rule 2"]),
        (["-o", "veriplan_profile=strict", "--veriplan-profile=lax"], []),
        (["--veriplan-require-tests"], ["Rule 2"]),
        (["-o", "veriplan_require_tests=true"], ["Rule 2"]),
        (["--veriplan-checker=absent"], ["plan"]),
    ],
)
def test_it_fails_where_the_command_would(write, run, flags, failed):
    write(HOLDS, BEHAVIOUR)
    assert [name for name, end in run(*flags).outcomes.items() if end == "failed"] == failed


def test_a_plain_plan_fails_once(write, run):
    write(BEHAVIOUR, BEHAVIOUR, config="")
    result = run()
    assert result.outcomes == {"plan": "failed", "Rule 1": "skipped", "Rule 2": "skipped"}
    assert "--lax" in result.cases["plan"].text


def test_a_blocker_outside_any_shall_fails_the_plan(write, run):
    write(HOLDS, "T9.9 SHOULD ALWAYS run.")
    assert run().outcomes == {"plan": "failed", "Rule 1": "passed"}


def test_standing_specs_are_lax_and_the_archive_is_left_out(write, run):
    files = {
        "openspec/specs/old/spec.md": spec_of(VIOLATED, BEHAVIOUR).replace("Rule", "Old"),
        "openspec/changes/archive/gone/specs/a/spec.md": spec_of(HOLDS).replace("Rule", "Gone"),
    }
    write(HOLDS, config="", files=files)
    result = run()
    ours = {"plan": "passed", "Rule 1": "passed"}
    assert result.outcomes == {**ours, "Old 1": "skipped", "Old 2": "skipped"}
    assert "history" in result.cases["Old 1"].text
    assert run("--veriplan-change=demo").outcomes == ours


def test_a_standing_spec_that_cannot_be_read_fails(write, run):
    write(HOLDS, files={"openspec/specs/old/spec.md": "```\n" + spec_of(BEHAVIOUR)})
    run().stdout.fnmatch_lines(["FAILED openspec/specs::plan*"])


def test_a_conftest_found_during_collection_can_implement_hooks(write, run):
    hook = (
        "import veriplan\n@veriplan.hookimpl\ndef veriplan_check(plan):\n"
        "    if plan.tasks: yield veriplan.Finding('house', 'blocker', 'no shipping today')"
    )
    write(HOLDS, files={"deep/er/conftest.py": hook, "deep/er/test_it.py": ""})
    assert "no shipping today" in run().cases["plan"].text


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--veriplan-profile=loose", "*loose*"),
        ("--veriplan-change=dmeo", "*no change `dmeo`*"),
        ("--veriplan-root=nowhere", "*nowhere has no openspec/*"),
        ("-overiplan_require_tests=perhaps", "*perhaps*"),
        (f"{SPEC}::Rule 7", '*Did you mean "Rule 1"?'),
    ],
)
def test_bad_usage(write, run, flag, message):
    write(HOLDS)
    result = run(flag)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([message])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["openspec-cli", "agent-bridge-mcp", "design-pipeline"])
def test_a_real_project_has_one_item_for_each_shall(name, shared, run, pytester):
    source, copy = shared / "corpus" / name / "openspec", pytester.path / "openspec"
    expected = []
    for file in source.rglob("*"):
        if file.is_file() and "archive" not in file.relative_to(source).parts:
            (copy / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy / file.relative_to(source))
    project = veriplan.Project(pytester.path)
    for verifier in (*project.changes, project.standing):
        shalls = [each for each in verifier.plan.requirements if each.binding]
        expected += [f"{each.location.file}::{each.id.partition('::')[2]}" for each in shalls]
    ids = [line for line in run("--collect-only", "-q").outlines if "spec.md::" in line]
    assert sorted(ids) == sorted(set(expected))
    assert len(ids) == len(expected) > 0


@pytest.mark.parametrize(
    ("config", "failed"),
    [
        ("severity: {plain-plan: info}", ["Rule 1"]),
        ("profile: lax\nseverity: {ungrounded-requirement: blocker}", ["Rule 1"]),
        ("profile: lax\nseverity: {dangling-delta: blocker}", ["plan"]),
    ],
)
def test_a_plain_plan_hides_no_blocker(write, run, pytester, config, failed):
    wish = "## MODIFIED Requirements\n### Requirement: Wish\nIt SHOULD be small.\n"
    write(spec=f"{spec_of(BEHAVIOUR)}\n{wish}", config=config)
    assert veriplan.check(pytester.path).exit_code == 2
    assert [name for name, end in run().outcomes.items() if end == "failed"] == failed


def test_a_blocker_from_a_review_fails_the_plan(write, run):
    hook = (
        "import veriplan\n@veriplan.hookimpl\ndef veriplan_review(results):\n"
        "    if len(results) > 1: yield veriplan.Finding('house', 'blocker', 'one is enough')"
    )
    write(HOLDS, HOLDS, files={"conftest.py": hook})
    result = run()
    assert [name for name, end in result.outcomes.items() if end == "failed"] == ["plan"]
    assert "one is enough" in result.cases["plan"].text


def test_the_junit_file_holds_nothing_of_the_machine(write, run, pytester, monkeypatch):
    monkeypatch.setenv("DEPLOY", "tok3n9f8e7d6c")
    plugin = (
        "import os, veriplan\n@veriplan.hookimpl\ndef {}():\n"
        "    raise OSError(os.environ['DEPLOY'], __file__)\n"
    )
    linked = "@pytest.mark.requirement('Rule 3')\ndef test_later(): pytest.skip()\n"
    hooks = plugin.format("veriplan_model_check") + plugin.format("veriplan_check")
    rules = ("T1.1 SHALL complete BEFORE T1.2.", "It SHALL log in.", "It SHALL log out.")
    write(*rules, files={"conftest.py": hooks, "test_a.py": linked})
    cases = run("-m", "veriplan").cases
    assert [each.outcome for each in cases.values()] == ["failed", "failed", "skipped", "skipped"]
    assert "$DEPLOY" in cases["plan"].text
    text = (pytester.path / "junit.xml").read_text("utf-8")
    assert "tok3n" not in text
    assert pytester.path.name not in text


def test_a_warning_of_check_is_in_the_entry_and_the_summary(write, run):
    tasks = "- [ ] 1.1 EU\n- [ ] 1.2 US (needs: 1.1)\n- [ ] 1.3 Roll back (on-failure: 1.2)\n"
    write("IF T1.1 and T1.2 fail THEN T1.3 SHALL run.", HOLDS, tasks=tasks)
    result = run("-rP")
    assert "vacuous-claim" in dict(result.cases["Rule 1"].properties)["warning"]
    assert "warning" not in dict(result.cases["Rule 2"].properties)
    lines = ["  Sentence: IF T1.1 and*", "  Warning: *vacuous-claim*", f"warning: {SPEC}:*vacuous*"]
    for line in lines:
        result.stdout.fnmatch_lines([line])
