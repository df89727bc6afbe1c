"""`veriplan explain`, and what else the rules are used for."""

import subprocess
import sys

import pytest

TASKS = "- [ ] 1.1 Build\n- [ ] 1.2 Ship\n"
ORDER = "T1.1 SHALL complete BEFORE T1.2."


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ((), 0, ["unknown-task", "prose-hedge"]),
        (("cycle",), 0, ["blocker", "can ever start", "Bad, in the tasks", "(after: 1.2)", "Good"]),
        (("[nonformalizable]",), 0, ["NonFormalizable", "lax: info"]),
        (("unknwon-task",), 2, ["Did you mean `unknown-task`?"]),
        (("cycle", "--change", "demo"), 2, ["needs a sentence"]),
        ((ORDER,), 0, ["sequential", "[](active(t1_2) -> done(t1_1))", "even if", "succeed"]),
        (ORDER.split(), 0, ["sequential"]),
        (("T2.4-T2.6 SHALL run CONCURRENTLY",), 0, ["T2.4, T2.5 and T2.6", "a range"]),
        (("T001-T003 SHALL run CONCURRENTLY",), 0, ["concurrent", "2 and T"]),
        (("Phase 1 SHALL complete BEFORE phase 3.",), 0, ["only after phase 1"]),
        (("T7.1 SHALL complete WITHIN 2 days.",), 0, ["fixed-time"]),
        (("The API SHALL return JSON.",), 0, ["behavioural", "only a test"]),
        (("T1.1 SHALL complete BEFOR T1.2.",), 2, ["Refused", "BEFORE"]),
        (("T1.1 SHALL complete BEFORE T1.1.",), 2, ["against itself"]),
        (("T1.1 BEFORE T1.2",), 2, ["promises nothing", "Write: T1.1 SHALL"]),
        (("<!-- never closed",), 2, ["promises nothing"]),
    ],
)
def test_outside_any_project(cli, arguments, code, words):
    ran = cli("explain", *arguments)
    assert ran.code == code
    assert [each for each in words if each not in ran.out + ran.err] == []


@pytest.mark.parametrize(
    ("sentence", "code", "words"),
    [
        (ORDER, 0, "holds in demo"),
        ("T1.2 SHALL complete BEFORE T1.1.", 1, "violated in demo"),
        ("T1.2 SHOULD complete BEFORE T1.1.", 0, "violated in demo"),
        ("T1.1 SHALL complete BEFORE T1.3.", 2, "T1.3 is not a task"),
    ],
)
def test_the_verdict_on_a_change(project, cli, sentence, code, words):
    project(TASKS, "T1.1 SHALL ALWAYS run.")
    ran = cli("explain", sentence, "--change", "demo")
    assert (ran.code, words in ran.out) == (code, True)


def test_a_plan_that_is_partly_hidden_does_not_pass(project, cli):
    project(TASKS + "\n<!--\n", ORDER)
    ran = cli("explain", ORDER, "--change", "demo")
    assert (ran.code, "unclosed-block" in ran.out) == (2, True)


@pytest.mark.parametrize(("code", "warned"), [("unamed-task", True), ("no-tbd", False)])
def test_only_a_near_miss_under_severity_is_a_slip(project, cli, code, warned):
    (project(TASKS, ORDER) / "openspec/veriplan.yaml").write_text(f"severity:\n  {code}: off")
    assert ("Did you mean `unnamed-task`?" in cli("check").out) == warned


def test_sarif_gives_the_reason(project, cli):
    project(TASKS, "T1.1 SHALL complete BEFORE T1.3.")
    assert "does not guess which task" in cli("check", "--format", "sarif").out


def test_a_check_does_not_load_the_rules(project):
    script = "import sys, veriplan.cli; veriplan.cli.main(['check']); print(*sys.modules)"
    command = [sys.executable, "-c", script]
    loaded = subprocess.check_output(command, cwd=project(TASKS, ORDER)).split()
    assert b"veriplan_plans.explain" in loaded
    assert b"veriplan._report.rules" not in loaded
