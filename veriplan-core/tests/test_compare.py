"""`--compare`, and the order in which checkers are asked."""

import json

import pytest

import veriplan
import veriplan_bfs
from support import codes, verdicts
from veriplan import Checker, Outcome, hookimpl

TASKS = "## 1. Go [concurrent]\n- [ ] 1.1 Save\n- [ ] 1.2 Change\n"
TRUE, FALSE = "T1.1 SHALL ALWAYS run.", "T1.1 SHALL complete BEFORE T1.2."


class Second:
    """A checker that gives bfs's answers on a budget of its own, or else a fixed one."""

    def __init__(self, answer="honest"):
        self.answer = answer
        self.batches = []

    @hookimpl
    def veriplan_checker(self):
        return Checker("second")

    @hookimpl
    def veriplan_prepare(self, claims):
        self.batches.append(len(claims))

    @hookimpl
    def veriplan_model_check(self, model, claim):
        if self.answer == "honest":
            return veriplan_bfs.veriplan_model_check(model, claim, veriplan.Budget())
        return self.answer


@pytest.fixture(autouse=True)
def _only_these_checkers(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delattr("veriplan_bdd.veriplan_checker")
    monkeypatch.delattr("veriplan_bdd.veriplan_model_check")


def test_agreement_is_counted(project):
    second = Second()
    report = veriplan.check(project(TASKS, TRUE, FALSE), compare=True, plugins=[second])
    rows = json.loads(veriplan.render(report, "json"))["comparison"]
    assert [row["verdicts"] for row in rows] == [
        {"bfs": "holds", "second": "holds"},
        {"bfs": "violated", "second": "violated"},
    ]
    assert "Agreement: 2/2" in veriplan.render(report)
    assert (report.exit_code, second.batches) == (1, [2])


@pytest.mark.parametrize("checker", ["bfs", "second"])
def test_a_disagreement_exits_2_and_never_holds(check, checker):
    report = check(TASKS, FALSE, compare=True, checker=checker, plugins=[Second(Outcome("holds"))])
    assert codes(report, "blocker") == ["checkers-disagree"]
    assert report.exit_code == 2
    assert verdicts(report) != ["holds"]


def test_one_checker_is_no_comparison(project, cli):
    project(TASKS, TRUE)
    ran = cli("check", "--compare")
    assert ran.code == 2
    assert "--compare needs two checkers" in ran.out


def test_what_the_named_checker_declines_goes_to_the_default(check):
    (result,) = check(TASKS, TRUE, checker="second", plugins=[Second(None)]).requirements[0].claims
    assert (result.verdict, result.checker) == ("holds", "bfs")


@pytest.mark.parametrize(("named", "verdict"), [(None, "violated"), ("bfs", "unchecked")])
def test_another_checker_may_rescue_a_claim_unless_one_was_named(check, named, verdict):
    rule = "AT MOST ONE of T1.1, T1.2 SHALL be active."
    report = check(TASKS, rule, checker=named, max_states=1, plugins=[Second()])
    (result,) = report.requirements[0].claims
    assert (result.verdict, result.checker) == (verdict, named or "second")
