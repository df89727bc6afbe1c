"""The conformance suite passes honest checkers, and no others."""

import runpy
import shutil
from dataclasses import replace
from typing import get_args

import pytest

import veriplan_bfs
from support import ROOT, verifier
from veriplan import Checker, InputError, Outcome, Step, hookimpl
from veriplan._data.plan import Kind
from veriplan.testing import conformance, verifier_of

EXAMPLE = ROOT / "examples/plugins/veriplan-exhaustive/veriplan_exhaustive.py"
EXHAUSTIVE = type("exhaustive", (), runpy.run_path(str(EXAMPLE)))


def twisted(twist):
    """Make a plugin with no `veriplan_checker`, which answers what `twist` makes of the truth."""

    def answer(model, claim, checker, budget):
        truth = checker == "odd" and veriplan_bfs.veriplan_model_check(model, claim, budget)
        return twist(truth) if truth else None

    return type("odd", (), {"veriplan_model_check": hookimpl(answer)})


@pytest.mark.parametrize("name", ["bfs", "exhaustive", "odd"])
def test_an_honest_checker_declines_only_deadlines(name):
    result = conformance(name, [EXHAUSTIVE, twisted(lambda truth: truth)])
    assert result
    assert ["hours" in case.rule for case in result.declined] == [True] * 4


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("spin"), reason="SPIN is not installed")
def test_spin_conforms():
    result = conformance("spin")
    assert result
    assert len(result.right) > len(result.declined)


def test_every_form_is_there_with_both_verdicts():
    result, found = conformance("bfs"), set()
    for case in result.right + result.declined:
        made = verifier(case.tasks, case.rule)
        (claim,) = made.claims(made.plan.requirements[0])
        found.add((claim.form and claim.form.kind, case.verdict))
    assert len(found) == 2 * len((*get_args(Kind), None))


@pytest.mark.parametrize(
    ("twist", "complaint"),
    [
        (lambda _: Outcome("holds"), "but the verdict is `violated`"),
        (lambda it: replace(it, steps=None), "gave no run"),
        (lambda it: replace(it, steps=(Step(0, "pending"),)), "not one that the plan allows"),
        (lambda _: None, "at least one claim"),
        (lambda _: 1 / 0, "raised ZeroDivisionError"),
        (lambda it: Outcome("holds") if it.verdict == "unchecked" else it, "a budget of 2"),
    ],
)
def test_a_bad_checker_fails(twist, complaint):
    result = conformance("odd", [twisted(twist)])
    assert not result
    assert complaint in repr(result)


def test_an_absent_checker_is_not_stood_in_for():
    with pytest.raises(InputError, match="`absent` cannot run"):
        conformance("absent")


def test_a_second_checker_of_one_name_is_a_blocker():
    twin = twisted(lambda truth: truth)
    twin.veriplan_checker = hookimpl(lambda: Checker("bfs"))
    report = verifier_of("- [ ] 1.1 A", "T1.1 SHALL ALWAYS run.", plugins=[twin]).report()
    assert report.blocked
    assert "and so does the plugin" in report.findings[0].message


@pytest.mark.parametrize("budget", [{"max_states": 50}, {"timeout": 0.05}])
def test_the_example_keeps_to_its_budget(budget):
    tasks = "## 1. Wide [concurrent]\n" + "".join(f"- [ ] 1.{n} Job\n" for n in range(1, 30))
    settings = {"plugins": [EXHAUSTIVE], "checker": "exhaustive", **budget}
    (result,) = verifier_of(tasks, "T1.29 SHALL ALWAYS run.", **settings).report().constraints
    assert result.verdict == "unchecked"
    assert "passed its limit" in result.reason
