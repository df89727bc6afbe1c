"""Random formulas, and the test of a reported verdict and its run against `reference`.

A formula here is `reference`'s nested tuple, but with a name in each atom: `("done", "T1.1")`.
"""

from functools import reduce

import reference
from random_plans import states_of

STATES = ("active", "failed", "done", "pending", "succeeded", "skipped")
CONNECTIVES = ("!", "&&", "||", "->", "<->")
TEMPORAL = {"ltl": ("G", "F", "X", "U", "R"), "ctl": ("AG", "AF", "EG", "EF"), "invariant": ()}
_BINARY = ("&&", "||", "->", "<->", "U", "R")


def random_formula(random, sample, kind):
    """Make a formula over a few of a plan's names, or now and then over all of its tasks."""
    names = random.sample(sorted(sample.names), min(random.randint(1, 3), len(sample.names)))

    def grow(depth, operators):
        if not depth:
            if random.random() < 0.93:
                return random.choice(STATES), random.choice(names)
            op = random.choice(("&&", "||"))
            atoms = [(random.choice(STATES), name) for name in sample.names if name[0] == "T"]
            return reduce(lambda left, right: (op, left, right), atoms)
        op = random.choice(operators)
        depths = random.sample([depth - 1, random.randrange(depth)], 2)
        return op, *(grow(each, mixed) for each in (depths if op in _BINARY else [depth - 1]))

    mixed = CONNECTIVES + TEMPORAL[kind]
    return grow(random.randint(1, 4), mixed + 2 * TEMPORAL[kind])


def text_of(formula):
    op, *parts = formula
    if op in STATES:
        return f"{op}({parts[0]})"
    texts = [f"({text_of(part)})" for part in parts]
    return f" {op} ".join(texts) if op in _BINARY else f"{op} {texts[0]}"


def block(kind, *formulas):
    lines = "\n".join(map(text_of, formulas))
    return f"The plan SHALL keep to this:\n\n```{kind}\n{lines}\n```"


def meaning(sample, kind, formula):
    """Translate a formula for `reference`."""
    op, *parts = formula
    if kind == "invariant":
        return "G", meaning(sample, "ltl", formula)
    if op in STATES:
        return op, sample.names[parts[0]]
    return op, *(meaning(sample, kind, part) for part in parts)


def verdict_of(sample, kind, formula):
    meant = meaning(sample, kind, formula)
    if kind == "ctl":
        true = reference.ctl(sample.plan)(meant, ("pending",) * len(sample.plan))
    else:
        true = all(reference.on_runs(sample.plan, meant))
    return "holds" if true else "violated"


def confirm(random, sample, report, result, kind, formula):
    """Check a verdict, and that its run is legal and shows it, however that run goes on.

    A missing run is an empty one, and so passes only where every run would do.
    """
    context = f"{sample.text}\n{kind}: {text_of(formula)}\n{result.reason}\n{result.trace}"
    assert result.verdict == verdict_of(sample, kind, formula), context
    meant, holds = meaning(sample, kind, formula), result.verdict == "holds"
    true = reference.ctl(sample.plan)
    for _ in range(3):
        states = states_of(sample, report, result)
        while after := list(reference.successors(sample.plan, states[-1])):
            states.append(random.choice(after))
        if kind == "ctl":
            assert shows(true, states, meant, holds), context
        else:
            assert reference.on_run(states, meant) == holds, context


def shows(true, states, formula, value):
    """Whether a run shows that a CTL formula has this value, where one run is able to."""
    op, *parts = formula
    if op == "!":
        return shows(true, states, parts[0], not value)
    if op == "->":
        return shows(true, states, ("||", ("!", parts[0]), parts[1]), value)
    if op == ("||" if value else "&&"):
        causes = [part for part in parts if true(part, states[0]) == value]
        return any(shows(true, states, part, value) for part in causes)
    if op in (("EF", "EG") if value else ("AG", "AF")):
        quantifier = any if op in ("EF", "AG") else all
        return quantifier(true(parts[0], state) == value for state in states)
    return True
