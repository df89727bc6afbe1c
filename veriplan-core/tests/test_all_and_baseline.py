"""`check --all`, and baselines."""

import subprocess
import sys
from unittest.mock import Mock

import pytest

from veriplan_plans.bulk import parallel

TASKS = "- [ ] 1.1 Build\n- [ ] 1.2 Ship\n- [ ] Tidy\n"
PLAIN = "The system SHALL be fast."


def test_only_new_findings_block(project, cli):
    project(TASKS + "- [ ] 1.1 Again", PLAIN)
    assert cli("check").code == 2
    assert cli("check", "--write-baseline", "known.json").code == 0
    project("\n\n" + TASKS + "- [ ] 1.1 Again", PLAIN)
    ran = cli("check", "--baseline", "known.json")
    assert (ran.code, "known findings set aside" in ran.out) == (0, True)
    project(TASKS + "- [ ] 1.1 Again\n- [ ] Rest", PLAIN, "It SHALL be small.")
    ran = cli("check", "--baseline", "known.json")
    assert ran.code == 2
    assert "missing-task-id" in ran.out
    assert "ungrounded-requirement" in ran.out


@pytest.mark.parametrize(("first", "code"), [("T1.2", 1), ("T9.9", 2)])
def test_a_violated_or_unchecked_claim_still_fails(project, cli, first, code):
    project(TASKS, f"{first} SHALL complete BEFORE T1.1.")
    cli("check", "--write-baseline", "known.json")
    assert cli("check", "--baseline", "known.json").code == code


@pytest.mark.parametrize(
    ("sentence", "plan_in", "code"),
    [(PLAIN, "proposal.md", 0), (PLAIN, "Task.md", 2), ("T1.1 SHALL ALWAYS run.", "design.md", 2)],
)
def test_a_proposal_without_tasks_can_wait(project, cli, sentence, plan_in, code):
    change = project(TASKS, sentence) / "openspec/changes/demo"
    (change / "tasks.md").rename(change / plan_in)
    assert cli("check").code == 2
    assert cli("check", "--write-baseline", "known.json").code == code
    (change / "tasks.md").write_bytes(b"\0")
    assert cli("check", "--baseline", "known.json").code == 2


def test_json_counts_what_was_set_aside(project, cli):
    project(TASKS, PLAIN)
    whole = cli("check", "--format", "json").json
    rest = cli("check", "--format", "json", "--write-baseline", "known.json").json
    assert "baselined" not in whole
    assert (rest["baselined"], rest["findings"]) == (len(whole["findings"]), [])


@pytest.mark.parametrize("text", [None, "{", '{"version": 2}', '{"version": 1, "findings": [1]}'])
def test_a_bad_baseline_is_an_error(project, cli, text):
    root = project(TASKS, PLAIN)
    if text:
        (root / "known.json").write_text(text)
    ran = cli("check", "--lax", "--baseline", "known.json")
    assert (ran.code, "known.json:1: the baseline" in ran.err) == (2, True)


@pytest.mark.slow
def test_processes_give_the_bytes_of_a_serial_run(project, cli, monkeypatch):
    project(TASKS, "T1.2 SHALL complete BEFORE T1.1.", name="archive/old")
    (project(TASKS, PLAIN) / "openspec/specs").mkdir(exist_ok=True)
    serial = cli("check", "--all", "--format", "json")
    assert [each["plan_name"] for each in serial.json["changes"]] == ["demo", "old", "specs"]
    monkeypatch.setattr(parallel, "_CHANGES_PER_PROCESS", 1)
    monkeypatch.setattr(parallel, "_cores", lambda: 2)
    monkeypatch.setattr("veriplan.Verifier.report", None)  # So only another process can answer.
    assert cli("check", "--all", "--format", "json") == serial


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "broken"),
    [
        ("loky.ProcessPoolExecutor", Mock(side_effect=OSError)),
        (f"{parallel.__name__}._start", sys.exit),
        (f"{parallel.__name__}._check", divmod),
    ],
    ids=["no pool", "a worker dies", "a check raises"],
)
def test_what_workers_cannot_do_is_done_here(project, cli, monkeypatch, name, broken):
    project(TASKS, "T1.2 SHALL complete BEFORE T1.1.", name="archive/old")
    project(TASKS, PLAIN)
    serial = cli("check", "--all", "--format", "json")
    monkeypatch.setattr(parallel, "_CHANGES_PER_PROCESS", 1)
    monkeypatch.setattr(parallel, "_cores", lambda: 2)
    monkeypatch.setattr(name, broken)
    assert cli("check", "--all", "--format", "json") == serial


@pytest.mark.slow
def test_a_worker_does_not_run_the_calling_script_again(project):
    for number in range(32):
        root = project(TASKS, PLAIN, name=f"change-{number}")
    script = "print('started')\nimport veriplan.cli\nveriplan.cli.main(['check', '--all'])\n"
    (root / "script.py").write_text(script)
    done = subprocess.run([sys.executable, "script.py"], cwd=root, capture_output=True, check=True)
    assert (done.stdout.count(b"started"), done.stderr) == (1, b"")
