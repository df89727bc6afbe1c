"""Ask the reference search and the checkers about the same random claims, by the public door."""

import random
from contextlib import ExitStack, contextmanager
from functools import partial
from unittest.mock import patch

import reference
from random_formulas import TEMPORAL, block, meaning, random_formula, shows
from random_plans import Sample, expected, random_plan, random_sentence, random_wording
from random_variables import check, random_claim, with_setters

FAMILIES = ("sentences", "formulas", "variables", "fans", "sentences", "formulas", "variables")
_CLAIMS_A_PLAN = 12
_AS_IF_LARGE = {
    "veriplan_reductions.questions._MOST_CASES": 0,
    "veriplan_reductions._hand_over._FEW_TASKS": -1,
    "veriplan_reductions._hand_over._ALLOWANCE": 0,
    "veriplan_reductions.outcomes._MOST_SEEDS": -1,
}
"""Small plans seldom reach the code for large ones, so every other seed lowers its thresholds."""


@contextmanager
def thresholds(*, lowered):
    with ExitStack() as stack:
        for name, value in _AS_IF_LARGE.items() if lowered else ():
            stack.enter_context(patch(name, value))
        yield


def fan(chance):
    """Make three or four tasks that are interchangeable, or nearly so, between others."""
    sample, deploys = Sample(), tuple(range(1, chance.choice((4, 4, 4, 5))))
    sample.lines += ["## 1. Prepare", "- [ ] 1.1 Work", "## 2. Deploy [concurrent]"]
    sample.plan.append(reference.Task(set(), (), ()))
    usual = chance.random() < 0.5
    for at in deploys:
        needs = usual != (chance.random() < 0.1)
        sample.lines.append(f"- [ ] 2.{at} Work{' (needs: 1.1)' * needs}")
        sample.plan.append(reference.Task({0}, ((0,),) * needs, ()))
    sample.lines.append("## 3. End [concurrent] [after: 1]")
    sample.names = {"T1.1": (0,), **({"T2.1": (1,)} if deploys[3:] else {})}
    for number in (1, 2):
        read, awaited = (deploys[: None if chance.random() < 0.85 else -1] for _ in range(2))
        key, joint, field, value = chance.choice(
            [
                ("needs", ", ", "needs", tuple((at,) for at in read)),
                ("needs", " or ", "choices", ([(at,) for at in read],)),
                ("on-failure", ", ", "triggers", (read,)),
                ("unless", ", ", "rivals", read),
            ]
        )
        notes = f"{key}: {joint.join(f'2.{at}' for at in read)}; after: 2.1-2.{awaited[-1]}"
        sample.lines.append(f"- [ ] 3.{number} Work ({notes})")
        sample.names[f"T3.{number}"] = (len(sample.plan),)
        sample.plan.append(reference.Task({0, *read, *awaited}, (), ())._replace(**{field: value}))
    return sample


def any_sentence(chance, sample):
    return chance.choice((random_sentence, random_wording))(chance, sample)


def case(seed):
    """Make a plan, its first values, and claims: each a text, a verdict and a test of its run."""
    chance, family = random.Random(seed), FAMILIES[seed % len(FAMILIES)]
    most = {"sentences": 6, "formulas": 5}.get(family, 4)
    failures = chance.random() < 0.6
    sample = fan(chance) if family == "fans" else random_plan(chance, most, failures=failures)
    kinds = [chance.choice((*TEMPORAL, "ctl")) for _ in range(_CLAIMS_A_PLAN)]
    if family == "sentences":
        sentences = [any_sentence(chance, sample) for _ in kinds]
        return sample, None, [_sentence(sample, *each) for each in sentences]
    first = None
    if family == "variables":
        first, known, leaves = with_setters(chance, sample)
        made = [random_claim(chance, kind, known, leaves) for kind in kinds]
        formulas = [(f"It SHALL be so:\n\n```{kind}\n{text}\n```", it) for kind, text, it in made]
    else:
        made = [(kind, random_formula(chance, sample, kind)) for kind in kinds]
        formulas = [(block(*each), meaning(sample, *each)) for each in made]
    true = reference.ctl(sample.plan)
    claims = []
    for kind, (text, meant) in zip(kinds, formulas, strict=True):
        if kind == "ctl":
            holds = true(meant, reference.first_state(sample.plan, first))
            shown = partial(shows, true, formula=meant, value=holds)
        else:
            holds = all(reference.on_runs(sample.plan, meant, first))
            shown = partial(_shows_linear, [meant], holds)
        claims.append((text, "holds" if holds else "violated", shown))
    return sample, first, claims


def _sentence(sample, text, quantifier, formulas):
    verdict = expected(sample, quantifier, formulas)
    return text, verdict, partial(_shows_linear, formulas, verdict == "holds" or quantifier is any)


def _shows_linear(formulas, needs_no_run, states):
    return needs_no_run or not all(reference.on_run(states, each) for each in formulas)


def _played(chance, sample, first, model, trace):
    """Take a reported run's steps on the reference, and play on to the end. None if illegal."""
    states = [reference.first_state(sample.plan, first)]
    for position, status in trace:
        after = reference.moved(sample.plan, states[-1], model.leaves.index(position), status)
        if after not in reference.successors(sample.plan, states[-1]):
            return None
        states.append(after)
    while following := list(reference.successors(sample.plan, states[-1])):
        states.append(chance.choice(following))
    return states


def compare(seed, checkers, totals):
    """Yield each disagreement on one seed's plan, and add to the totals."""
    sample, first, claims = case(seed)
    totals.update(plans=1, claims=len(claims), **{FAMILIES[seed % len(FAMILIES)]: len(claims)})
    totals.update(verdict for _, verdict, _ in claims)
    for checker in checkers:
        with thresholds(lowered=seed % 2):
            rules, settings = [text for text, _, _ in claims], {"timeout": 60, "disable": ("ir",)}
            report = check(sample.text, first or {}, rules, checker=checker, **settings)
        for (text, verdict, shown), item in zip(claims, report.requirements, strict=True):
            (result,) = item.claims
            states = _played(random.Random(seed), sample, first, report.model, result.trace)
            if result.verdict == verdict and states and shown(states):
                totals[f"agreed by {result.checker}"] += result.checker == checker
            else:
                totals["disagreements"] += 1
                yield (
                    f"seed {seed}: {checker} says {result.verdict}, the reference {verdict}\n"
                    f"{sample.text}{first or ''}\n{text}\n{result.reason}\n{result.trace}"
                )
