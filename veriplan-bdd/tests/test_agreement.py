"""The reference search and the checkers give the same verdicts, and runs that show them."""

import shutil
from collections import Counter

import pytest

from agreement import FAMILIES, compare
from support import verdicts, verifier
from veriplan.testing import conformance


@pytest.mark.parametrize("family", sorted(set(FAMILIES)))
def test_bfs_and_bdd_agree_with_the_reference(family):
    totals = Counter()
    for seed in range(56):
        if FAMILIES[seed % len(FAMILIES)] == family:
            assert list(compare(seed, ["bfs", "bdd"], totals)) == []
    assert totals["agreed by bdd"] == totals["agreed by bfs"] == totals["claims"]
    assert min(totals["holds"], totals["violated"]) >= 10


@pytest.mark.slow
def test_spin_agrees_on_the_same_plans():
    pytest.importorskip("veriplan_spin", reason="veriplan-spin is not installed")
    if not shutil.which("spin") or not any(map(shutil.which, ("cc", "gcc", "clang"))):
        pytest.skip("needs spin and a C compiler")
    totals = Counter()
    for seed in range(7):
        assert list(compare(seed, ["spin"], totals)) == []
    assert totals["agreed by spin"] > totals["claims"] / 2  # It declines nested CTL.


def test_it_conforms():
    result = conformance("bdd")
    assert result
    assert all("hours" in case.rule for case in result.declined)


@pytest.mark.parametrize("checker", ["bfs", "bdd"])
def test_interchangeable_tasks_can_still_end_differently(checker):
    tasks = "## 1. Try [concurrent]\n" + "".join(f"- [ ] 1.{at} Try\n" for at in range(1, 5))
    tasks += "## 2. End\n- [ ] 2.1 Go (needs: 1.1 or 1.2 or 1.3 or 1.4)\n"
    tasks += "- [ ] 2.2 Page (on-failure: 1.1-1.4)\n"
    rule = "It SHALL be so:\n\n```ctl\nEF(AF done(T2.1) && AF done(T2.2))\n```"
    assert verdicts(verifier(tasks, rule, checker=checker).report()) == ["holds"]


@pytest.mark.parametrize("checker", ["bfs", "bdd"])
def test_a_variable_can_be_set_back(checker):
    tasks = (
        "- [ ] 1.1 A (sets: on=1)\n- [ ] 1.2 B (needs: 1.1; sets: on=0)\n- [ ] 1.3 C (sets: on=1)"
    )
    rule = "It SHALL be so:\n\n```invariant\nsucceeded(T1.2) && pending(T1.3) -> on == {}\n```"
    report = verifier(tasks, rule.format(0), rule.format(1), checker=checker).report()
    assert verdicts(report) == ["holds", "violated"]
