"""Work that OpenSpec accepts is not refused, and what it would refuse or ignore is warned of."""

import json
import os
import subprocess
import sys

import pytest

import veriplan
from support import codes, spec_of

CHANGE = "openspec/changes/demo/"
TASKS = "## 1. Work\n- [ ] 1.1 Pack\n- [ ] 1.2 Ship\n"
PROPOSAL = {"proposal.md": "## Why\nTo sell.\n- [ ] Is it worth it?\n"}
SPEC = "specs/shop/spec.md"
BEHAVIOUR = spec_of("The shop SHALL sell.")
BODY = "The shop SHALL do it.\n\n#### Scenario: Usual\n- **WHEN** asked\n- **THEN** it SHALL work\n"
STANDING = (
    "# shop\n\n## Purpose\nSell things to people who want them, and ship them in good time.\n\n"
    f"## Requirements\n\n### Requirement: Wrap\n{BODY}\n### Requirement: Return\n{BODY}"
)
REMOVAL = "## REMOVED Requirements\n### Requirement: Wrap\n**Reason**: unused\n"


@pytest.fixture
def change(tmp_path):
    def write(files):
        for name, text in {**files, f"../../{SPEC}": STANDING}.items():
            path = tmp_path / os.path.normpath(CHANGE + name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        return tmp_path

    return write


@pytest.mark.parametrize(
    "files",
    [PROPOSAL, {**PROPOSAL, SPEC: BEHAVIOUR}, {**PROPOSAL, "tasks.md": TASKS}],
    ids=["proposal", "no tasks", "no specs"],
)
@pytest.mark.parametrize(("profile", "code"), [("lax", 0), ("moderate", 0), ("strict", 2)])
def test_a_draft_is_a_warning_unless_the_profile_is_strict(change, files, profile, code):
    report = veriplan.check(change(files), profile=profile)
    assert report.exit_code == code
    assert ("draft" in codes(report, "warning")) == (code == 0)
    assert report.valid is None


@pytest.mark.parametrize(
    "files",
    [
        {"task.md": "1.1 Pack"},
        {"todo.md": TASKS},
        {"backend/tasks.md": TASKS},
        {SPEC: spec_of("T1.1 SHALL complete BEFORE T1.2.")},
        {"tasks.md": TASKS, "spec.md": BEHAVIOUR},
        {"spec/shop/spec.md": BEHAVIOUR},
        {"requirements.md": BEHAVIOUR},
        {"../../veriplan.yaml": "severity: {draft: blocker}"},
    ],
    ids=" ".join,
)
def test_misplaced_work_and_claims_about_no_tasks_still_fail(change, files):
    assert veriplan.check(change({**PROPOSAL, **files}), profile="moderate").exit_code == 2


@pytest.mark.parametrize(
    ("profile", "summary"), [("moderate", "1 skipped"), ("strict", "1 failed")]
)
def test_pytest_skips_a_draft(change, profile, summary):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "--veriplan",
        f"--veriplan-profile={profile}",
        CHANGE,
    ]
    ran = subprocess.run(command, cwd=change(PROPOSAL), capture_output=True, text=True, check=False)
    assert summary in ran.stdout.splitlines()[-1]


def test_an_archived_change_is_no_draft(change):
    root = change({**PROPOSAL, "../archive/old/proposal.md": "## Why\n"})
    places = (root / CHANGE, root / "openspec/changes/archive/old")
    assert [veriplan.check(each, profile="lax").exit_code for each in places] == [0, 2]


def test_a_baseline_still_sets_aside_a_missing_tasks_file(change, cli):
    change({**PROPOSAL, "todo.md": TASKS})
    assert cli("check", "--lax").code == 2
    cli("check", "--write-baseline", "known.json")
    assert cli("check", "--lax", "--baseline", "known.json").code == 0


def renames(*lines):
    pairs = (line.split(" ", 1) for line in lines)
    listed = "".join(f"- {side}: `### Requirement: {title}`\n" for side, title in pairs)
    return f"## RENAMED Requirements\n{listed}"


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        (REMOVAL, 0),
        (renames("FROM Wrap", "TO Pack"), 0),
        (REMOVAL + "## ADDED Requirements\n### Requirement: New\nIt sells.\n", 2),
        ("## REMOVED Requirements\n", 2),
    ],
)
def test_a_change_that_only_removes_or_renames_needs_no_shall(change, spec, code):
    assert veriplan.check(change({"tasks.md": TASKS, SPEC: spec})).exit_code == code


RENAMES = [
    (renames("FROM Wrap", "TO Pack"), False),
    (renames("FROM Wrap", "TO wrap"), False),
    (renames("FROM Wrap", "TO Pack", "FROM Return", "TO Wrap"), False),
    (renames("FROM Wrap", "FROM Return", "TO Pack", "TO Refund"), True),
    (renames("FROM Wrap", "TO Pack", "FROM Return"), True),
    (renames("TO Pack", "FROM Wrap"), True),
    (renames("FROM Wrap", "TO Return"), True),
    (renames("FROM Wrap", "TO return"), True),
    (renames("FROM Wrap", "TO Pack", "FROM Wrap", "TO Box"), True),
    (renames("FROM Wrap", "TO Pack", "FROM Return", "TO Pack"), True),
    (renames("FROM Wrap", "TO Pack") + REMOVAL, True),
    (
        renames("FROM Wrap", "TO Pack") + f"## ADDED Requirements\n### Requirement: Pack\n{BODY}",
        True,
    ),
]


@pytest.mark.parametrize(("spec", "refused"), RENAMES, ids=range(len(RENAMES)))
def test_a_rename_that_openspec_would_refuse(change, spec, refused):
    report = veriplan.check(change({"tasks.md": TASKS, SPEC: spec}), profile="lax")
    assert ("bad-rename" in codes(report, "warning")) == refused


@pytest.mark.slow
@pytest.mark.parametrize(("spec", "refused"), RENAMES, ids=range(len(RENAMES)))
def test_openspec_agrees_on_renames(change, openspec, spec, refused):
    root = change({**PROPOSAL, "tasks.md": TASKS, SPEC: spec})
    openspec("archive", "demo", "--yes", cwd=root)
    assert (root / CHANGE).exists() == refused


CONFIGS = [
    ("schema: spec-driven\nrules:\n  proposal: [Who is affected?, yes]\n", None),
    ("schema: spec-driven\nrules:\n  proposal:\n    - Format: short\n", 3),
    ("schema: spec-driven\nrules: Be brief\n", 2),
    ("schema: spec-driven\ncontext: [a, b]\n", 2),
    (f"schema: spec-driven\ncontext: {'é' * 26_000}\n", 2),
    ("schema: spec-driven\ncontext: a: b\n", 2),
    ("schema: spec-driven\nstore: team\n", 2),
]


@pytest.mark.parametrize(
    ("text", "line"), [*CONFIGS, ("contxt: A shop\n", 1), ("schema: lost\n", 1)], ids=range(9)
)
def test_a_config_that_openspec_would_ignore(change, text, line):
    root = change({"tasks.md": TASKS, SPEC: REMOVAL, "../../config.yaml": text})
    report = veriplan.check(root)
    lines = [each.location.line for each in report.findings if each.code == "ignored-config"]
    assert (report.exit_code, lines) == (0, [line] if line else [])


@pytest.mark.slow
@pytest.mark.parametrize(("text", "line"), CONFIGS, ids=range(len(CONFIGS)))
def test_openspec_agrees_on_configs(change, openspec, text, line):
    root = change({**PROPOSAL, "../../config.yaml": text})
    ran = openspec("instructions", "proposal", "--change", "demo", "--json", cwd=root)
    assert json.loads(ran.stdout)
    assert bool(ran.stderr.strip()) == bool(line)
