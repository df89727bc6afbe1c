"""Spec Kit features, by the public door."""

import pytest

import veriplan

SPEC = """\
# Feature Specification: Albums

### User Story 1 - Browse (Priority: P1)

1. **Given** an album, **When** it is opened, **Then** its photos MUST show

## Requirements *(mandatory)*

### Functional Requirements

- **FR-001**: System MUST list albums
- **FR-002**: System MUST sort them
  - by date

## Success Criteria

- **SC-001**: Users MUST find an album in 5 seconds
"""
FOLDER = "specs/001-albums"
CLASH = "- [ ] T001 [P] Add Album in src/models.py\n- [ ] T002 [P] Add Photo in src/models.py\n"
FREE = "- [ ] T001 [P] Build\n- [ ] T002 [P] Ship\n"


@pytest.fixture
def feature(tmp_path):
    def check(tasks=FREE, spec=SPEC, rule=None):
        folder = tmp_path / FOLDER
        folder.mkdir(parents=True, exist_ok=True)
        if rule:
            spec = spec.replace("System MUST list albums", rule)
        (folder / "spec.md").write_text(spec, encoding="utf-8")
        (folder / "tasks.md").write_text(f"## Phase 1: Setup\n\n{tasks}", encoding="utf-8")
        return veriplan.check(tmp_path).changes[0]

    return check


def shown(report):
    return [it for it in report.findings if not (it.profiled and it.severity == "info")]


def codes(report):
    return [each.code for each in shown(report)]


def test_a_plain_feature_is_read_with_no_remark(feature):
    report = feature()
    verdicts = {item.id: item.verdict for item in report.requirements}
    assert verdicts == {"001-albums::FR-001": "needs-test", "001-albums::FR-002": "needs-test"}
    assert (report.exit_code, codes(report), report.valid) == (0, [], None)


@pytest.mark.parametrize(
    "line",
    [
        "- **FR-001:** {}",
        "- FR-001: {}",
        "* __FR-001__ — {}",
        "1. **FR-001** (order): {}",
        "- [ ] **FR-001**: {}",
        "**FR-000**: It MUST start\n**FR-001**: {}",
        "#### FR-001: Order\n\n{}",
        "| Id | Text |\n| --- | --- |\n| FR-001 | {} |",
        "- **FR-001**：{}",
    ],
)
def test_the_ways_to_write_a_requirement_read_alike(feature, line):
    spec = "## Requirements\n\n" + line.format("T001 MUST complete BEFORE T002 starts.") + "\n"
    last = feature(spec=spec).requirements[-1]
    assert (last.id, last.verdict) == ("001-albums::FR-001", "violated")


def test_a_promise_with_no_id_or_no_english_is_still_a_requirement(feature):
    spec = "## Requirements\n- **FR-001**: 必须排序\n- FR002 It MUST page\n- ~~**FR-003**: Gone~~\n"
    found = {item.requirement.title: item.verdict for item in feature(spec=spec).requirements}
    assert found == {"FR-001": "needs-test", "FR002 It MUST page": "needs-test"}


@pytest.mark.parametrize(
    ("tasks", "verdict"),
    [
        (FREE, "violated"),
        ("- [ ] T001 [P][US1] Build\n- [ ] T002 [P][US1] Ship\n", "violated"),
        ("- [ ] [T001] [P] Build\n- [ ] T-002 [P] Ship\n", "violated"),
        ("- [ ] T001 Build\n- [ ] T002 [P] Ship\n", "holds"),
        ("- [ ] T001 [P] Build\n### Then\n- [ ] T002 [P] Ship\n", "holds"),
        ("- [ ] T001 [P] Build\n\n**Then**\n\n- [ ] T002 [P] Ship\n", "holds"),
        (FREE.replace("Ship", "Ship (depends on T001)"), "holds"),
        (FREE.replace("Ship", "Ship; depends on T001 for its output"), "holds"),
        (FREE.replace("Ship", "Ship\n  - **Dependencies**: T001"), "holds"),
        ("- [ ] T001 [P] [US1] Build\n- [ ] T002 [P] Ship (depends on US1)\n", "holds"),
        (FREE.replace("Ship", "Ship (neds: T001)"), "unchecked"),
        (FREE + "- [ T003 Test\n", "unchecked"),
        (FREE + "## Dependencies & Execution Order\n\n- T001 → T002\n", "violated"),
    ],
)
def test_the_model(feature, tasks, verdict):
    report = feature(tasks, rule="T001 MUST complete BEFORE T002 starts.")
    assert report.requirements[0].verdict == verdict


@pytest.mark.parametrize(
    ("more", "code"),
    [
        ("\n## Assumptions\n\nT001 SHALL complete BEFORE T002.\n", "stray-shall"),
        ("\n```\n- **FR-003**: It MUST page\n", "unclosed-block"),
    ],
)
def test_an_unread_promise_blocks(feature, more, code):
    report = feature(spec=SPEC + more)
    assert (report.exit_code, codes(report)) == (2, [code])


def test_a_checklist_holds_no_tasks(feature):
    report = feature(FREE + "\n## Validation Checklist\n\n- [x] All entities have models\n")
    assert ([task.id for task in report.plan.tasks], codes(report)) == (["001", "002"], [])


@pytest.mark.parametrize(
    "prose",
    [
        "## 依赖与执行顺序\n\n- US1 依赖 Phase 1，可按顺序实现，也可并行。\n",
        "## 備註\n\n- [P] 任務 = 不同檔案\n",
        "## Phase 2: Use\n\n**Prerequisite**: T001 + T002 done\n\n- [ ] T003 Use it\n",
    ],
)
def test_the_templates_prose_is_only_text(feature, prose):
    assert codes(feature(f"{FREE}\n{prose}")) == []


def test_a_clash_gives_both_lines_and_a_tried_fix(feature):
    [finding] = shown(feature(CLASH))
    assert (finding.code, finding.severity) == ("parallel-clash", "warning")
    assert (finding.evidence, finding.location.line) == ("heuristic", 4)
    assert "T001 (line 3) and T002 (line 4)" in finding.message
    assert finding.fix == "Take [P] off T002."
    assert [it.severity for it in shown(feature(CLASH.replace("[ ]", "[x]")))] == ["info"]


def test_a_fix_that_would_break_a_claim_is_not_offered(feature, cli, tmp_path):
    [finding] = shown(feature(CLASH, rule="T001 and T002 SHALL run CONCURRENTLY."))
    assert "[P]" not in finding.fix
    cli("check", "--fix-code", "parallel-clash")
    assert (tmp_path / FOLDER / "tasks.md").read_text().endswith(CLASH)


def test_a_clash_is_fixed_only_when_asked(feature, cli, tmp_path):
    feature(CLASH)
    tasks = tmp_path / FOLDER / "tasks.md"
    cli("check", "--fix")
    assert tasks.read_text().endswith(CLASH)
    assert "parallel-clash" not in cli("check", "--fix-code", "parallel-clash").out
    assert tasks.read_text().endswith(CLASH.replace("T002 [P]", "T002"))


def test_a_dependency_within_a_group_is_found_and_fixed(feature, cli, tmp_path):
    assert codes(feature(FREE.replace("Ship", "Ship (after: T001)"))) == []
    assert codes(feature(FREE.replace("Ship", "Ship (depends on T001)"))) == ["parallel-dependency"]
    cli("check", "--fix")
    assert "- [ ] T002 Ship (depends on T001)\n" in (tmp_path / FOLDER / "tasks.md").read_text()


@pytest.mark.parametrize(
    ("tasks", "found"),
    [
        ("- [ ] T001 Build\n- [ ] T001 Ship\n", ["duplicate-task-id"]),
        ("- [ ] T001 Build (FR-001–FR-002)\n", []),
        ("- [ ] T001 Build (FR-1)\n", ["uncited-requirement"]),
        ("- [ ] T001 Build (FR-009)\n", ["unknown-requirement"]),
        ("- [ ] T001 Build as FR-009 of spec 004 says\n", []),
        ("- [ ] T001 [US1] Build (SC-001)\n", []),
        ("- [ ] T001 [US2] Build\n- [ ] T002 [US2] Ship\n", ["unknown-requirement"]),
        ("- [x] T001 Build\n  - [ ] T002 Pack\n", ["open-subtask"]),
        ("- [ ] T001 Build (depends on T002)\n- [ ] T002 Ship\n", ["cycle"]),
    ],
)
def test_contradictions(feature, tasks, found):
    assert codes(feature(tasks)) == found


@pytest.mark.parametrize(("box", "found"), [("[ ]", []), ("[X]", ["unanswered-question"])])
def test_a_question_matters_once_work_has_begun(feature, box, found):
    rule = "Logs MUST last [NEEDS CLARIFICATION: how long?]"
    spec = SPEC + "\n- [x] No [NEEDS CLARIFICATION] markers remain\n"
    assert codes(feature(f"- {box} T001 Build\n", spec, rule)) == found


def test_init_makes_no_openspec_folder(feature, cli, tmp_path):
    feature()
    for arguments in ((), ("specs",), ("--agent",)):
        assert cli("init", *arguments).code == 0
    assert not list(tmp_path.rglob("openspec"))


def test_beside_openspec_a_feature_is_checked_only_if_listed(feature, project, tmp_path):
    feature()
    project("- [ ] 1.1 Build", "T1.1 SHALL ALWAYS run.")
    (tmp_path / "openspec/specs/001-login").mkdir(parents=True)
    (tmp_path / "openspec/specs/001-login/spec.md").write_text("# Login\n")
    assert [each.name for each in veriplan.check(tmp_path).changes] == ["demo"]
    (tmp_path / "openspec/veriplan.yaml").write_text("layouts: [speckit]\n")
    assert [each.name for each in veriplan.check(tmp_path).changes] == ["demo", "001-albums"]


def test_a_numbered_folder_with_no_spec_is_no_project(tmp_path):
    (tmp_path / "specs/001-fixtures").mkdir(parents=True)
    with pytest.raises(veriplan.InputError, match="there is no"):
        veriplan.check(tmp_path)


def test_prose_advice_is_given_when_asked_for(feature, tmp_path):
    rule = "System MUST fail gracefully"
    assert codes(feature(rule=rule)) == []
    (tmp_path / "veriplan.yaml").write_text("prose:\n  max-words: 40\n")
    assert codes(feature(rule=rule)) == ["prose-hedge"]


def test_an_id_may_hold_the_number_of_its_group(feature):
    report = feature("- [ ] T001 Build (FR-03-001, FR-03-009)\n", SPEC.replace("FR-", "FR-03-"))
    assert [each.title for each in report.plan.requirements] == ["FR-03-001", "FR-03-002"]
    assert codes(report) == ["unknown-requirement", "uncited-requirement"]
    assert "cites FR-03-009," in shown(report)[0].message


@pytest.mark.parametrize(
    ("rule", "warnings"),
    [(None, set()), ("T001 MUST complete BEFORE T002", {"misspelt-note", "missing-task-id"})],
)
def test_ids_and_near_notes_matter_once_there_is_a_claim(feature, rule, warnings):
    report = feature("- [ ] T001 Build (Fail-Fast)\n- [ ] T002 Ship\n- [ ] Rest\n", rule=rule)
    assert {each.code for each in report.findings if each.severity == "warning"} == warnings


@pytest.mark.parametrize("labels", ["[P, US1]", r"\[P\] \[US1\]", "`[P]` [US1]", "[US1][P]"])
def test_the_ways_to_write_the_marker_read_alike(feature, labels):
    report = feature(FREE.replace("[P]", labels), rule="T001 MUST complete BEFORE T002 starts")
    assert report.requirements[0].verdict == "violated"
