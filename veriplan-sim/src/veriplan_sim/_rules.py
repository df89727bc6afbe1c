"""This plugin's findings, described."""

from functools import partial

from veriplan import Rule

_STEPS = "## 1. Build\n- [ ] 1.1 {}\n- [ ] 1.2 {}"
_TOGETHER = _STEPS.replace("Build", "Build [concurrent]")
_rule = partial(Rule, place="tasks", severity="warning")

RULES: tuple[Rule, ...] = (
    _rule(
        "write-conflict",
        "The result depends on which task gets there first.",
        _TOGETHER.format("Add users (writes: schema)", "Add orders (writes: schema)"),
        _TOGETHER.format("Add users (writes: schema)", "Add orders (writes: schema; after: 1.1)"),
        cause="Two tasks can be active together, and one writes what the other reads or writes.",
        fix="Make one wait for the other.",
    ),
    _rule(
        "read-before-write",
        "The task would work from something that is missing or stale.",
        _STEPS.format("Seed (reads: schema)", "Migrate (writes: schema)"),
        _STEPS.format("Migrate (writes: schema)", "Seed (reads: schema)"),
        cause="On some run, a task reads what another writes before any writer has run.",
        fix="Make the reader wait for a writer, or need one that can be skipped.",
    ),
    _rule(
        "precondition",
        "A `requires` note is a claim, not a guard: the task starts even when it is false. "
        "It bears on the exit code as a SHALL does.",
        _STEPS.format("Migrate (sets: version=2)", "Deploy (requires: version>=2)"),
        _STEPS.format("Migrate (sets: version=2)", "Deploy (requires: version>=2; needs: 1.1)"),
        cause="A `requires` note is false on some run when its task starts, or cannot be decided.",
        fix="Make the task need the one that sets the value.",
    ),
    _rule(
        "requires-as-text",
        "It looks like a claim, but nothing checks it.",
        _STEPS.format("Install", "Build (requires: Python >= 3.10)"),
        _STEPS.format("Install", "Build (requires Python >= 3.10)"),
        cause="A `requires` note looks like a condition, but is none on the plan's variables.",
        fix="Compare a variable that a task sets, or drop the colon of a remark.",
    ),
    _rule(
        "data-flow-unchecked",
        "Conflicts and early reads of that name may have been missed.",
        _STEPS.format("Migrate (writes: schema; after: 1.9)", "Seed (reads: schema)"),
        _STEPS.format("Migrate (writes: schema)", "Seed (reads: schema)"),
        cause="The order of the tasks that use a name is broken, or the search passed its budget.",
        fix="Fix the order, or raise the budget.",
    ),
    _rule(
        "unknown-tool",
        "The tool may be misspelt or not to hand, and a simulation has no odds for it.",
        _STEPS.format("Build (uses: docker)", "Ship"),
        _STEPS.format("Build", "Ship"),
        cause="A `uses` note names a tool that the change's veriplan.yaml does not list.",
        fix="List it under `tools:`, or correct the note.",
    ),
    _rule(
        "repeated-step",
        "A loop that is written out hides when it should stop. This is a heuristic.",
        _STEPS.format("Run the tests", "Run the tests") + "\n- [ ] 1.3 Run the tests",
        _STEPS.format("Run the tests until they pass", "Ship"),
        cause="Three or more tasks of one phase or group have the same words.",
        fix="Make it one task that says when to stop, or say how the steps differ.",
        severity="info",
    ),
    _rule(
        "shared-file",
        "If both edit the file, one may undo the other's work. This is a heuristic.",
        _TOGETHER.format("Add users to `db.py`", "Add orders to `db.py`"),
        _STEPS.format("Add users to `db.py`", "Add orders to `db.py`"),
        cause="Two tasks that can be active together name one file, and one seems to write it.",
        fix="Order them, or give both a `reads` or `writes` note for the file.",
    ),
)
