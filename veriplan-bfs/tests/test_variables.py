"""Formulas that compare state variables."""

import random
import shutil

import pytest

import reference
from random_formulas import TEMPORAL
from random_plans import random_plan
from random_variables import check, random_claim, with_setters
from support import codes, verdicts, verifier

TASKS = "- [ ] 1.1 Migrate (sets: version=2, mode=blue, ready)\n- [ ] 1.2 Ship (needs: 1.1)"


def block(text, kind="invariant"):
    return f"It SHALL be so:\n\n```{kind}\n{text}\n```"


def agree(seed, **settings):
    chance = random.Random(seed)
    sample = random_plan(chance, 3 + seed % 2)
    first, known, leaves = with_setters(chance, sample)
    claims = [random_claim(chance, kind, known, leaves) for kind in [*TEMPORAL] * 2]
    report = check(sample.text, first, [block(text, kind) for kind, text, _ in claims], **settings)
    for (kind, text, meant), verdict in zip(claims, verdicts(report), strict=True):
        if kind == "ctl":
            true = reference.ctl(sample.plan)(meant, reference.first_state(sample.plan, first))
        else:
            true = all(reference.on_runs(sample.plan, meant, first))
        assert verdict == ("holds" if true else "violated"), (sample.text, first, text)
    return {(it.checker, it.verdict) for item in report.requirements for it in item.claims}


def test_verdicts_agree_with_the_reference():
    seen = {each for seed in range(20) for each in agree(seed)}
    assert seen == {("bfs", "holds"), ("bfs", "violated")}


@pytest.mark.slow
def test_spin_agrees_too():
    pytest.importorskip("veriplan_spin", reason="veriplan-spin is not installed")
    if not shutil.which("spin") or not any(map(shutil.which, ("cc", "gcc", "clang"))):
        pytest.skip("needs spin and a C compiler")
    seen = {each for seed in range(4) for each in agree(seed, checker="spin")}
    assert seen >= {("spin", "holds"), ("spin", "violated")}


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        ("active(T1.2) -> ready && mode == blue && 2 <= version", "holds"),
        ("done(T1.2) -> version at T1.2 == 2", "holds"),
        ("done(T1.1) -> version == 2", "violated"),
        ("version != 1", "violated"),
        ('!(mode == "red")', "holds"),
    ],
)
def test_comparisons(formula, verdict):
    assert verdicts(verifier(TASKS, block(formula)).report()) == [verdict]


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        ("!(verison > 2)", "`version`"),
        ("mode != bleu", "`blue`"),
        ("version != true", "one kind"),
        ("version", "boolean"),
        ("mode < blue", "=="),
    ],
)
def test_a_bad_comparison_is_never_decided(formula, advice):
    report = verifier(TASKS, block(formula)).report()
    assert (verdicts(report), codes(report, "blocker")) == (["unchecked"], ["bad-comparison"])
    assert advice in report.findings[0].fix


def test_a_formula_of_variables_alone_is_grounded_and_tells_its_setters():
    (result,) = verifier(TASKS, block("!ready")).report().requirements
    assert result.grounding == "FullyGrounded"
    assert '"Migrate" succeeds and sets version=2' in result.claims[0].reason


def test_a_line_of_setters_takes_few_states():
    tasks = "\n".join(f"- [ ] 1.{n} Step (sets: n={n})" for n in range(1, 101))
    report = check(tasks, {"n": 0}, [block("[](n >= 50 -> [] n >= 50)", "ltl")], max_states=2000)
    assert verdicts(report) == ["holds"]
