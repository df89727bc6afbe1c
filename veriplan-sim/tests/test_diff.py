"""`veriplan diff`, by the command line and against the sets of all runs."""

import os
import re
import subprocess
from collections import Counter
from functools import cache
from random import Random

import pytest

import reference
from random_plans import random_plan
from support import verifier
from veriplan_sim._diff.compare import compare

SERIAL = "## 1. Go\n- [ ] 1.1 A\n- [ ] 1.2 B\n- [ ] 1.3 C\n"
WIDE = SERIAL.replace("Go", "Go [concurrent]")
CHAIN = SERIAL.replace("B", "B (needs: 1.1)").replace("C", "C (needs: 1.2)")


@pytest.fixture
def diff(cli, tmp_path):
    def run(old, new, *options):
        (tmp_path / "old.md").write_text(old)
        (tmp_path / "new.md").write_text(new)
        return cli("diff", "old.md", "new.md", *options)

    return run


@pytest.mark.parametrize(
    ("old", "new", "code", "finals"),
    [
        (SERIAL, SERIAL.replace("C", "C (after: 1.1)"), 0, True),
        (WIDE, re.sub(r"(1\.\d) ", r"\1 [P] ", SERIAL), 0, True),
        (CHAIN, CHAIN.replace("needs: 1.2", "needs: 1.1, 1.2"), 0, True),
        ("- [ ] A\n- [ ] B\n", "- [x] A\n\n- [ ] B\n", 0, True),
        ("- [ ] A\n- [ ] B\n", "- [ ] B\n- [ ] A\n", 1, True),
        (SERIAL, WIDE, 1, True),
        (SERIAL, CHAIN, 1, False),
        (SERIAL, SERIAL + "- [ ] 1.4 D\n", 1, False),
        ("- [ ] 1.1 A (sets: x=1)\n", "- [ ] 1.1 A (sets: x=true)\n", 1, False),
        (SERIAL, SERIAL.replace("1.1 A", "1.1 A (after: 1.3)"), 2, None),
        (SERIAL, SERIAL.replace("C", "C (after: 7.7)"), 2, None),
        (SERIAL + "- [ ] 1.1 D\n", SERIAL + "- [ ] 1.1 D\n", 2, None),
        (SERIAL, SERIAL + "\0", 2, None),
        ("", "", 2, None),
    ],
)
def test_answers(diff, old, new, code, finals):
    ran = diff(old, new, "--format", "json")
    assert (ran.code, ran.json["equivalent"]) == (code, [True, False, None][code])
    assert ran.json["same_final_states"] is finals
    assert bool(ran.json["problems"]) == (code == 2)


def test_text_gives_the_run_and_no_implied_order(diff):
    assert diff(SERIAL, WIDE).out.endswith(
        "Only the new plan allows this run:\n  1. T1.2 starts\n"
        "  In the old plan, T1.2 waits for T1.1.\n\n"
        "Orders lost:\n  T1.1 before T1.2\n  T1.2 before T1.3\n"
    )


def test_a_spent_budget_is_never_equivalent():
    old = SERIAL.replace("B", "B (on-failure: 1.1)").replace("C", "C (needs: 1.2)")
    new = old.replace("needs: 1.2", "needs: 1.2; on-failure: 1.1")
    assert compare(verifier(old), verifier(new)).equivalent
    result = compare(verifier(old), verifier(new, timeout=1e-9))
    assert result.equivalent is None
    assert "limit" in result.problems[0].message


def test_changes_by_name_and_claims_with_no_verdict(cli, project):
    project(SERIAL, "T1.1 SHALL ALWAYS run.", name="old")
    project(SERIAL, "T1.1 SHALL complete WITHIN 1 hour.", name="new")
    both = ("diff", "--change", "old", "--change", "new")
    [claim] = cli(*both, "--format", "json").json["claims_unchecked"]
    assert claim["side"] == "new"
    assert "no duration is given" in cli(*both).out
    assert cli("diff", "old", "old", "--format", "json").json["claims_unchecked"] == []
    assert cli("diff", "--change", "old").code == 2


def test_against_a_commit(cli, project):
    def git(*arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)

    rule = "T1.1 SHALL complete BEFORE T1.2."
    root = project(SERIAL, rule, "T1.3 SHALL ALWAYS run.")
    assert "git cannot read" in cli("diff", "--against", "HEAD").err
    git("init")
    git("commit", "--allow-empty", "-m", "Start")
    git("add", ".")
    git("commit", "-m", "Plan")
    assert cli("diff", "--against", "HEAD").code == 0
    assert cli("diff", "--change", "demo", "--against", "HEAD").code == 0
    assert "`demo` does not exist at `HEAD~`" in cli("diff", "--against", "HEAD~").err
    for ref in ("nowhere", "--output=x", "", "HEAD\nHEAD"):
        assert "is not a commit" in cli("diff", f"--against={ref}").err
    first = root / "openspec/changes/demo/veriplan.yaml"
    first.write_text("state:\n  x: 1\n")
    assert "at the start `x` is unset, not 1" in cli("diff", "--against", "HEAD").out
    first.unlink()
    project(WIDE, rule, "T1.2 SHALL ALWAYS run.")
    data = cli("diff", "demo", "--against", "HEAD", "--format", "json").json
    assert [(c["old"], c["new"]) for c in data["verdicts_changed"]] == [("holds", "violated")]
    assert [c["text"] for c in data["claims_added"]] == ["T1.2 SHALL ALWAYS run."]
    assert [c["text"] for c in data["claims_lost"]] == ["T1.3 SHALL ALWAYS run."]


def _all_runs(plan, sets):
    """Each run is a tuple of (task, status, values after the step)."""

    @cache
    def rest(state, values):
        runs = set()
        for after in reference.successors(plan, state):
            at = next(at for at in range(len(plan)) if after[at] != state[at])
            written = sets[at] if after[at] == "succeeded" else {}
            now = frozenset((dict(values) | written).items())
            runs |= {((at, after[at], now), *run) for run in rest(after, now)}
        return runs or {()}

    return rest(("pending",) * len(plan), frozenset())


def _finals(runs):
    return {(frozenset({at: end for at, end, _ in run}.items()), run[-1][2]) for run in runs}


def _leaves(sample):
    names = [name[1:] for name in sample.names if name[0] == "T"]
    return tuple(name for name in names if f"{name}.1" not in names)


def _text(sample, sets):
    text = sample.text
    for name, values in zip(_leaves(sample), sets, strict=True):
        if note := ", ".join(f"{key}={value}" for key, value in values.items()):
            line = re.search(rf"\] {re.escape(name)} .*", text)[0]
            noted = f"{line[:-1]}; sets: {note})" if line[-1] == ")" else f"{line} (sets: {note})"
            text = text.replace(line, noted)
    return text


@pytest.mark.parametrize(("most", "failures"), [(4, False), (3, True)])
def test_agrees_with_the_sets_of_all_runs(most, failures):
    random, last, answers = Random(7), {}, Counter()

    def some_sets():
        return {name: random.randint(1, 2) for name in "xy" if random.random() < 0.5}

    for _ in range(int(os.environ.get("VERIPLAN_TEST_PAIRS", "250"))):
        new = random_plan(random, most, failures=failures)
        old, last[_leaves(new)] = last.get(_leaves(new), new), new
        sets = [some_sets() for _ in new.plan]
        edited = list(sets)
        if random.random() < 0.4:
            old, edited[random.randrange(len(sets))] = random.choice([old, new]), some_sets()
        texts = _text(old, sets), _text(new, edited)
        runs = {"old": _all_runs(old.plan, sets), "new": _all_runs(new.plan, edited)}
        result = compare(*map(verifier, texts))
        assert result.equivalent == (runs["old"] == runs["new"]), texts
        assert result.same_final_states == (_finals(runs["old"]) == _finals(runs["new"])), texts
        if witness := result.witness:
            leaves = witness.allowed_by.model.leaves
            steps = [(leaves.index(task), status) for task, status in witness.steps]
            own = runs[witness.allowed_by.side]
            (run,) = (run for run in own if [step[:2] for step in run] == steps)
            assert run not in runs["old"] & runs["new"]
        answers[result.equivalent, result.same_final_states] += texts[0] != texts[1]
    assert min(answers[each] for each in ((True, True), (False, True), (False, False))) >= 5
