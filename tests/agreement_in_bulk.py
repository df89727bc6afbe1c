"""Compare `bfs` and `bdd` with the reference search on very many claims. From the checkout:

    python tests/agreement_in_bulk.py SEED CLAIMS

It prints its totals as it goes, and each disagreement; it exits 1 if there was one. To be left
`unchecked` is to disagree. Plans with the same names form a batch, and each is asked every formula
of that batch. So a formula is parsed once, and the reference visits once what the plans share.
"""

import argparse
import gc
import random
import time
from collections import Counter, defaultdict
from functools import cache, partial
from itertools import count, zip_longest

import reference
import veriplan_bdd
import veriplan_bfs
from agreement import any_sentence, fan, thresholds
from random_formulas import TEMPORAL, block, meaning, random_formula
from random_plans import random_plan
from random_variables import random_claim, verifier, with_setters
from veriplan import Budget
from veriplan._engine.replay import Replayer, ReplayError

_DRAWS = {"sentences": 3000, "formulas": 2000, "variables": 1000, "fans": 60}
"""How many plans of each family a round draws."""
_MOST_TASKS = {"sentences": 5, "formulas": 4, "variables": 3}
_PLANS, _FORMULAS = 100, 100
"""The most in a batch."""
_FEWEST_PLANS = 10
_REPLAY_EVERY = 10
_CHECKERS = {"bfs": veriplan_bfs, "bdd": veriplan_bdd}
_BUDGET = Budget(seconds=60, without=tuple(_CHECKERS))


class Node(tuple):
    """A state, with all that can follow it. Plans share a node only where all of that is equal."""

    __hash__, __eq__ = object.__hash__, object.__eq__


def first_node(plan, values, nodes):
    @cache
    def node(state):
        after = frozenset(map(node, reference.successors(plan, state)))
        found = nodes.setdefault((state, after), Node(state))
        found.state, found.after = state, after
        return found

    return node(reference.first_state(plan, values))


def on_runs(formula):
    """Do as `reference.on_runs`, from any node."""
    truths = cache(partial(reference.truths, reference.subformulas(formula)))

    @cache
    def futures(node):
        rests = set().union(*map(futures, node.after)) or {None}
        return {truths(node.state, later) for later in rests}

    return lambda node: {formula in each for each in futures(node)}


def oracle(quantifier, formulas):
    """Make the function that says whether a claim holds from a node. CTL has no quantifier."""
    if quantifier is None:
        return partial(reference.ctl(None, lambda _, node: node.after), *formulas)
    judges = list(map(on_runs, formulas))
    return lambda node: all(quantifier(judge(node)) for judge in judges)


def batches(chance, family):
    """Yield lists of different plans that have the same names and the same variables."""
    alike = defaultdict(dict)
    for _ in range(_DRAWS[family]):
        if family == "fans":
            sample = fan(chance)
        else:
            sample = random_plan(chance, _MOST_TASKS[family], failures=chance.random() < 0.6)
        first, known, leaves = None, (), None
        if family == "variables":
            first, known, leaves = with_setters(chance, sample)
        key = str(sample.names), *known
        alike[key][sample.text, str(first)] = sample, first, known, leaves
    for plans in alike.values():
        if len(plans) >= _FEWEST_PLANS:
            yield list(plans.values())[:_PLANS]


def draw(chance, family, sample, known, leaves):
    """Make a claim's text, and what `oracle` needs for it."""
    if family == "sentences":
        text, *meant = any_sentence(chance, sample)
        return text, meant
    kind = chance.choice((*TEMPORAL, "ctl"))
    if family == "variables":
        _, text, meant = random_claim(chance, kind, known, leaves)
        text = f"It SHALL be so:\n\n```{kind}\n{text}\n```"
    else:
        formula = random_formula(chance, sample, kind)
        text, meant = block(kind, formula), meaning(sample, kind, formula)
    return text, (None if kind == "ctl" else all, [meant])


def compare(chance, family, batch, totals):
    """Yield each disagreement in a batch, and add to the totals."""
    sample, first, known, leaves = batch[0]
    drawn = dict(draw(chance, family, sample, known, leaves) for _ in range(_FORMULAS))
    reader, nodes = verifier(sample.text, first or {}, list(drawn)), {}
    plans = [
        (verifier(it.text, values or {}, []).model, first_node(it.plan, values, nodes), it, values)
        for it, values, *_ in batch
    ]
    totals.update(plans=len(plans), formulas=len(drawn))
    for (text, meant), requirement in zip(drawn.items(), reader.plan.requirements, strict=True):
        (claim,), holds = reader.claims(requirement), oracle(*meant)
        for model, node, sample, first in plans:
            verdict = "holds" if holds(node) else "violated"
            totals.update(("claims", f"claims on {family}", verdict))
            for name, checker in _CHECKERS.items():
                outcome = checker.veriplan_model_check(model, claim, _BUDGET)
                fault = outcome.verdict != verdict and f"says {outcome.verdict}, not {verdict}"
                if not fault and outcome.steps and totals["claims"] % _REPLAY_EVERY == 0:
                    totals["runs replayed"] += 1
                    fault = _replay_fault(model, claim, outcome)
                if fault:
                    totals["disagreements"] += 1
                    yield f"{name} {fault}\n{sample.text}{first or ''}\n{text}"


def _replay_fault(model, claim, outcome):
    try:
        Replayer(model).replay(claim, outcome)
    except ReplayError as error:
        return str(error)
    return None


def run(seed, claims, totals):
    """Yield each disagreement, and None after each batch, until so many claims are compared."""
    for number in count():
        chance = random.Random(f"{seed} {number}")
        rows = ([(family, batch) for batch in batches(chance, family)] for family in _DRAWS)
        work = [each for column in zip_longest(*rows) for each in column if each]
        for family, batch in work:
            with thresholds(lowered=chance.random() < 0.5):
                yield from compare(chance, family, batch, totals)
            yield None
            if totals["claims"] >= claims:
                return


def main():
    parser = argparse.ArgumentParser(description="Compare checkers with the reference search.")
    parser.add_argument("seed", type=int)
    parser.add_argument("claims", type=int, help="stop after so many claims")
    args, totals = parser.parse_args(), Counter(disagreements=0)
    gc.set_threshold(100_000)  # The collector would take much of the time.
    for disagreement in run(args.seed, args.claims, totals):
        counts = ", ".join(f"{name} {number}" for name, number in sorted(totals.items()))
        print(disagreement or f"{time.process_time():.0f} s of CPU: {counts}", flush=True)
    return int(totals["disagreements"] > 0)


if __name__ == "__main__":
    raise SystemExit(main())
