"""Plans that are too wide or tangled to visit are decided with no setting, and only those."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from support import verdicts, verifier

plans = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "plans.py"))


def deciders(report):
    return {claim.checker for item in report.requirements for claim in item.claims}


def test_a_wide_fan_out_is_decided_both_ways(project, cli):
    broken = plans["formula"]("ctl", "AG(pending(T3.1) -> EF done(T3.1))")
    root = project(plans["fan_out"](100), *plans["FAN_OUT_CLAIMS"], broken)
    (root / "openspec/changes/demo/veriplan.yaml").write_text("state: {version: 1}\n")
    for options in ((), ("--checker", "bdd")):
        found = cli("check", "--lax", "--format", "json", *options).json["requirements"]
        assert [each["verdict"] for each in found] == ["holds", "holds", "violated"]


def test_unlike_parallel_tasks_go_to_the_symbolic_checker():
    tasks = "## 1. Build [concurrent]\n" + "".join(f"- [ ] 1.{at} Build\n" for at in range(1, 31))
    tasks += "## 2. Ship [concurrent]\n"
    tasks += "".join(f"- [ ] 2.{at} Ship (needs: 1.{at})\n" for at in range(1, 31))
    tasks += "## 3. End\n- [ ] 3.1 Announce (needs: 2.1-2.30)\n"
    claims = ("AG(failed(T1.7) -> !EF done(T3.1))", "AG(succeeded(T1.7) -> EF done(T3.1))")
    report = verifier(tasks, *(plans["formula"]("ctl", each) for each in claims)).report()
    assert (verdicts(report), deciders(report)) == (["holds", "violated"], {"bdd"})


def test_a_tangle_is_decided_where_the_search_alone_gives_up():
    tasks, claims = plans["tangle"](12, 20), list(plans["outcome_claims"](40, 12, 20))
    report = verifier(tasks, *claims, disable=("ir",)).report()
    assert set(verdicts(report)) == {"holds", "violated"}
    alone = verifier(tasks, *claims, checker="bfs", max_states=2000, disable=("ir",)).report()
    assert "unchecked" in verdicts(alone)
    for own, other in zip(verdicts(report), verdicts(alone), strict=True):
        assert other in (own, "unchecked")


def test_past_its_budget_a_claim_is_unchecked_and_the_others_are_decided():
    wide = plans["formula"]("ctl", "AG(pending(T12.1) -> EF done(T12.1))")
    rules = wide, "T1.1 SHALL be reachable."
    report = verifier(plans["tangle"](12, 20), *rules, checker="bdd", max_states=500).report()
    assert verdicts(report) == ["unchecked", "holds"]
    assert "nodes" in report.requirements[0].claims[0].reason


@pytest.mark.parametrize("library", ["oxidd", "pysat", "psutil"])
def test_a_small_check_imports_no_solver(project, library):
    project("- [ ] 1.1 A\n- [ ] 1.2 B (needs: 1.1)", "T1.1 SHALL succeed BEFORE T1.2 starts.")
    script = f"import sys, veriplan; veriplan.check('.'); sys.exit('{library}' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
