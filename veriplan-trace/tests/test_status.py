"""The first five minutes: `status`, `init --adopt`, and the ratchet."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support import ROOT, spec_of

SPEC = Path("openspec/specs/core/spec.md")
PURPOSE = "## Purpose\nWhat the app does for those who use it, day in and day out.\n"
STANDING = PURPOSE + spec_of("It SHALL greet.", "It SHALL wave.").replace("ADDED ", "")
TASKS = "## 1. Go\n- [x] 1.1 A\n- [ ] 1.2 B\n"
NEW = spec_of("It SHALL bow.").replace("Rule 1", "Bow")
DANGLING = NEW.replace("ADDED", "MODIFIED")


@pytest.fixture
def app(cli):
    SPEC.parent.mkdir(parents=True)
    SPEC.write_text(STANDING)
    Path("test_app.py").write_text("def test_greets():\n    assert __name__\n")
    return cli


def run_tests(*options):
    command = sys.executable, "-m", "pytest", "-q", "-p", "no:xdist", *options
    return subprocess.run(command, check=False).returncode


def passing(*names):
    cases = "".join(f'<testcase name="[req: {name}]"/>' for name in names)
    Path("junit.xml").write_text(f"<testsuite>{cases}</testsuite>")
    return "--junit", "junit.xml"


def test_changes_that_need_attention_come_first(app, project):
    project(TASKS, spec=NEW, name="a-calm")
    project(TASKS, spec=DANGLING.replace("Bow", "Gone"), name="b-refused")
    project(TASKS, spec=spec_of("T1.2 SHALL precede T1.1.").replace("Rule 1", "Z"), name="c-broken")
    ran = app("status", "--format", "json")
    rows = [
        (it["name"], it["tasks"], it["tasks_done"], it["archivable"]) for it in ran.json["changes"]
    ]
    assert rows == [("c-broken", 2, 1, True), ("b-refused", 2, 1, False), ("a-calm", 2, 1, True)]
    assert "not in the standing spec" in ran.json["changes"][1]["reasons"][0]
    assert (ran.code, ran.json["next"]) == (0, "veriplan check c-broken")
    assert app().out == app("status").out
    assert "Put it under ADDED" in app("status", "b-refused").out


def test_each_step_of_evidence_is_counted_and_leads_to_the_next(app):
    def step():
        found = app("status", "--format", "json").json
        levels = ("nothing", "linked", "tested", "stale")
        return [found["standing"][each] for each in levels], found["next"]

    assert step() == ([2, 0, 0, 0], "veriplan link")
    app("link", "Rule 1", "test_greets")
    assert step() == ([1, 1, 0, 0], "pytest --veriplan")
    run_tests("--veriplan")
    assert step() == ([1, 0, 1, 0], "veriplan link")
    Path("app.py").write_text("NEW = 1\n")
    assert step() == ([1, 0, 0, 1], "pytest --veriplan")


def test_it_fits_40_lines_and_exits_0_whatever_the_project(app, project):
    for number in range(60):
        project(TASKS, spec=DANGLING.replace("bow", f"bow {number}"), name=f"{'long' * 30}{number}")
    project(b"\x00\xff\x00", name="binary")
    Path(".veriplan").mkdir()
    Path(".veriplan/links.json").write_text("{")
    ran = app("status")
    assert (ran.code, len(ran.out.splitlines()) <= 40, ran.out.count("Next: ")) == (0, True, 1)


def test_the_next_command_works_from_outside_the_project(cli):
    shutil.copytree(ROOT / "examples/shop", "my shop")
    assert "Next: cd 'my shop' && veriplan status raise-limit" in cli("status", "my shop").out
    assert cli("init", "--adopt", "my shop").out.endswith("Next: veriplan link 'my shop'\n")
    assert "cart::Total" in cli("link", "my shop").out


def test_it_shows_a_standing_spec_that_openspec_cannot_read_once(app, project):
    SPEC.write_text(spec_of("It SHALL greet."))
    assert "standing specs: openspec/specs/core/spec.md:1: " in app("status").out
    assert "Next: veriplan status openspec/specs" in app("status").out
    assert "under `## Requirements`" in app("status", "openspec/specs").out
    project(TASKS, spec=NEW)
    assert app("status", "-v").out.count("openspec/specs/core/spec.md:1") == 1


def test_it_suggests_check_only_where_that_can_pass(app):
    for name in ("Rule 1", "Rule 2"):
        app("link", name, "--manual", "It takes a person.")
    assert "Next: veriplan init --adopt" in app("status").out
    app("init", "--adopt")
    assert "Next: veriplan check" in app("status").out


def test_the_page_tells_waiting_from_refused(app, project):
    project(TASKS, spec=NEW, name="first")
    project(TASKS, spec=DANGLING, name="second")
    assert " waits " in app("status").out
    assert 'data-label="archive">waits<' in app("status", "--format", "html").out


def test_it_says_how_to_add_another_format(app):
    shutil.copytree(ROOT / "examples/kiro/.kiro", ".kiro")
    assert "`layouts: [kiro]`" in app("status").out


@pytest.mark.parametrize("name", ["speckit", "kiro"])
def test_other_formats_have_a_status_and_are_adopted_where_they_are(cli, tmp_path, name):
    shutil.copytree(ROOT / "examples" / name, tmp_path, dirs_exist_ok=True)
    (row,) = cli("status", "--format", "json").json["changes"]
    assert (row["archivable"], row["requirements"] > 0, bool(row["findings"])) == (None, True, True)
    assert (cli("init", "--adopt").code, cli("check").code) == (0, 0)
    assert (Path("veriplan.yaml").exists(), Path("openspec").exists()) == (True, False)


def test_adoption_passes_today_and_fails_on_a_new_fault(app, project):
    project(TASKS, spec=DANGLING, name="old")
    assert app("check").code == 2
    assert "+profile: lax" in app("init", "--adopt", "--dry-run").out
    assert not Path("openspec/veriplan.yaml").exists()
    app("init", "--adopt")
    assert "pytest --junitxml" in Path("openspec/veriplan.yaml").read_text()
    assert (app("check").code, app("coverage").code, run_tests("--veriplan")) == (0, 0, 0)
    project(TASKS, spec=DANGLING.replace("Bow", "Other"), name="new")
    assert "up to date" in app("init", "--adopt").out
    assert (app("check").code, app("check", "old").code, run_tests("--veriplan")) == (2, 0, 1)


def test_adoption_replaces_a_missing_baseline_and_refuses_a_damaged_one(app, project):
    project(TASKS, spec=DANGLING)
    app("init", "--adopt")
    baseline = Path("openspec/veriplan-baseline.json")
    baseline.unlink()
    assert (app("init", "--adopt").code, app("check").code) == (0, 0)
    baseline.write_text("{")
    assert "is damaged" in app("init", "--adopt").err


def test_the_ratchet_does_not_overwrite_the_baseline_of_check(app):
    app("init", "--adopt")
    baseline = Path("openspec/veriplan-baseline.json")
    before = baseline.read_text()
    assert "Choose another file" in app("coverage", "--write-baseline", str(baseline)).err
    assert baseline.read_text() == before
    app("coverage", "--write-baseline", "ratchet.json")
    assert "Choose another file" in app("check", "--write-baseline", "ratchet.json").err


def test_adoption_keeps_the_settings_that_are_there(app):
    settings = Path("openspec/veriplan.yaml")
    settings.write_bytes(b"# Ours\r\nprofile: strict\r\nseverity:\r\n  draft: blocker")
    app("init", "--adopt")
    assert settings.read_bytes().startswith(
        b"# Ours\r\nprofile: strict\r\nseverity:\r\n  draft: blocker\r\n"
        b"  archive-refused: blocker\r\n"
    )


@pytest.mark.parametrize(
    ("edit", "tested", "code", "key"),
    [
        (lambda it: it, ["Rule 1"], 0, "still"),
        (lambda it: it, ["Rule 1", "Rule 2"], 0, "gained"),
        (lambda it: it, ["Rule 2"], 1, "lost"),
        (lambda it: it.replace("wave", "wave twice"), ["Rule 1"], 1, "new"),
        (lambda it: it + NEW.partition("\n")[2], ["Rule 1"], 1, "new"),
        (lambda it: it.replace("Rule 2", "Wave"), ["Rule 1"], 0, "still"),
    ],
)
def test_the_ratchet_fails_only_on_a_step_back(app, edit, tested, code, key):
    assert app("coverage", "--write-baseline", "known.json", *passing("Rule 1")).code == 0
    SPEC.write_text(edit(STANDING))
    ran = app(
        "coverage", "--baseline", "known.json", "--format", "json", *passing(*tested, *tested)
    )
    assert (ran.code, len(ran.json["baseline"][key])) == (code, 1)


def test_a_draft_does_not_stop_the_ratchet_but_a_planned_change_does(app, project):
    shutil.copy(ROOT / "tests/promises/saved/ratchet-1/veriplan-coverage.json", "known.json")
    tasks = project(TASKS, spec=NEW) / "openspec/changes/demo/tasks.md"
    assert app("coverage", "--baseline", "known.json", *passing("Rule 1")).code == 1
    tasks.write_text("- Do it, with no checkbox\n")
    assert app("coverage", "--baseline", "known.json", *passing("Rule 1")).code == 1
    tasks.unlink()
    assert app("coverage", "--baseline", "known.json", *passing("Rule 1")).code == 0


def test_a_draft_may_not_lose_its_evidence(app, project):
    (project(TASKS, spec=NEW) / "openspec/changes/demo/tasks.md").unlink()
    app("coverage", "--write-baseline", "known.json", *passing("Bow", "Rule 1"))
    assert app("coverage", "--baseline", "known.json", *passing("Rule 1")).code == 1


@pytest.mark.parametrize("text", ["{", '{"version": 1, "findings": []}', '{"format_version": 1}'])
def test_a_damaged_ratchet_is_refused(app, text):
    Path("known.json").write_text(text)
    ran = app("coverage", "--baseline", "known.json")
    assert (ran.code, "known.json" in ran.err) == (2, True)


def test_coverage_sums_up_a_large_project_and_lists_one_capability(app):
    Path("openspec/specs/many").mkdir()
    Path("openspec/specs/many/spec.md").write_text(spec_of(*["It SHALL do."] * 50))
    whole, one = app("coverage").out, app("coverage", "core").out
    assert (whole.split()[0], len(whole.splitlines()) < 20) == ("Capability", True)
    assert ("core::Rule 2" in one, "many::" in one) == (True, False)
    assert app("coverage", "openspec/specs/core").out == one


@pytest.mark.parametrize("command", ["status", "coverage"])
def test_markdown_says_what_was_lost_and_keeps_text_as_text(app, command):
    SPEC.write_text(STANDING.replace("Rule 1", "Ask @octocat <b>"))
    app("coverage", "--write-baseline", "known.json", *passing("Ask @octocat &lt;b>"))
    options = "--baseline", "known.json", *passing("Rule 2")
    text = app(command, "--format", "markdown", *options).out
    assert "1 of 2 requirements with evidence (0 decided, 1 tested)" in text
    assert "Lost their evidence: 1</summary>\n\n- core::Ask `@octocat` &#60;b&#62;" in text
    app(command, "-o", "page.html", *options)
    page = Path("page.html").read_text()
    assert "Lost their evidence (1): core::Ask @octocat &lt;b&gt;" in page
    assert "exit code" not in page


def test_a_headline_counts_tested_requirements(project, cli):
    project(TASKS, "It SHALL greet.", "It SHALL wave.")
    for form in ("text", "markdown", "html"):
        text = cli("check", "--lax", "--format", form, *passing("Rule 1")).out
        assert ("0 decided and 1 tested, of 2" in text, "nothing to model-check" in text) == (
            True,
            False,
        )


def test_the_json_names_what_the_real_archive_refuses(shared, cli):
    rows = json.loads(cli("status", shared / "corpus/openspec-cli", "--format", "json").out)
    assert sum(not each["archivable"] for each in rows["changes"]) == 5


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("node") and shutil.which("sh")), reason="needs Node.js")
def test_the_adopted_command_of_node_runs_in_a_fresh_checkout(app):
    Path("test_app.py").unlink()
    Path("package.json").write_text('{"scripts": {"test": "node --test"}}')
    Path("app.test.js").write_text("require('node:test')('greets', () => {});\n")
    assert app("init", "--adopt").code == 0
    shutil.rmtree(".veriplan", ignore_errors=True)
    tests = yaml.safe_load(Path("openspec/veriplan.yaml").read_text())["tests"]
    subprocess.run(["sh", "-c", tests["command"]], check=True)
    assert 'name="greets"' in Path(*tests["junit"]).read_text()
