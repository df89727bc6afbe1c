"""What needs no SPIN: its absence, its messages, and the text of a model."""

import subprocess
import sys

import pytest

from veriplan.model import GaveUpError
from veriplan_spin._pan import found_run, trail_steps

TASKS = "## 1. Deploy\n- [ ] 1.1 API\n- [ ] 1.2 Worker\n"
ORDER = "T1.1 SHALL complete BEFORE T1.2."
WHOLE = """\
Full statespace search for:
\tnever claim         \t+ (goal_0)
\tacceptance   cycles \t+ (fairness disabled)

State-vector 20 byte, depth reached 9, errors: 0
pan: elapsed time 0 seconds
"""


def test_a_missing_spin_is_explained_and_bfs_answers(project, cli, monkeypatch, tmp_path):
    project(TASKS, ORDER)
    monkeypatch.setenv("PATH", str(tmp_path))
    ran = cli("check", "--lax", "--checker", "spin", "--format", "json")
    assert ran.code == 2
    assert "apt install spin gcc" in ran.out
    (claim,) = ran.json["requirements"][0]["claims"]
    assert (claim["verdict"], claim["checker"]) == ("holds", "bfs")


def test_a_whole_search_is_an_answer():
    assert found_run(0, WHOLE, cycles=True) is False
    broken = "pan:1: acceptance cycle (at depth 8)\n" + WHOLE.replace("errors: 0", "errors: 1")
    assert found_run(0, broken, cycles=True) is True


@pytest.mark.parametrize(
    ("code", "output"),
    [
        (0, "error: max search depth too small\n" + WHOLE),
        (0, "pan: error, VECTORSZ too small, recompile pan.c\n" + WHOLE),
        (0, "pan: reached -DMEMLIM bound\n" + WHOLE),
        (0, "pan: out of memory\n" + WHOLE),
        (0, "Warning: Search not completed\n" + WHOLE),
        (0, WHOLE.replace("cycles \t+", "cycles \t-")),
        (0, WHOLE.replace("Full", "Bit")),
        (0, WHOLE.replace("errors: 0", "errors: 1")),
        (0, WHOLE[:-30]),
        (0, ""),
        (-9, WHOLE),
    ],
)
def test_any_other_search_is_none(code, output):
    with pytest.raises(GaveUpError):
        found_run(code, output, cycles=True)


def test_a_trail_that_did_not_replay_is_no_run():
    with pytest.raises(GaveUpError):
        trail_steps(0, "step 0 active\n")


def test_promela_names_tasks_and_claims(project, cli):
    project(TASKS, ORDER, "The API SHALL be fast.")
    ran = cli("promela")
    assert ran.code == 0
    assert "mtype t1_2 = PENDING;  /* Worker */" in ran.out
    assert "ltl claim_1 { ([]((!(t1_2 == ACTIVE)) || done(t1_1))) }" in ran.out
    assert "/* The API SHALL be fast. */\n/* Left out: " in ran.out


def test_promela_refuses_a_plan_with_no_order(project, cli):
    project(TASKS.replace("API", "API (after: 1.2)"), ORDER)
    ran = cli("promela")
    assert (ran.code, ran.out) == (2, "")
    assert "tasks.md:2" in ran.err


def test_promela_asks_which_change(project, cli):
    project(TASKS, ORDER, name="one")
    project(TASKS, ORDER, name="two")
    assert "Name one: one or two." in cli("promela").err
    assert cli("promela", "two").code == 0


@pytest.mark.parametrize(("depth", "told"), [(2, False), (200, True)])
def test_promela_refuses_a_claim_that_was_not_read(cli, project, depth, told):
    rule = f"It SHALL hold:\n```ltl\nF {'!' * depth}succeeded(T1.1)\n```"
    project("## 1. Go\n- [ ] 1.1 One\n", rule, "The API SHALL be fast.")
    ran = cli("promela", "-o", "plan.pml")
    assert (ran.code == 2) == ("100 levels of nesting" in ran.err) == told


def test_promela_needs_no_resource_module(project):
    script = "import sys; sys.modules['resource'] = None; import veriplan.cli as c; c.main()"
    root = project("- [ ] 1.1 Build\n", "T1.1 SHALL ALWAYS run.")
    ran = subprocess.run(
        [sys.executable, "-c", script, "promela"], cwd=root, capture_output=True, check=False
    )
    assert (ran.returncode, b"proctype" in ran.stdout) == (0, True)
