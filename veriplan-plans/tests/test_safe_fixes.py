"""`--fix` stops no task that the claim does not forbid, and says why it leaves an edit."""

import random
from itertools import combinations

import pytest

from random_plans import random_plan
from support import verifier
from veriplan.model import Model
from veriplan_plans.fix import harm
from veriplan_plans.fix.edits import AddNote, edited

SMOKE = ("Migrate", "Smoke tests (needs: 1.1)")
STOPS = "[stop-on-failure]"


@pytest.fixture
def fix(project, cli):
    def run(tasks, rule, marker=""):
        lines = "".join(f"- [ ] 1.{number} {text}\n" for number, text in enumerate(tasks, 1))
        path = project(f"## 1. Go {marker}\n{lines}", rule) / "openspec/changes/demo/tasks.md"
        ran = cli("check", "--lax", "--fix")
        texts = (line.split(" ", 4)[4] for line in path.read_text().splitlines()[1:])
        return [new for old, new in zip(tasks, texts, strict=True) if old != new], ran

    return run


@pytest.mark.parametrize(
    ("tasks", "marker", "rule", "line"),
    [
        (
            (*SMOKE, "Restore"),
            "",
            "IF T1.2 succeeds THEN T1.3 SHALL NOT run.",
            "Restore (on-failure: 1.1, 1.2)",
        ),
        (
            ("Back up", "Migrate", "Announce (needs: 1.2)"),
            "",
            "T1.1 SHALL succeed BEFORE T1.2 starts.",
            "Migrate (needs: 1.1)",
        ),
        (
            (*SMOKE, "Announce"),
            "",
            "IF T1.2 fails THEN T1.3 SHALL NOT run.",
            "Smoke tests (needs: 1.1; stop-on-failure)",
        ),
        (
            ("Approve", "Migrate", "Switch", "Drop"),
            "",
            "IF T1.1 fails THEN T1.2-T1.4 SHALL NOT run.",
            "Approve (stop-on-failure)",
        ),
        (
            ("Migrate", "Restore (on-failure: 1.1)", "Drop"),
            "",
            "IF T1.2 completes THEN T1.3 SHALL NOT run.",
            "Drop (unless: 1.2)",
        ),
        (("Migrate", "Unlock"), STOPS, "T1.2 SHALL ALWAYS run.", "Unlock (always)"),
        (
            ("Push", "Mail", "Approve", "Ship (needs: 1.1 or 1.2)"),
            "",
            "T1.3 SHALL succeed BEFORE T1.4 starts.",
            "Ship (needs: 1.1 or 1.2; needs: 1.3)",
        ),
    ],
)
def test_a_fix_that_stops_only_what_is_forbidden_is_made(fix, tasks, marker, rule, line):
    changed, ran = fix(tasks, rule, marker)
    assert (changed, ran.code) == ([line], 0)
    assert "left to you" not in ran.err


@pytest.mark.parametrize(
    ("tasks", "marker", "rule", "told"),
    [
        (
            ("Migrate", "Smoke tests", "Restore (on-failure: 1.2)"),
            "",
            "T1.1 SHALL succeed BEFORE T1.2 starts.",
            'add (needs: 1.1) to T1.2: T1.3 "Restore" would no longer run when T1.1 and T1.2 fail',
        ),
        (
            ("Migrate", "Unlock"),
            STOPS,
            "IF T1.1 completes THEN T1.2 SHALL run.",
            "add (always) to T1.2: it lets a task run after failures",
        ),
        (
            ("Push", "Mail", "Announce (needs: 1.1)"),
            "",
            "IF T1.2 succeeds THEN T1.3 SHALL run.",
            "change (needs: 1.1) to (needs: 1.1 or 1.2) on T1.3: it changes what the plan says",
        ),
        (("Ship", "Build"), "", "T1.2 SHALL complete BEFORE T1.1.", "above T1.1: it changes what"),
        (("Build", "Ship"), "[concurrent]", "T1.1 SHOULD complete BEFORE T1.2.", "only a SHOULD"),
        (("Build (sets: v=2)", "Ship (requires: v>=2)"), "", "It SHALL.", "is for a requirement"),
    ],
)
def test_any_other_edit_is_advice_with_its_reason(fix, tasks, marker, rule, told):
    changed, ran = fix(tasks, rule, marker)
    assert changed == []
    assert told in ran.err


def test_an_edit_that_cannot_be_shown_safe_is_not_made(fix, monkeypatch):
    monkeypatch.setattr(harm, "_MOST_STATES", 1)
    changed, ran = fix(("Back up", "Migrate"), "T1.1 SHALL succeed BEFORE T1.2 starts.")
    assert (changed, "too many failure paths" in ran.err) == ([], True)


def stops_wrongly(before, after, first, second, forbids):
    """Try every set of failures."""
    tasks = after.in_order(after.leaves)
    for size in range(len(tasks) + 1):
        for failures in map(frozenset, combinations(tasks, size)):
            old, new = before.outcomes(tasks, failures), after.outcomes(tasks, failures)
            for task in (at for at in tasks if old[at] != "skipped" and new[at] == "skipped"):
                needed = [
                    at
                    for guard in after.own_guards[task]
                    if ("succeeded" if guard.wanted else "skipped") in guard.statuses
                    if any(new[at] in guard.statuses for at in guard.tasks) != guard.wanted
                    for at in guard.tasks
                ]
                follows = any(old[at] == "succeeded" and new[at] == "skipped" for at in needed)
                if not (follows or (task == second and new[first] in forbids)):
                    return True
    return False


def test_the_sweep_agrees_with_trying_every_failure():
    rules = {
        "{} SHALL succeed BEFORE {} starts.": ("failed", "skipped"),
        "IF {} fails THEN {} SHALL NOT run.": ("failed",),
        "IF {} succeeds THEN {} SHALL NOT run.": ("succeeded",),
    }
    answers = []
    for chance in map(random.Random, range(150)):
        text, rule = random_plan(chance, failures=True).text, chance.choice(sorted(rules))
        before = verifier(text).model
        first, second = sorted(chance.sample(before.leaves, 2))
        one, other = before.plan.tasks[first], before.plan.tasks[second]
        stated = verifier(text, rule.format(one.label, other.label))
        [claim] = stated.claims(stated.plan.requirements[0])
        for key in ("needs", "on-failure", "unless", "after"):
            edits = [AddNote(other, key, (one.id,))]
            edits += [AddNote(one, "stop-on-failure")] if chance.random() < 0.3 else []
            after = Model(edited(before.plan, edits))
            answers.append(stops_wrongly(before, after, first, second, rules[rule]))
            assert bool(harm.harm(before, after, claim)) == answers[-1], (text, rule, edits)
    assert 100 < sum(answers) < len(answers) - 100
