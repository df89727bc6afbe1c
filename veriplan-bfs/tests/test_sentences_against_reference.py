"""Every sentence form, on random plans, against a search of the whole unreduced model."""

import os
import random
import shutil

import pytest

import reference
from random_plans import expected, random_plan, random_sentence, random_wording, states_of
from support import verifier

SEEDS = range(45)


@pytest.fixture(params=["as shipped", "everything is wide", "no shortcut for chains"])
def _reduction(request, monkeypatch):
    """Small plans seldom reach the code for large ones, so lower its thresholds."""
    if request.param == "everything is wide":
        monkeypatch.setattr("veriplan_reductions.questions._MOST_CASES", 0)
        monkeypatch.setattr("veriplan._engine.replay._LEAST_ROOM", 0)
    if request.param == "no shortcut for chains":
        monkeypatch.setattr("veriplan_reductions.outcomes._MOST_SEEDS", 0)


def compare(seed, most=6, *, failures=False, **options):
    chance = random.Random(seed)
    sample = random_plan(chance, most, failures=failures)
    sentences = [random_sentence(chance, sample) for _ in range(6)]
    report = verifier(sample.text, *(text for text, _, _ in sentences), **options).report()
    for (text, quantifier, formulas), item in zip(sentences, report.requirements, strict=True):
        (result,) = item.claims
        context = f"{sample.text}\n{text}\n{result.reason}"
        assert result.verdict == expected(sample, quantifier, formulas), context
        if result.verdict == "violated" and quantifier is all and not result.abridged:
            states = states_of(sample, report, result)
            while after := list(reference.successors(sample.plan, states[-1])):
                states.append(chance.choice(after))
            assert not all(reference.on_run(states, each) for each in formulas), context
    return report


@pytest.mark.usefixtures("_reduction")
def test_verdicts_and_counterexamples_agree_with_the_reference():
    found = {item.verdict for seed in SEEDS for item in compare(seed).requirements}
    assert found == {"holds", "violated"}


@pytest.mark.requirement("verdicts::Exact verdicts", scenario="Sentences")
def test_they_agree_on_a_few_plans():
    """`veriplan challenge` runs this once for each fault, so it is short."""
    found = {item.verdict for seed in range(100, 110) for item in compare(seed).requirements}
    assert found == {"holds", "violated"}


@pytest.mark.usefixtures("_reduction")
def test_they_agree_on_the_notation_for_failures():
    reports = (compare(seed, failures=True) for seed in SEEDS[:25])
    assert {item.verdict for report in reports for item in report.requirements} == {
        "holds",
        "violated",
    }


@pytest.mark.usefixtures("_reduction")
def test_they_agree_on_the_other_wordings(request, monkeypatch):
    if "wide" in request.node.name:
        monkeypatch.setattr("veriplan_plans.sentences.translate._MOST_SETS", 0)
    for seed in range(40 * int(os.environ.get("VERIPLAN_TEST_FUZZ", "1"))):
        chance = random.Random(seed)
        sample = random_plan(chance, 5, failures=seed % 2)
        sentences = [random_wording(chance, sample) for _ in range(6)]
        report = verifier(sample.text, *(text for text, _, _ in sentences)).report()
        for (text, *meaning), item in zip(sentences, report.requirements, strict=True):
            context = f"{sample.text}\n{text}\n{item.claims[0].reason}"
            assert item.verdict == expected(sample, *meaning), context
            assert not [it for it in item.claims if it.fix and "raised" in it.fix.text], context


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("spin") and shutil.which("cc")), reason="needs spin and cc")
def test_spin_agrees_on_the_notation_for_failures():
    reports = [compare(seed, failures=True, checker="spin") for seed in range(6)]
    results = [each for report in reports for item in report.requirements for each in item.claims]
    assert {each.verdict for each in results if each.checker == "spin"} == {"holds", "violated"}


@pytest.mark.usefixtures("_reduction")
@pytest.mark.parametrize(("note", "verdict"), [("needs", "violated"), ("after", "holds")])
def test_a_violation_that_takes_two_failures_in_one_phase(note, verdict):
    """Random plans seldom have one, and the cases for a wide claim try one failure only."""
    tasks = (
        "## 1. Deploy\n- [ ] 1.1 Try\n- [ ] 1.2 Retry (on-failure: 1.1)\n"
        f"## 2. Close\n- [ ] 2.1 Report ({note}: 1.2)"
    )
    report = verifier(tasks, "IF phase 1 fails THEN T2.1 SHALL run.").report()
    assert report.requirements[0].verdict == verdict
