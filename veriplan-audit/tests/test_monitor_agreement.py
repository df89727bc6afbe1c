"""Monitors against the reference evaluator, on runs that keep to the plan and runs that do not."""

import os
from functools import cache
from random import Random

import pytest

import reference
from random_formulas import block, meaning, random_formula
from random_plans import random_plan, random_sentence
from support import verifier
from veriplan_audit import Monitor

SEEDS = int(os.environ.get("VERIPLAN_TEST_SEEDS", "60"))
MOVES = {"pending": ("active", "skipped"), "active": ("succeeded", "failed")}


def moves(plan, state):
    for at in range(len(plan)):
        for status in MOVES.get(state[at], ()):
            yield reference.moved(plan, state, at, status)


def oracle(plan, formula):
    """Make a function that gives the verdict of a run so far, from every way to go on."""
    formulas = reference.subformulas(formula)

    @cache
    def futures(state):
        rests = {each for after in moves(plan, state) for each in futures(after)} or {None}
        return {reference.truths(formulas, state, later) for later in rests}

    def verdict(states):
        found = futures(states[-1])
        for state in reversed(states[:-1]):
            found = {reference.truths(formulas, state, later) for later in found}
        truths = {formula in each for each in found}
        return "open" if len(truths) > 1 else "holds" if True in truths else "violated"

    return verdict


def with_all_waits(plan):
    """Work that is out of turn excuses no later task from what that work waited for."""
    closed = []
    for task in plan:
        waits = set(task.waits).union(*(closed[each].waits for each in task.waits))
        closed.append(task._replace(waits=waits))
    return closed


def agree(random, checked, plan, formula, values=None):
    plan, verdict = with_all_waits(plan), oracle(plan, formula)
    for legal in (True, False, False):
        monitor, states = Monitor(checked), [reference.first_state(plan, values)]
        assert monitor.verdicts[0].verdict == verdict(states)
        while options := list((reference.successors if legal else moves)(plan, states[-1])):
            before, after = states[-1], random.choice(options)
            at = next(at for at in range(len(plan)) if before[at] != after[at])
            notices = monitor.feed(checked.model.leaves[at], after[at])
            states.append(after)
            allowed = after in set(reference.successors(plan, before))
            assert allowed == all(notice.kind != "illegal" for notice in notices)
            assert monitor.verdicts[0].verdict == verdict(states), states
        assert (monitor.verdicts[0].verdict == "holds") == reference.on_run(states, formula)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_formula_is_settled_neither_early_nor_late(seed):
    random = Random(seed)
    sample = random_plan(random, 4)
    formula = random_formula(random, sample, "ltl")
    checked = verifier(sample.text, block("ltl", formula))
    agree(random, checked, sample.plan, meaning(sample, "ltl", formula))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_sentence_is_settled_neither_early_nor_late(seed):
    random = Random(seed)
    sample = random_plan(random, 4)
    sentence, quantifier, formulas = random_sentence(random, sample)
    checked = verifier(sample.text, sentence)
    if quantifier is any:
        assert Monitor(checked).verdicts[0].verdict == "not-monitored"
        return
    formula = formulas[0]
    for each in formulas[1:]:
        formula = ("&&", formula, each)
    agree(random, checked, sample.plan, formula)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_stops_are_followed_even_after_a_step_that_broke_one(seed):
    random = Random(seed)
    sample = random_plan(random, 4, failures=True)
    formula = random_formula(random, sample, "ltl")
    text = sample.text.replace("retries: 2", "retries: 0")  # The reference has no failed tries.
    agree(
        random, verifier(text, block("ltl", formula)), sample.plan, meaning(sample, "ltl", formula)
    )


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        (
            "[](active(T1.3) -> v >= 2)",
            ("G", ("->", ("active", (2,)), ("cmp", (("v", None), ">=", 2)))),
        ),
        ("<>[](v == 1)", ("F", ("G", ("cmp", (("v", None), "==", 1))))),
        ("<>(v at T1.3 == 2)", ("F", ("cmp", (("v", 2), "==", 2)))),
    ],
)
def test_variables_are_followed(text, formula):
    tasks = "## 1. Go [concurrent]\n- [ ] 1.1 A (sets: v=1)\n- [ ] 1.2 B (sets: v=2)\n- [ ] 1.3 C\n"
    plan = [reference.Task((), (), (), sets) for sets in ([("v", 1)], [("v", 2)], [])]
    checked = verifier(tasks, f"It SHALL be so:\n\n```ltl\n{text}\n```")
    for seed in range(5):
        agree(Random(seed), checked, plan, formula, {})
