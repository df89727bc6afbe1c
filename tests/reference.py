"""The meaning of a plan, by brute force. It shares no code with veriplan.

A plan is a dict from each task to `Task(waits, needs, triggers)`. `needs` holds tuples of tasks,
since a group can be needed. `choices` holds the ways to meet each `needs ... or`, and `rivals` the
tasks of `unless`. A formula is a nested tuple such as `("G", ("!", ("active", (0,))))`.

With variables, a state has one more entry: its values, as a frozen set of `((name, at), value)`.
A comparison is `("cmp", (left, operator, right))`, where a side is a value or a `(name, at)`.
"""

import operator
from collections import namedtuple
from functools import cache
from itertools import product

Task = namedtuple(
    "Task",
    "waits needs triggers sets choices rivals stops always",
    defaults=[(), (), (), False, False],
)
SETTLED = {"succeeded", "failed", "skipped"}
SIGNS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def atom(kind, statuses):
    """Judge a task, or a group of them, from the set of their statuses."""
    done = statuses <= SETTLED and statuses != {"skipped"}
    return {
        "active": "active" in statuses,
        "failed": "failed" in statuses,
        "pending": statuses == {"pending"},
        "skipped": statuses == {"skipped"},
        "done": done,
        "succeeded": done and "failed" not in statuses,
    }[kind]


def compare(left, sign, right, state):
    values = dict(state[-1])
    a, b = (values.get(side) if isinstance(side, tuple) else side for side in (left, right))
    return a is not None and b is not None and SIGNS[sign](a, b)


def leaf(op, part, state):
    return compare(*part, state) if op == "cmp" else atom(op, {state[task] for task in part})


def first_state(plan, values=None):
    held = () if values is None else (frozenset(((k, None), v) for k, v in values.items()),)
    return ("pending",) * len(plan) + held


def moved(plan, state, at, status):
    after = (*state[:at], status, *state[at + 1 :])
    if len(state) == len(plan):
        return after
    values = dict(state[-1])
    if status == "active":
        values |= {(name, at): value for (name, when), value in state[-1] if when is None}
    if status == "succeeded":
        values |= {(name, None): value for name, value in plan[at].sets}
    return *after[:-1], frozenset(values.items())


def awaited(plan, at):
    """Find every task that one waits for, directly or not."""
    found, edge = set(), set(plan[at].waits)
    while edge:
        found |= edge
        edge = {each for task in edge for each in plan[task].waits} - found
    return found


def is_handler(plan, at):
    """A task with `on-failure`, or one whose `needs` only a handler can meet."""
    task = plan[at]
    return (
        bool(task.triggers)
        or any(all(is_handler(plan, each) for each in group) for group in task.needs)
        or any(
            all(any(is_handler(plan, it) for it in way) for way in ways) for ways in task.choices
        )
    )


def runs(plan, state, at):
    """Whether a task whose turn has come starts, or else is skipped."""
    task = plan[at]
    stops = {each for each, other in enumerate(plan) if other.stops and state[each] == "failed"}
    if stops and stops & awaited(plan, at) and not task.always and not is_handler(plan, at):
        return False
    return (
        all(atom("succeeded", {state[each] for each in group}) for group in task.needs)
        and all(
            any(all(state[it] == "succeeded" for it in way) for way in ways)
            for ways in task.choices
        )
        and all(any(state[each] == "failed" for each in some) for some in task.triggers)
        and all(state[each] == "skipped" for each in task.rivals)
    )


def all_ends(plan):
    """Yield each choice of failures, with how the tasks then end."""
    for fails in product((False, True), repeat=len(plan)):
        state = ["pending"] * len(plan)
        for at, fail in enumerate(fails):
            end = "failed" if fail else "succeeded"
            state[at] = end if runs(plan, state, at) else "skipped"
        yield fails, state


def successors(plan, state):
    for at, task in enumerate(plan):
        moves = ("succeeded", "failed") if state[at] == "active" else ()
        if state[at] == "pending" and all(state[each] in SETTLED for each in task.waits):
            moves = ("active" if runs(plan, state, at) else "skipped",)
        for status in moves:
            yield moved(plan, state, at, status)


def subformulas(formula):
    if formula[0] == "cmp":
        return [formula]
    inner = (each for part in formula[1:] if isinstance(part[0], str) for each in subformulas(part))
    return [*inner, formula]


def truths(formulas, state, later):
    """Find which formulas are true of a run, from its first state and those true of the rest.

    `later` is None in the last state, where the rest of the run is the run itself.
    """
    now = set()
    for formula in formulas:
        op, *parts = formula
        a, b = parts[0] in now, parts[-1] in now
        again = b if later is None else formula in later
        if op in ("!", "&&", "||", "->", "<->"):
            true = {"!": not a, "&&": a and b, "||": a or b, "->": b or not a, "<->": a == b}[op]
        elif op in ("G", "F", "U", "R"):
            true = {
                "G": a and again,
                "F": a or again,
                "U": b or (a and again),
                "R": b and (a or again),
            }[op]
        elif op == "X":
            true = a if later is None else parts[0] in later
        else:
            true = leaf(op, parts[0], state)
        now |= {formula} if true else set()
    return frozenset(now)


def on_runs(plan, formula, values=None):
    """Find the set of truth values that an LTL formula takes over all runs."""
    formulas = subformulas(formula)

    @cache
    def futures(state):
        rests = {each for after in successors(plan, state) for each in futures(after)} or {None}
        return {truths(formulas, state, later) for later in rests}

    return {formula in each for each in futures(first_state(plan, values))}


def on_run(states, formula):
    """Judge an LTL formula on one whole run."""
    formulas, later = subformulas(formula), None
    for state in reversed(states):
        later = truths(formulas, state, later)
    return formula in later


def ctl(plan, following=successors):
    """Make a function that judges a CTL formula in a state."""

    @cache
    def true(formula, state):
        op, *parts = formula
        if op in ("AG", "AF", "EG", "EF"):
            here, quantifier = true(parts[0], state), all if op[0] == "A" else any
            after = list(following(plan, state))
            onwards = quantifier(true(formula, each) for each in after) if after else here
            return (here and onwards) if op[1] == "G" else (here or onwards)
        if op in ("!", "&&", "||", "->", "<->"):
            a, b = true(parts[0], state), true(parts[-1], state)
            return {"!": not a, "&&": a and b, "||": a or b, "->": b or not a, "<->": a == b}[op]
        return leaf(op, parts[0], state)

    return true
