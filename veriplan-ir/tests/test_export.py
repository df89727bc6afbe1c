import json
from importlib.resources import files

import jsonschema
import pytest
import yaml

import veriplan
from support import ROOT, verifier
from veriplan import Document
from veriplan.yaml_reader import load_yaml
from veriplan_ir._export.ir import as_ir
from veriplan_ir._export.records import dump, load_any

TASKS = """\
## 1. Prepare
- [x] 1.1 Back up (takes: 2h; uses: git)
- [ ] Tell "everyone": now
- [ ] 1.10 Migrate (needs: 1.1)
  - [ ] 1.10.1 [P] Tables (sets: version=2)
  - [ ] 1.10.2 [P] Views
## 2. Roll out [concurrent] [after: 1]
- [ ] 2.1 API (needs: 1.10.1-1.10.2)
- [ ] 2.2 Worker
"""
RULES = {
    "T1.1 SHALL succeed BEFORE T1.10 starts.": "holds",
    "AT MOST ONE of T2.1, T2.2 SHALL be active.": "violated",
    "T1.1 SHALL complete WITHIN 3 hours.": "holds",
    "T1.1 SHALL complete WITHIN 1 hour.": "violated",
    "T1.1 SHALL validate the ids BEFORE T2.1 SHALL link them.": "needs-test",
    "It SHALL be so:\n\n```ltl\n[](active(T2.2) -> done(T1.1)) # why\n```": "holds",
    "```invariant\nversion >= 1\n```": "holds",
    "```invariant\nversion == 1\n```": "violated",
}
EXAMPLE = (ROOT / "docs/formats.md").read_text("utf-8").split("```yaml\n")[1].split("```")[0]


def outcomes(report):
    return [(it.id, it.verdict, [each.verdict for each in it.claims]) for it in report.requirements]


@pytest.fixture
def root(project):
    root = project(TASKS, *RULES)
    (root / "openspec/changes/demo/veriplan.yaml").write_text("state: {version: 1}\ntools: [git]")
    return root


@pytest.fixture
def read(tmp_path):
    def check(text):
        (tmp_path / "ir.yaml").write_text(text, "utf-8")
        return veriplan.check(tmp_path / "ir.yaml", profile="lax").changes[0]

    return check


def test_an_export_is_stable_fits_the_schema_and_keeps_its_verdicts(root, cli, read):
    assert cli("export", "-o", "a").code == cli("export", "demo", "-o", "b").code == 0
    for name in ("ir.yaml", "consistency.smt2"):
        assert (root / "a" / name).read_bytes() == (root / "b" / name).read_bytes()
    text = (root / "a/ir.yaml").read_text("utf-8")
    schema = json.loads((files("veriplan_ir") / "ir.schema.json").read_text("utf-8"))
    jsonschema.validate(yaml.safe_load(text), schema)
    report = read(text)
    assert [each.verdict for each in report.requirements] == list(RULES.values())
    assert outcomes(report) == outcomes(veriplan.check("demo", profile="lax").changes[0])


def test_shared_cases_keep_their_verdicts(shared, read):
    for path in sorted(shared.glob("cases/*.jsonl")):
        case = json.loads(path.read_text("utf-8").splitlines()[7])
        before = verifier(case["tasks"], *(each["body"] for each in case["requirements"]))
        assert outcomes(read(dump(as_ir(before)))) == outcomes(before.report())


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("", "", "holds"),
        ("kind: needs", "kind: after", "violated"),
        ("T1.1 SHALL succeed BEFORE T1.2", "T1.2 SHALL succeed BEFORE T1.1", "violated"),
        ("done(T1.1)", "failed(T1.1)", "violated"),
        ('from: "1.1"', "from: 1.10", "unchecked"),
    ],
)
def test_edges_and_words_decide(read, old, new, verdict):
    assert read(EXAMPLE.replace(old, new)).requirements[0].verdict == verdict


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("version: 2", "version: 3", 1, "`version` cannot be `3`"),
        ("version: 2", "", 1, "no `version`"),
        ("edges:", "egdes:", 5, "`egdes` is not a key"),
        ("edges:", "tasks:", 5, "set twice"),
        ("edges:", "state: {a: &a [1], b: [*a, *a]}\nedges:", 5, "aliases"),
        ("edges:", "state: " + "[" * 200 + "\nedges:", 5, "100 levels"),
        pytest.param("edges:", "state: " + "[" * 2000, 5, "100 levels", id="far too deep"),
        ("Backup first", "[a]", 8, "must be text"),
        ('id: "1.2"', 'id: "1.1"', 4, "is taken"),
        ('to: "1.2"', 'to: "9.9"', 6, "not the id"),
        ("kind: needs", "kind: order", 6, "does not imply"),
        ("Back up the database", '"Back up (after: 1.2)"', 3, "only text"),
        ("SHALL succeed", "succeeds", 10, "promises nothing"),
        ("logic: ltl", "logic: ltl, formula: 'true'", 11, "does not follow"),
        ("logic: ltl", "logic: ltl, verdict: holds", 11, "`verdict` is not a key"),
        ("    claims:", "    context: [T1.2 SHALL ALWAYS run.]\n    claims:", 9, "unchecked"),
        ("    claims:", "    blocks: [{language: ltl, text: X}]\n    claims:", 9, "in no claim"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(read, old, new, line, message):
    report = read(EXAMPLE.replace(old, new))
    (error,) = report.plan.change.errors
    assert (report.exit_code, str(error.location)) == (2, f"ir.yaml:{line}")
    assert message in error.message


def test_a_deleted_order_edge_is_refused(read):
    ir = as_ir(verifier(TASKS, "T1.1 SHALL ALWAYS run."))
    del ir["edges"][0]
    assert "no `order` edge" in read(dump(ir)).plan.change.errors[0].message


def test_a_blocker_of_the_parser_survives(read):
    before = verifier("- [ ] 1.1 A\n\n<!-- never closed\n- [ ] 1.2 B", "T1.1 SHALL ALWAYS run.")
    assert "unclosed-block" in [each.code for each in read(dump(as_ir(before))).findings]


def test_an_ir_inside_a_change_is_checked_and_saved_apart_from_it(root, cli):
    folder = "openspec/changes/demo"
    (root / folder / "ir.yaml").write_text(EXAMPLE)
    assert cli("check", "--lax").code == 1
    assert cli("check", f"{folder}/ir.yaml", "--lax", "--fix").code == 0
    saved = json.loads((root / ".veriplan/results.json").read_text("utf-8"))["changes"]
    codes = {name: entry["exit_code"] for name, entry in saved.items()}
    assert codes == {folder: 1, f"{folder}/ir.yaml": 0}


def test_a_file_that_no_plugin_claims_is_an_error(cli, tmp_path):
    (tmp_path / "plan.txt").write_text("- [ ] 1.1 A")
    ran = cli("check", "plan.txt")
    assert ran.code == 2
    assert "no installed plugin reads this file" in " ".join(ran.out.split())


def test_an_ir_can_be_exported_again(root, cli):
    (root / "hand.yaml").write_text(EXAMPLE)
    cli("export", "demo", "-o", "first")
    for source in ("hand.yaml", "first/ir.yaml"):
        assert cli("export", source, "-o", "again").code == 0
        before, after = veriplan.check(source, "again/ir.yaml", profile="lax").changes
        assert outcomes(after) == outcomes(before) != []


def test_plain_bullets_survive(read):
    tasks = "- [ ] 1.1 A\n  - Keep (the) rows\n    - even old ones\n  - (takes: 2h)"
    (task,) = read(dump(as_ir(verifier(tasks, "It SHALL work.")))).plan.tasks
    assert [each.text for each in task.bullets] == ["Keep (the) rows", "even old ones"]
    assert list(map(str, task.notes)) == ["(takes: 2h)"]


@pytest.mark.parametrize(
    ("settings", "line", "message"),
    [
        ("state:\n  fine: 1\n\n  bad: [1]", 15, "the variable `bad`"),
        ("state: {fine: 1}\ntools:\n  - git\n  # Why\n  - docker: lots", 16, "this tool"),
    ],
)
def test_a_fault_in_the_settings_has_its_true_line(read, root, cli, settings, line, message):
    (error,) = read(EXAMPLE + settings).plan.change.errors
    assert str(error.location) == f"ir.yaml:{line}"
    assert message in error.message
    (root / "openspec/changes/demo/veriplan.yaml").write_text(settings)
    ran = cli("export", "-o", "out")
    assert (ran.code, (root / "out").exists()) == (2, False)
    assert f"demo/veriplan.yaml:{line - 11}: " in ran.err


def test_json_is_read_as_programs_write_it(read):
    ir = yaml.safe_load(EXAMPLE) | {"version": 1.0}
    ir["tasks"][0]["text"] = text = "Ship 🚀 to C:\\ud83d\\ude80"
    report = read(json.dumps(ir, indent="\t"))
    assert (report.plan.tasks[0].text, report.requirements[0].verdict) == (text, "holds")


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        (f"```yaml\n{EXAMPLE}```", "Remove the Markdown fence"),
        (EXAMPLE.replace("  - ", "\t- "), "not tabs"),
        (EXAMPLE.replace("version: 2", 'version: "2"'), "without quotes"),
    ],
    ids=["fence", "tabs", "quotes"],
)
def test_a_usual_slip_gets_its_own_fix(read, text, fix):
    assert fix in read(text).plan.change.errors[0].fix


def test_too_many_tasks_are_refused_before_the_rest_is_read(read, monkeypatch):
    monkeypatch.setattr("veriplan_ir._export.records.MAX_TASKS", 1)
    (error,) = read(EXAMPLE + "]").plan.change.errors
    assert (error.location.line, error.message) == (4, "the plan passes the limit of 1 tasks")


def test_a_blocks_tag_ignores_case(read):
    block = "    blocks: [{language: Constraint, text: x < 3}]\n"
    assert read(EXAMPLE + block).requirements[0].verdict == "needs-test"


@pytest.mark.parametrize(
    ("written", "value"),
    [("1e3", "1e3"), ("089", "089"), ("0o17", "0o17"), ("010", 10), ("1.5", 1.5), ("off", False)],
)
def test_a_bare_value_keeps_the_meaning_that_an_export_gave_it(written, value):
    read = load_any(Document("ir.yaml", f"key: {written}"))
    assert read == {"key": value}
    assert load_yaml(Document("veriplan.yaml", dump(read))).values == read
