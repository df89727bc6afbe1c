import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import codes, verifier
from veriplan_ir._consistency.solve import smt_script

z3 = pytest.importorskip("z3")

TASKS = "## 1. Work\n" + "".join(f"- [ ] 1.{n} Step (takes: 1h-2h)\n" for n in range(1, 6))
CYCLE = [f"T1.{a} SHALL complete BEFORE T1.{b}." for a, b in ((1, 2), (2, 3), (3, 1))]
TOGETHER = "T1.4 SHALL run CONCURRENTLY WITH T1.5."
APART = "AT MOST ONE of T1.4, T1.5 SHALL be active."
NOT_RUN = "IF T1.1 fails THEN T1.2 SHALL NOT run."
IN_TIME = [f"T1.{n} SHALL complete WITHIN 3 hours. T1.{n} SHALL ALWAYS run." for n in (4, 5)]


def block(*lines):
    return "\n".join(("The client SHALL keep to this:\n\n```constraint", *lines, "```"))


@pytest.mark.parametrize(
    ("rules", "conflicts"),
    [
        (CYCLE, [[1, 2, 3]]),
        (CYCLE[:2], []),
        ([*CYCLE, "T1.1 SHALL complete BEFORE T1.4.", TOGETHER, APART], [[1, 2, 3], [5, 6]]),
        ([*CYCLE[:2], "T1.1 SHALL run CONCURRENTLY WITH T1.3."], [[1, 2, 3]]),
        ([NOT_RUN, "IF T1.1 fails THEN T1.2 SHALL run."], [[1, 2]]),
        ([NOT_RUN, "T1.2 SHALL ALWAYS run."], [[1, 2]]),
        ([NOT_RUN, "T1.2 SHALL be reachable.", CYCLE[0]], []),
        (["T1.1 SHALL succeed BEFORE T1.2 starts.", "T1.2 SHALL ALWAYS run."], [[1, 2]]),
        (IN_TIME, []),
        (["T1.4 SHALL complete WITHIN 1 minute."], []),
        ([*IN_TIME, APART], [[1, 2, 3]]),
        ([CYCLE[0], "T1.2 SHALL complete WITHIN 4 hours."], []),
        ([CYCLE[0], "T1.2 SHALL complete WITHIN 239 minutes."], [[1, 2]]),
        ([*CYCLE[:2], "T1.3 SHALL complete WITHIN 4 hours OF T1.1."], []),
        ([*CYCLE[:2], "T1.3 SHALL complete WITHIN 3 hours OF T1.1."], [[1, 2, 3]]),
        ([block("wait <= 30"), block("other > 1"), block("wait > 40")], [[1, 3]]),
    ],
)
def test_conflicts_are_minimal_and_all_reported(project, cli, rules, conflicts):
    project(TASKS, *rules)
    ran = cli("consistency", "--format", "json")
    expected = (int(bool(conflicts)), not conflicts) if ran.json["checked"] else (2, None)
    assert (ran.code, ran.json["consistent"]) == expected
    assert sorted(ran.json["conflicts"]) == [[f"core::Rule {n}" for n in c] for c in conflicts]


def test_a_large_set_is_abridged_and_its_conflict_still_found(project, cli):
    tasks = "## 1. Work\n" + "".join(f"- [ ] 1.{n} Step\n" for n in range(1, 161))
    chain = [f"T1.{n} SHALL complete BEFORE T1.{n + 1}." for n in range(2, 160)]
    project(tasks, NOT_RUN, "IF T1.1 fails THEN T1.2 SHALL run.", *chain)
    found = cli("consistency", "--format", "json").json
    assert (found["conflicts"], found["abridged"]) == ([["core::Rule 1", "core::Rule 2"]], True)


def test_text_gives_lines_and_what_was_left_out(project, cli):
    project(TASKS, TOGETHER, APART, "T1.2 SHOULD complete BEFORE T1.1.")
    out = cli("consistency").out
    assert f"spec.md:5\n    {TOGETHER}" in out
    assert "Left out, as a SHOULD promises nothing" in out


def test_consistent_constraints_come_with_values(project, cli):
    project(TASKS, block("retries * 10 == 30", 'tier == "free"'))
    values = cli("consistency", "--format", "json").json["values"]
    assert values["retries"] == "3"
    assert "free" in values["tier"]


def test_a_timeout_exits_2_and_is_not_cached(project, cli):
    root = project(TASKS, *CYCLE)
    (root / "openspec/veriplan.yaml").write_text("timeout: 0.0001\n")
    ran = cli("consistency", "--format", "json")
    assert (ran.code, ran.json["consistent"], ran.json["unknown"]) == (2, None, "timeout")
    assert not list(root.glob(".veriplan/cache/*"))


def test_a_second_run_needs_no_solver(project, cli, monkeypatch):
    project(TASKS, *CYCLE)
    first, made, solver = cli("consistency"), [], z3.SimpleSolver
    monkeypatch.setattr(z3, "SimpleSolver", lambda ctx: made.append(ctx) or solver(ctx))
    assert (cli("consistency"), made) == (first, [])
    assert cli("consistency", "--no-cache") == first
    assert made


def test_without_z3_it_says_how_to_install_it(project, cli, check, monkeypatch):
    monkeypatch.setitem(sys.modules, "z3", None)
    project(TASKS, *CYCLE)
    ran = cli("consistency")
    assert ran.code == 2
    assert ".[smt]" in ran.err
    assert "contradiction" not in codes(check(TASKS, *CYCLE))


def test_check_says_when_no_edit_can_help(check):
    assert "contradiction" in codes(check(TASKS, *CYCLE), "warning")
    assert "contradiction" not in codes(check(TASKS, CYCLE[2]))


@pytest.mark.parametrize(("rules", "answer"), [(CYCLE, "unsat"), (CYCLE[:2], "sat")])
def test_the_script_runs_in_the_z3_command(rules, answer):
    command = shutil.which("z3", path=Path(sys.executable).parent) or shutil.which("z3")
    if not command:
        pytest.skip("needs the z3 command")
    awkward = 'It SHALL print |é\\ ") (assert false) ;.'
    script = smt_script(verifier(TASKS, *rules, *IN_TIME, awkward, block("wait <= 30")))
    ran = subprocess.run([command, "-in"], input=script, capture_output=True, text=True, check=True)
    assert ran.stdout == f"{answer}\n"
    assert script.count(":named") == len(rules) + 5


@pytest.mark.parametrize(("second", "code"), [("done", 0), ("pending", 2)])
def test_a_claim_that_is_left_out_passes_only_if_the_plan_keeps_it(project, cli, second, code):
    formula = f"```invariant\nactive(T1.2) -> {second}(T1.1)\n```"
    project("- [ ] 1.1 A\n- [ ] 1.2 B", "T1.1 SHALL complete BEFORE T1.2.", formula)
    ran = cli("consistency", "--format", "json")
    assert (ran.code, ran.json["consistent"]) == (code, None if code else True)
