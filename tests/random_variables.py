"""Random `sets` notes and formulas that compare variables, as text and for `reference`."""

import re

import reference
import veriplan
from random_formulas import CONNECTIVES, STATES, TEMPORAL
from support import spec_of

VALUES = {"n": (0, 1, 2), "m": (1, 2), "mode": ("blue", "green"), "ready": (True, False)}
PLUGINS = veriplan.Plugins()


def check(tasks, first, rules, **settings):
    return verifier(tasks, first, rules, **settings).report()


def verifier(tasks, first, rules, **settings):
    state = ", ".join(f"{name}: {value}" for name, value in first.items())
    change = veriplan.Change(
        "demo",
        "",
        tasks=veriplan.Document("tasks.md", tasks),
        specs=(("core", veriplan.Document("specs/core/spec.md", spec_of(*rules))),),
        others=(veriplan.Document("veriplan.yaml", f"state: {{{state}}}"),),
    )
    return veriplan.Verifier(change, veriplan.Settings(profile="lax", **settings), PLUGINS)


def with_setters(chance, sample):
    """Add `sets` notes. Return the first values, the variables, and the tasks that take steps."""
    first = {name: chance.choice(VALUES[name]) for name in VALUES if chance.random() < 0.6}
    known, leaves = set(first), {}
    for row, line in enumerate(sample.lines):
        found = re.search(r"\] ([\d.]+)", line) if "- [" in line else None
        if found and f"T{found[1]}.1" not in sample.names:
            (at,) = sample.names[f"T{found[1]}"]
            sets = [(name, chance.choice(VALUES[name])) for name in chance.sample([*VALUES], 2)]
            note = "sets: " + ", ".join(f"{name}={value}" for name, value in sets)
            sample.lines[row] = f"{line[:-1]}; {note})" if "(" in line else f"{line} ({note})"
            sample.plan[at] = sample.plan[at]._replace(sets=tuple(sets))
            known.update(dict(sets))
            leaves[f"T{found[1]}"] = at
    return first, sorted(known), leaves


def random_claim(chance, kind, known, leaves):
    """Make a formula, as text and as the reference reads it."""

    def term(name):
        task = chance.choice([*leaves]) if chance.random() < 0.3 else None
        return (f"{name} at {task}" if task else name), (name, leaves.get(task))

    def grow(depth):
        if depth:
            op = chance.choice(CONNECTIVES + 2 * TEMPORAL[kind])
            a, b = grow(depth - 1), grow(chance.randrange(depth))
            if op in ("&&", "||", "->", "<->", "U", "R"):
                return f"({a[0]}) {op} ({b[0]})", (op, a[1], b[1])
            return f"{op} ({a[0]})", (op, a[1])
        if chance.random() < 0.25:
            state, task = chance.choice(STATES), chance.choice([*leaves])
            return f"{state}({task})", (state, (leaves[task],))
        name = chance.choice(known)
        value = chance.choice(VALUES[name])
        sign = chance.choice([*reference.SIGNS][: 6 if type(value) is int else 2])
        left, right = term(name), (repr(value), value)
        if chance.random() < 0.3:
            right = term(chance.choice([it for it in known if type(VALUES[it][0]) is type(value)]))
        return f"{left[0]} {sign} {right[0]}", ("cmp", (left[1], sign, right[1]))

    text, meant = grow(chance.randint(1, 3))
    return kind, text, ("G", meant) if kind == "invariant" else meant
