"""Kiro features, by the public door."""

import json

import pytest

import veriplan

SPEC = """\
# Requirements Document

## Requirements

### Requirement 1: Albums

**User Story:** As a user, I want albums, so that I can find photos.

#### Acceptance Criteria

1. WHEN the page opens, THE App SHALL list albums
2. THE App SHALL sort them

### Requirement 2

#### Acceptance Criteria

1. THE App SHALL export them
"""
TASKS = """\
- [ ] 1. Models
  - [ ] 1.1 Album
  - [ ]* 1.2 Test it
- [ ] 2. Checkpoint - Ensure all tests pass
- [ ] 3. Pages
  - [ ] 3.1 List
  - [ ] 3.2 Export
"""
FOLDER = ".kiro/specs/albums"
WAVES = [["1.1"], ["1.2"], ["3.1", "3.2"]]


def graph(waves):
    listed = [{"id": at, "tasks": tasks} for at, tasks in enumerate(waves)]
    return fenced(json.dumps({"waves": listed}, indent=1))


def fenced(text):
    return f"\n## Task Dependency Graph\n\n```json\n{text}\n```\n"


@pytest.fixture
def feature(tmp_path):
    def check(tasks=TASKS, spec=SPEC, rule=None, file="requirements.md"):
        folder = tmp_path / FOLDER
        folder.mkdir(parents=True, exist_ok=True)
        spec = spec.replace("THE App SHALL export them", rule) if rule else spec
        (folder / file).write_text(spec, encoding="utf-8")
        (folder / "tasks.md").write_text(f"# Plan\n\n{tasks}", encoding="utf-8")
        return veriplan.check(tmp_path).changes[0]

    return check


def shown(report):
    return [it for it in report.findings if not (it.profiled and it.severity == "info")]


def codes(report):
    return [each.code for each in shown(report)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("### Requirement", "### 需求"),
        ("### Requirement", "## Requisito"),
        ("#### Acceptance Criteria\n\n", "**Acceptance Criteria:**\n"),
        ("2. THE", "1. THE"),
        ("2. THE", "2) THE"),
        ("2. THE", "1.2 THE"),
        ("SHALL", "debe"),
        ("sort them", "sort them by:\n   1. date\n   2. name"),
    ],
)
def test_each_criterion_is_a_requirement(feature, old, new):
    report = feature(spec=SPEC.replace(old, new))
    assert [item.id for item in report.requirements] == [
        f"albums::{it}" for it in ("1.1", "1.2", "2.1")
    ]
    assert {item.verdict for item in report.requirements} == {"needs-test"}
    assert (report.exit_code, codes(report)) == (0, [])


def test_a_bugfix_writes_its_ids_out(feature):
    spec = (
        "## Bug Analysis\n### Current Behavior (Defect)\n\n1.1 WHEN empty THEN it crashes\n\n"
        "### Expected Behavior\n\n2.1 WHEN empty THEN it SHALL say so\n2.2 It SHALL exit 0\n"
    )
    report = feature(spec=spec, file="bugfix.md")
    assert [item.requirement.title for item in report.requirements] == ["1.1", "2.1", "2.2"]


def test_a_repeated_number_is_reported(feature):
    spec = SPEC.replace("sort them\n", "sort them\n2. THE App SHALL page\n")
    assert codes(feature(spec=spec)) == ["duplicate-requirement"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("  - ", "- "),
        ("  - ", "\t- "),
        ("]*", "]\\*"),
        ("]* 1.2", "] 1.2*"),
        ("]*", "] *"),
    ],
)
def test_the_ways_to_write_tasks_read_alike(feature, old, new):
    tasks = TASKS.replace("[ ] 1. ", "[x] 1. ").replace("[ ] 1.1", "[x] 1.1")
    report = feature(tasks.replace("[ ] 3.1", "[-] 3.1").replace(old, new))
    tree = {it.id: [each.id for each in it.subtasks] for it in report.plan.phases[0].tasks}
    assert (tree, codes(report)) == ({"1": ["1.1", "1.2"], "2": [], "3": ["3.1", "3.2"]}, [])


@pytest.mark.parametrize(
    ("end", "rule", "verdict"),
    [
        ("", "T3.1 SHALL complete BEFORE T3.2.", "holds"),
        (graph(WAVES), "T3.1 SHALL complete BEFORE T3.2.", "violated"),
        (fenced(json.dumps({"waves": WAVES})), "T3.1 SHALL complete BEFORE T3.2.", "violated"),
        (graph(WAVES), "T1.1 SHALL complete BEFORE T3.2.", "holds"),
        (graph(WAVES), "T2 SHALL complete BEFORE T3.1.", "holds"),
        (graph([["1.1", "3.1"], ["3.2"]]), "T2 SHALL complete BEFORE T3.1.", "violated"),
        (graph([["3.2"], ["1"], ["3.1"]]), "T3.2 SHALL complete BEFORE T1.1.", "holds"),
        (fenced('{"waves": [,]}'), "T3.1 SHALL complete BEFORE T3.2.", "unchecked"),
        (fenced('{"waves": [{"id": 0}]}'), "T3.1 SHALL complete BEFORE T3.2.", "unchecked"),
        (graph([*WAVES, ["1.1"]]), "T1.1 SHALL complete BEFORE T3.2.", "unchecked"),
        ("", "T1.1 SHALL ALWAYS run.", "holds"),
        ("", "T1.2 SHALL ALWAYS run.", "unchecked"),
        ("", "T1.2 SHALL complete BEFORE T3.1.", "unchecked"),
        ("", "T1.1 SHALL complete BEFORE T1.2.", "holds"),
    ],
)
def test_the_model(feature, end, rule, verdict):
    assert feature(TASKS + end, rule=rule).requirements[-1].verdict == verdict


@pytest.mark.parametrize(
    ("waves", "found"),
    [
        (WAVES, []),
        ([["1.1"], ["1.2", "3.1"], ["3.2"]], []),
        ([["1.1", "3.1"], ["3.2"]], ["skipped-checkpoint"]),
        ([["1.1"], ["3.1"]], ["unscheduled-task"]),
        ([*WAVES, ["4.1"]], ["unknown-task"]),
    ],
)
def test_waves_that_contradict_the_tasks(feature, waves, found):
    assert codes(feature(TASKS + graph(waves))) == found


def test_a_ticked_parent_needs_its_required_children(feature):
    [finding] = shown(feature(TASKS.replace("[ ] 1. ", "[x] 1. ")))
    assert finding.message == "T1 is ticked, but T1.1 (line 4) under it is not"


@pytest.mark.parametrize(
    ("bullet", "found"),
    [
        ("_Requirements: 1.1, 1.2, 2.1_", []),
        ("_Requirements: 1.1-1.2, 2_", []),
        ("**Validates: Requirements 1.1–2.1**", []),
        ("_Satisface: Requisito 1, 2_", []),
        ("_要件: 1.1、1.2、2.1_", []),
        ("_Requirements: All_", []),
        ("_Requirements: 1.1_", ["uncited-requirement"]),
        ("_Requirements: 1, 2.1, 2.2_", ["unknown-requirement"]),
    ],
)
def test_citations(feature, bullet, found):
    assert codes(feature(f"{TASKS}    - {bullet}\n")) == found


def test_a_wave_that_writes_one_file_is_split_when_asked(feature, cli, tmp_path):
    tasks = TASKS.replace("List", "Create `src/page.ts`") + "    - Update `src/page.ts`\n"
    assert codes(feature(tasks)) == []
    assert codes(feature(tasks + graph(WAVES))) == ["parallel-clash"]
    assert "parallel-clash" not in cli("check", "--fix-code", "parallel-clash").out
    head, block = (tmp_path / FOLDER / "tasks.md").read_text().split("```json")
    waves = json.loads(block.strip("`\n"))["waves"]
    assert tasks in head
    assert waves[2:] == [{"id": 2, "tasks": ["3.1"]}, {"id": 3, "tasks": ["3.2"]}]


def test_a_feature_with_no_tasks_is_a_draft(feature, tmp_path):
    feature()
    (tmp_path / FOLDER / "tasks.md").unlink()
    report = veriplan.check(tmp_path).changes[0]
    assert (codes(report), len(report.requirements)) == (["draft"], 3)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ('[{"id": 0, "tasks": ["3.1", "3.2"]}]', "violated"),
        ('[["3.1", "3.2"]]', "violated"),
        ('{"Waves": [{"tasks": ["3.1", "3.2"]}]}', "unchecked"),
        ('"waves": [{"tasks": ["3.1", "3.2"]}]', "unchecked"),
        ("waves:\n- tasks: [3.1, 3.2]", "unchecked"),
        ('{"waves": [{"id": 1, "tasks": ["3.1"]}, {"id": 0, "tasks": ["3.2"]}]}', "unchecked"),
        ('{"waves": [{"id": 0, "tasks": ["3.1"]}, {"id": 0, "tasks": ["3.2"]}]}', "unchecked"),
        ('{"tasks": [1, 2]}', "holds"),
    ],
)
def test_a_slip_in_the_graph_is_no_pass(feature, text, verdict):
    report = feature(TASKS + fenced(text), rule="T3.1 SHALL complete BEFORE T3.2 starts")
    assert report.requirements[-1].verdict == verdict


@pytest.mark.parametrize(
    ("old", "new"), [("### Requirement 2", "**Requirement 2**"), ("2. THE", "2.THE")]
)
def test_a_slip_in_the_spec_moves_no_id(feature, old, new):
    report = feature(spec=SPEC.replace(old, new).replace("#### Acceptance Criteria\n", ""))
    assert [each.title for each in report.plan.requirements] == ["1.1", "1.2", "2.1"]
    report = feature(spec=SPEC.replace(old, new))
    assert [each.title for each in report.plan.requirements] == ["1.1", "1.2", "2.1"]
