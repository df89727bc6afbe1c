"""Formula blocks, on random plans, against a search of the whole unreduced model."""

import random
import shutil
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reference
from random_formulas import TEMPORAL, block, confirm, random_formula
from random_plans import random_plan
from support import verifier

CHANCES = st.randoms(use_true_random=False)
"""Hypothesis makes each choice, so that it can shrink a failing plan and its formulas."""


def compare(chance, sample, kinds, **options):
    claims = [(kind, random_formula(chance, sample, kind)) for kind in kinds]
    report = verifier(sample.text, *(block(*each) for each in claims), **options).report()
    results = [result for item in report.requirements for result in item.claims]
    for claim, result in zip(claims, results, strict=True):
        confirm(random.Random(0), sample, report, result, *claim)
    return results


@pytest.mark.parametrize("kind", TEMPORAL)
def test_verdicts_and_runs_agree_with_the_reference(kind):
    seen = set()

    @settings(max_examples=25)
    @given(CHANCES)
    def agree(chance):
        seen.update(each.verdict for each in compare(chance, random_plan(chance, 5), [kind] * 3))

    agree()
    assert seen == {"holds", "violated"}


@pytest.mark.requirement("verdicts::Exact verdicts", scenario="Formulas")
def test_they_agree_on_a_few_plans():
    """`veriplan challenge` runs this once for each fault, so it is short."""
    samples = ((it, random_plan(it, 5)) for it in map(random.Random, range(100, 108)))
    seen = {each.verdict for pair in samples for each in compare(*pair, TEMPORAL)}
    assert seen == {"holds", "violated"}


@pytest.mark.parametrize("kind", TEMPORAL)
def test_they_agree_on_the_notation_for_failures(kind):
    samples = ((it, random_plan(it, 5, failures=True)) for it in map(random.Random, range(15)))
    seen = {each.verdict for pair in samples for each in compare(*pair, [kind] * 3)}
    assert seen == {"holds", "violated"}


@pytest.mark.parametrize(("marker", "verdict"), [("", "holds"), ("[concurrent]", "violated")])
@pytest.mark.parametrize("size", [5, 50])
def test_order_passes_through_tasks_that_a_formula_does_not_name(size, marker, verdict):
    """The order is found in one way if a formula names much of a plan, and else in another."""
    tasks = "\n".join([f"## 1. Stage {marker}", *(f"- [ ] 1.{n + 1} Work" for n in range(size))])
    rule = "It SHALL be so:\n\n```ctl\nAG(active(T1.3) -> done(T1.1) && EF active(T1.5))\n```"
    assert verifier(tasks, rule).report().requirements[0].verdict == verdict


def test_formulas_of_more_than_six_tasks_agree():
    """Those are searched with their cone and its guards, not with a list of endings."""
    chance, wide = random.Random(1), Counter()
    while min(wide["holds"], wide["violated"]) < 3:
        sample = random_plan(chance, 8)
        if len(sample.plan) > 6 and _is_small(sample.plan):
            for result in compare(chance, sample, ["ltl", "ctl", "invariant"]):
                tasks = {at for name in result.claim.tasks for at in _members(sample, name)}
                wide[result.verdict] += len(tasks) > 6


def _members(sample, name):
    return sample.names.get(name) or sample.names[f"T{name}"]


def _is_small(plan):
    """Whether the reference has few enough states to visit for a quick test."""
    layer, states = {("pending",) * len(plan)}, 0
    while layer and states < 400:
        states += len(layer)
        layer = {after for state in layer for after in reference.successors(plan, state)}
    return not layer


@pytest.mark.slow
def test_spin_agrees_too():
    pytest.importorskip("veriplan_spin", reason="veriplan-spin is not installed")
    if not shutil.which("spin") or not any(map(shutil.which, ("cc", "gcc", "clang"))):
        pytest.skip("needs spin and a C compiler")
    by_spin = set()

    @settings(max_examples=4)
    @given(st.integers(0, 2**32).map(random.Random))
    def agree(chance):
        kinds = ["ltl", "ltl", "ctl", "invariant"] * 4
        results = compare(chance, random_plan(chance, 5), kinds, checker="spin")
        by_spin.update(each.verdict for each in results if each.checker == "spin")

    agree()
    assert by_spin == {"holds", "violated"}
