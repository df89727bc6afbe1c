"""Random plans and sentences, each both as text and as `reference` understands it."""

from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations

import reference


@dataclass
class Sample:
    lines: list = field(default_factory=list)
    plan: list = field(default_factory=list)
    names: dict = field(default_factory=dict)
    """Each name that a sentence may use, with its tasks."""
    failures: bool = False

    @property
    def text(self):
        return "\n".join(self.lines) + "\n"


def random_plan(random, most=7, *, failures=False):
    """Make a plan of at most `most` tasks, with every kind of marker, note and group.

    With `failures`, it also has stops, guards on headings, `or`, `unless` and `retries`.
    """
    sample, size, above = Sample(failures=failures), random.randint(2, most), set()
    number, stops = 0, failures and random.random() < 0.4
    sample.lines += ["# Plan [stop-on-failure]"] if stops else []
    while len(sample.plan) < size:
        number += 1
        concurrent, marker = random.random() < 0.6, ""
        if number > 1 and random.random() < 0.2:
            other = random.randrange(number)
            marker = f" [after: {other or 'none'}]"
            above = set(sample.names.get(f"phase {other}", ()))
        inherited = reference.Task(above, (), (), stops=stops)
        if failures:
            notes, inherited = _notes(random, sample, inherited, heading=True)
            marker += "".join(f" [{note}]" for note in notes)
        sample.lines.append(f"## {number}. Stage{' [concurrent]' * concurrent}{marker}")
        room = random.randint(1, min(4, size - len(sample.plan)))
        above = _siblings(random, sample, str(number), room, inherited, concurrent)
        sample.names[f"phase {number}"] = tuple(sorted(above))
    return sample


def _siblings(random, sample, prefix, room, inherited, concurrent):
    start, gate, rank, was_parallel, number = len(sample.plan), set(), set(), False, 0
    while (left := start + room - len(sample.plan)) > 0:
        number += 1
        name, parallel = f"{prefix}.{number}", random.random() < 0.25
        if not concurrent and not (parallel and was_parallel):
            gate, rank = gate | rank, set()
        notes, task = _notes(random, sample, inherited._replace(waits=inherited.waits | gate))
        indent, noted = "  " * prefix.count("."), f" ({'; '.join(notes)})" if notes else ""
        sample.lines.append(f"{indent}- [ ] {name}{' [P]' * parallel} Work{noted}")
        if "." not in prefix and left > 1 and random.random() < 0.2:
            members = _siblings(random, sample, name, 2, task, concurrent)
        else:
            members = {len(sample.plan)}
            sample.plan.append(task)
        sample.names[f"T{name}"] = tuple(sorted(members))
        rank, was_parallel = rank | members, parallel
    return set(range(start, len(sample.plan)))


def _notes(random, sample, task, *, heading=False):
    notes = []
    keys = {"after": 0.15, "needs": 0.35, "on-failure": 0.2}
    if sample.failures:
        keys = {"after": 0.15 * (not heading), "needs": 0.2, "on-failure": 0.15, "unless": 0.1}
    for key, odds in keys.items():
        if sample.names and random.random() < odds:
            names = random.sample(
                sorted(sample.names), min(random.randint(1, 2), len(sample.names))
            )
            groups = tuple(sample.names[name] for name in names)
            members = {each for group in groups for each in group}
            if heading:
                groups = tuple(it for name in names for it in _needed_by_heading(sample, name))
                names = [name.removeprefix("phase ") for name in names]
            notes.append(f"{key}: {', '.join(names)}")
            task = task._replace(
                waits=task.waits | members,
                needs=task.needs + groups * (key == "needs"),
                triggers=task.triggers + (members,) * (key == "on-failure"),
                rivals=task.rivals + tuple(members) * (key == "unless"),
            )
    return (
        _failure_notes(random, sample, task, notes, heading) if sample.failures else (notes, task)
    )


def _needed_by_heading(sample, name):
    """`[needs: 2]` needs each task of the phase but its handlers, if it has others."""
    members = sample.names[name]
    if not name.startswith("phase"):
        return [members]
    usual = [at for at in members if not reference.is_handler(sample.plan, at)]
    return [(at,) for at in usual or members]


def _failure_notes(random, sample, task, notes, heading):
    singles = [name for name, tasks in sample.names.items() if name[0] == "T" and not tasks[1:]]
    singles += [name for name in sample.names if heading and name.startswith("phase")]
    if len(singles) > 1 and random.random() < 0.15:
        names = random.sample(singles, 2)
        members = {at for name in names for at in sample.names[name]}
        ways = [[at for (at,) in _needed_by_heading(sample, name)] for name in names]
        notes.append(f"needs: {' or '.join(names)}")
        task = task._replace(waits=task.waits | members, choices=(*task.choices, ways))
    if (drawn := random.random()) < 0.45:
        notes.append("stop-on-failure" if drawn < 0.3 else "continue-on-failure")
        task = task._replace(stops=drawn < 0.3)
    if random.random() < 0.12:
        notes.append("always")
        task = task._replace(always=True)
    if random.random() < 0.1:
        notes.append("retries: 2")
    return notes, task


def _join(op, parts):
    return reduce(lambda left, right: (op, left, right), parts)


def random_sentence(random, sample):
    """Make a sentence, and the formulas that it means: on `all` runs, or each on `any`."""
    names, used = [], set()
    for name in random.sample(sorted(sample.names), len(sample.names)):
        if used.isdisjoint(sample.names[name]):
            names.append(name)
            used.update(sample.names[name])
    if len(names) < 2:
        return random_sentence(random, sample)
    names = names[: random.randint(2, 4)]
    cut = random.randint(1, len(names) - 1)
    left, right = names[:cut], names[cut:]
    kind = random.choice(
        ["order", "order", "if", "if", "if-not", "together", "apart", "one", "global"]
    )
    if kind == "if" and random.random() < 0.3:  # The two sides may overlap here.
        right = [random.choice(sorted(set(sample.names) - set(left)))]

    def atoms(state, side):
        return [(state, sample.names[name]) for name in side]

    a, b, everyone = (" and ".join(side) for side in (left, right, names))
    active = _join("||", atoms("active", right))
    if kind == "order":
        verb, state = random.choice([("complete", "done"), ("succeed", "succeeded")])
        formula = ("G", ("->", active, _join("&&", atoms(state, left))))
        return f"{a} SHALL {verb} BEFORE {b}.", all, [formula]
    if kind.startswith("if"):
        verb, state = random.choice(
            [("fails", "failed"), ("completes", "done"), ("succeeds", "succeeded")]
        )
        cause = _join("&&", atoms(state, left))
        if kind == "if-not":
            return (
                f"IF {a} {verb} THEN {b} SHALL NOT run.",
                all,
                [("!", ("&&", ("F", cause), ("F", active)))],
            )
        formulas = [
            ("->", ("F", cause), ("F", ("&&", cause, each))) for each in atoms("active", right)
        ]
        return f"IF {a} {verb} THEN {b} SHALL run.", all, formulas
    if kind == "together":
        return (
            f"{everyone} SHALL run CONCURRENTLY.",
            any,
            [("F", _join("&&", atoms("active", names)))],
        )
    if kind == "apart":
        formula = ("G", ("!", ("&&", _join("||", atoms("active", left)), active)))
        return f"{a} MUST NOT run CONCURRENTLY WITH {b}.", all, [formula]
    if kind == "one":
        formulas = [("G", ("!", ("&&", *pair))) for pair in combinations(atoms("active", names), 2)]
        return f"AT MOST ONE of {everyone} SHALL be active.", all, formulas
    if random.random() < 0.5:
        return f"{a} SHALL ALWAYS run.", all, [("F", each) for each in atoms("done", left)]
    return f"{a} SHALL be reachable.", any, [("F", each) for each in atoms("active", left)]


def random_wording(random, sample):
    """As `random_sentence`, for the wordings of outcomes, places and crowds."""
    names, used = [], set()
    for name in random.sample(sorted(sample.names), len(sample.names)):
        if used.isdisjoint(sample.names[name]):
            names.append(name)
            used.update(sample.names[name])
    if len(names) < 2:
        return random_wording(random, sample)
    b, *left = names[: random.randint(2, 4)]
    a, every, some = left[0], " and ".join(left), " or ".join(left)

    def one(state, name=a):
        return state, sample.names[name]

    def each(op, state):
        return _join(op, [one(state, name) for name in left])

    active, runs = one("active", b), ("F", one("done", b))
    others = ("active", tuple(set(range(len(sample.plan))) - set(sample.names[b])))
    sets = combinations([one("active", name) for name in (b, *left)], 3)
    meanings = {
        f"{b} SHALL run only if {some} fails": ("G", ("->", active, each("||", "failed"))),
        f"{b} SHALL run only if {every} fail": ("G", ("->", active, each("&&", "failed"))),
        f"{b} SHALL NOT run unless {some} passes": ("G", ("->", active, each("||", "succeeded"))),
        f"{b} SHALL wait for {some}": ("G", ("->", active, each("||", "done"))),
        f"{b} SHALL be skipped only if {some} fails": ("||", ("F", each("||", "failed")), runs),
        f"{b} SHALL be skipped only if {every} pass": ("||", ("F", each("&&", "succeeded")), runs),
        f"A failure of {a} SHALL NOT prevent {b}": ("->", ("F", one("failed")), runs),
        f"If {a} is skipped, {b} SHALL run": ("||", ("F", one("done")), runs),
        f"If {a} is skipped, {b} SHALL be aborted": ("->", runs, ("F", one("done"))),
        f"{b} SHALL NOT run after {a} fails": ("G", ("->", one("failed"), ("G", ("!", active)))),
        f"{a} and {b} SHALL NOT both run": ("!", ("&&", runs, ("F", one("done")))),
        f"{b} SHALL never run": ("!", runs),
        f"{b} SHALL run first": ("G", ("->", others, one("done", b))),
        f"{b} SHALL run last": ("G", ("->", active, ("G", ("!", others)))),
        f"{b} SHALL run alone": ("G", ("!", ("&&", active, others))),
    }
    found = [(f"{text}.", all, [formula]) for text, formula in meanings.items()]
    found = found if b[0] == "T" else found[:-1]  # A phase that runs alone is sequential too.
    early = ("F", ("&&", active, one("pending")))
    found.append((f"{b} SHALL NOT wait for {a}.", any, [early]))
    if left[1:]:
        formulas = [("G", ("!", _join("&&", crowd))) for crowd in sets]
        found += [(f"At most 2 of {every} and {b} SHALL run at once.", all, formulas)] * 3
    return random.choice(found)


def expected(sample, quantifier, formulas):
    true = all(quantifier(reference.on_runs(sample.plan, each)) for each in formulas)
    return "holds" if true else "violated"


def states_of(sample, report, result):
    """Replay a reported trace on the reference model, failing on any step that it forbids."""
    index = {position: at for at, position in enumerate(report.model.leaves)}
    states = [("pending",) * len(sample.plan)]
    for position, status in result.trace:
        at = index[position]
        states.append((*states[-1][:at], status, *states[-1][at + 1 :]))
        assert states[-1] in set(reference.successors(sample.plan, states[-2]))
    return states
