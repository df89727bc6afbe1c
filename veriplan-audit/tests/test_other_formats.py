"""`audit --since`, with its challenge, on Spec Kit and Kiro plans."""

import subprocess

import pytest

PLANS = {
    "speckit": (
        "specs/001-sum",
        "- [ ] T001 Write tests in test_app.py\n",
        "spec.md",
        "## Requirements\n\n- **FR-001**: The app MUST add numbers.\n",
        "FR-001",
    ),
    "kiro": (
        ".kiro/specs/sum",
        "- [ ] 1. Write tests in test_app.py\n  - _Requirements: 1.1_\n- [ ]* 2. Polish\n",
        "requirements.md",
        "### Requirement 1\n\n#### Acceptance Criteria\n\n1. THE app SHALL add numbers\n",
        "Validates: Requirements 1.1",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("folder", "tasks", "name", "spec", "cited"), PLANS.values(), ids=PLANS)
def test_a_cited_test_decides(cli, tmp_path, folder, tasks, name, spec, cited):
    def problems():
        audit = cli("audit", "--since", "HEAD", "--challenge", "--format", "json").json
        return {each["kind"] for each in audit["problems"]}

    (plan := tmp_path / folder).mkdir(parents=True)
    (plan / name).write_text(spec)
    (plan / "tasks.md").write_text(tasks)
    commit = "git init -q && git add . && git -c user.name=t -c user.email=t commit -qm plan"
    subprocess.run(commit, shell=True, check=True)
    assert problems() == {"unfinished", "untested"}
    (plan / "tasks.md").write_text(tasks.replace("[ ]", "[x]", 1))
    test = f'from app import add\ndef test_add():\n    """{cited}"""\n    assert add(1, 2) == 3\n'
    (tmp_path / "test_app.py").write_text(test)
    for body, expected in (("0", {"failed-test"}), ("a + b", set())):
        (tmp_path / "app.py").write_text(f"def add(a, b):\n    return {body}\n")
        assert problems() == expected
