"""Seeded fuzzing of notes, sentences and formulas. `VERIPLAN_TEST_FUZZ=100` runs 100 times more."""

import os
import random
import re

import pytest

from support import codes, verifier

ROUNDS = int(os.environ.get("VERIPLAN_TEST_FUZZ", "1"))
TASKS = "## 1. Work\n- [ ] 1.1 Parse\n- [ ] 1.2 Link\n- [ ] 1.3 Ship\n"
NOISE = [
    *"()[]`\"'*_|;:,.-\\<>#（）；：，。、「」～\t\u200b\u00a0\ufffc²٣İ",
    "<!--",
    "-->",
    "9" * 5000,
]
NOTES = """(after: 1.1) | (needs: T1.1, 1.2; takes: 1d-3d) | (on-failure: 1.1 or 1.2) | [P]
    | (depends on 1.1-1.2) | (success: 90%) | (sets: version=2; requires: version>=2)
    | (reads: schema; writes: schema) | (after: phase 1)""".split("|")
FORMULAS = [
    ("ltl", "[](active(T1.2) -> done(t1_1)) && <>done(phase 1)"),
    ("ltl", "!active(T1.2) U (X done(T1.1) <-> GF true)"),
    ("ctl", "AG(failed(T1.1) -> EF active(T1.3)) || false"),
    ("invariant", "version at T1.2 >= 2 || name == 'x'"),
]
SENTENCES = [
    "{a} SHALL complete BEFORE {b}",
    "{a} SHALL complete BEFORE {b} SHALL run",
    "{a} and {c} SHALL both finish BEFORE {b} starts",
    "{a} SHALL succeed BEFORE {b} starts",
    "{b} SHALL run only AFTER {a} succeeds",
    "{b} MUST NOT start until {a} completes",
    "{b} MUST NOT run BEFORE {a}",
    "AFTER {a} completes, {b} SHALL run",
    "{a} SHALL run CONCURRENTLY WITH {b}",
    "{a}, {b} SHALL run in parallel",
    "{a} MUST NOT run CONCURRENTLY WITH {b}",
    "AT MOST ONE of {a}, {b} SHALL be active at a time",
    "IF {a} fails THEN {b} SHALL run",
    "IF {a} succeeds, {b} SHALL NOT run",
    "{b} SHALL run if {a} fails",
    "{a} SHALL ALWAYS be reachable",
    "{a} SHALL ALWAYS run",
    "ALWAYS {a} SHALL complete",
    "{a} SHALL be reachable",
    "{a} SHALL complete WITHIN 2 days",
    "{b} SHALL complete WITHIN two hours OF {a}",
    "{a} SHALL validate the ids BEFORE {b} SHALL link them",
    "{a} SHALL complete BEFORE {b}, and {c} SHALL run AFTER {a}",
    "{a} SHALL complete BEFORE {b}; {c} SHALL be reachable",
]
NAMES = ["T{}", "task {}", "**T{}**", "`T{}`", "T{} (the job)", "the job (T{})"]
TIMED = re.sub(r"(?m)^(- .*)", r"\1 (takes: 1h)", TASKS)


def mutated(rng, text):
    pieces = re.findall(r"\w+|\W", text)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(pieces))
        pieces[at : at + rng.randint(0, 1)] = [rng.choice(rng.choice((NOISE, pieces)))]
    return "".join(pieces)


def sentence(rng, template):
    ids = rng.sample(["1.1", "1.2", "1.3"], 3)
    text = template.format(
        **{k: rng.choice(NAMES).format(n) for k, n in zip("abc", ids, strict=True)}
    )
    return rng.choice((str, str, str.lower))(text)


def noisy_note(rng):
    return (
        f"{TIMED}- [ ] 1.4 Tell {mutated(rng, rng.choice(NOTES).strip())}\n",
        "T1.4 SHALL ALWAYS run.",
    )


def noisy_sentence(rng):
    return TIMED, mutated(rng, sentence(rng, rng.choice(SENTENCES)))


def noisy_formula(rng):
    logic, formula = rng.choice(FORMULAS)
    return TIMED, f"It SHALL hold:\n\n```{logic}\n{mutated(rng, formula)}\n```"


@pytest.mark.parametrize("make", [noisy_note, noisy_sentence, noisy_formula])
def test_noise_never_crashes_a_stage(make):
    rng = random.Random(1)
    for _ in range(30 * ROUNDS):
        tasks, rule = make(rng)
        report = verifier(tasks, rule).report()
        assert not {"unreadable-input", "plugin-failed"} & set(codes(report)), (tasks, rule)


def decided(result):
    return {
        (each.claim.formula, each.claim.reading)
        for each in result.claims
        if each.verdict in ("holds", "violated")
    }


@pytest.mark.parametrize("template", SENTENCES)
def test_an_inserted_word_of_logic_is_noticed(template):
    rng = random.Random(template)
    for _ in range(ROUNDS):
        text = sentence(rng, template)
        gaps = {0, len(text), *(found.end() for found in re.finditer(r" |\(|(?=[),;])", text))}
        changed = [
            f"{text[:at]} {word} {text[at:]}.".strip()
            for at in sorted(gaps)
            for word in ("not", "or", "unless")
        ]
        if ROUNDS == 1:
            changed = rng.sample(changed, 8)
        plain, *results = verifier(TIMED, f"{text}.", *changed).report().requirements
        assert decided(plain), text
        unnoticed = [
            each
            for each, result in zip(changed, results, strict=True)
            if all(claim.verdict != "unchecked" for claim in result.claims)
            and (decided(result) == decided(plain) or len(decided(result)) < len(decided(plain)))
        ]
        assert not unnoticed


@pytest.mark.parametrize(
    "rule",
    [
        "T1.1 SHALL complete BEFORE task not 1.2.",
        "Task or 1.1 SHALL be reachable.",
        "T1.1, T1.2 SHALL run in not parallel.",
        "T1.1 SHALL be not reachable.",
        "Unless ALWAYS T1.1 SHALL complete.",
        "Not the parser (T1.1) SHALL complete WITHIN 2 days.",
    ],
)
def test_a_form_with_a_word_of_logic_in_it_is_refused(rule):
    assert codes(verifier(TIMED, rule).report(), "blocker") == ["unreadable-sentence"]
