"""WITHIN is decided by the longest path on the worst run."""

import os
import random
from itertools import product

import pytest

from random_plans import random_plan
from reference import all_ends
from support import verifier

PLAN = """## 1. Prepare
- [ ] 1.1 Back up (takes: 1h-2h)
- [ ] 1.2 Migrate (takes: 3h)
- [ ] 1.3 Restore (on-failure: 1.2; takes: 5h)
- [ ] 1.4 Check (needs: 1.2; takes: 1h)
## 2. Deploy [concurrent]
- [ ] 2.1 API (takes: 1h)
- [ ] 2.2 Worker (takes: 4h)
"""


def decide(tasks, rule):
    return verifier(tasks, rule).report().requirements[0].claims[0]


@pytest.mark.parametrize(
    ("subject", "origin", "hours"),
    [
        ("T1.2", "", 5),
        ("T1.4", ", if it runs", 6),
        ("T2.1", "", 11),
        ("phase 2", "", 14),
        ("T2.2", " OF T1.2", 9),
    ],
)
def test_the_limit_is_exact(subject, origin, hours):
    rule = f"{subject} SHALL complete WITHIN {{}} minutes{origin}."
    assert decide(PLAN, rule.format(hours * 60)).verdict == "holds"
    assert decide(PLAN, rule.format(hours * 60 - 1)).verdict == "violated"


def test_a_violation_shows_the_critical_path_and_its_failure():
    result = decide(PLAN, "T2.1 SHALL complete WITHIN 8 hours.")
    assert result.reason == (
        "it can take 11h, 3h too long, along T1.1 (2h) → T1.2 (3h) → T1.3 (5h) → T2.1 (1h), "
        "on the failure of T1.2"
    )
    assert (1, "failed") in result.trace


@pytest.mark.parametrize(("origin", "verdict"), [("", "unchecked"), (" OF T1.2", "holds")])
def test_only_a_task_on_the_way_needs_a_duration(origin, verdict):
    result = decide(
        PLAN.replace(" (takes: 1h-2h)", ""), f"T2.1 SHALL complete WITHIN 2 days{origin}."
    )
    assert (result.verdict, "T1.1" in result.reason) == (verdict, not origin)


def test_a_task_with_two_durations_has_none():
    tasks = "- [ ] 1.1 Migrate (takes: 1h; takes: 3d)"
    assert decide(tasks, "T1.1 SHALL complete WITHIN 2 hours.").verdict == "unchecked"


def test_many_rollbacks_do_not_multiply():
    phase = "## {0}. Go\n- [ ] {0}.1 A (takes: 1h)\n- [ ] {0}.2 B (on-failure: {0}.1; takes: 2h)\n"
    phase += "- [ ] {0}.3 C (needs: {0}.1; takes: 1h)\n"
    tasks = "".join(map(phase.format, range(1, 61)))
    assert decide(tasks, "Phase 60 SHALL complete WITHIN 180 hours.").verdict == "holds"
    assert decide(tasks, "Phase 60 SHALL complete WITHIN 179 hours.").verdict == "violated"


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [
        ("T1.4 SHALL complete WITHIN 2 days", "violated"),
        ("T1.4 SHALL complete WITHIN 2 days, if it runs", "holds"),
        ("T1.4 SHALL complete WITHIN 1 hour OF T1.2", "violated"),
        ("T1.4 SHALL complete WITHIN 1 hour OF T1.2 succeeding", "holds"),
        ("T1.3 SHALL complete WITHIN 10 hours", "holds"),
        ("T1.3 SHALL complete WITHIN 9 hours", "violated"),
        ("T1.3 SHALL complete WITHIN 5 hours OF T1.2 failing", "holds"),
        ("T1.4 SHALL complete WITHIN 2 days OF T1.2 failing", "violated"),
        ("T1.2 SHALL complete WITHIN 5 hours OF T2.1", "violated"),
        ("T1.2 SHALL complete WITHIN 6 hours OF T2.1", "holds"),
        ("The whole plan SHALL complete WITHIN 14 hours", "holds"),
        ("The whole plan SHALL complete in under 14 hours", "violated"),
    ],
)
def test_a_task_can_be_skipped_or_early_too(rule, verdict):
    assert decide(PLAN, f"{rule}.").verdict == verdict


def test_the_second_step_of_a_rollback_is_called_for_with_the_first():
    tasks = PLAN.replace("## 2.", "- [ ] 1.5 Reopen (needs: 1.3; takes: 1h)\n## 2.")
    result = decide(tasks, "T1.5 SHALL complete WITHIN 2 days.")
    assert result.reason.startswith("T1.5 is skipped on the failure of T1.2 and T1.3")


def test_a_long_path_shows_its_longest_steps():
    tasks = "".join(f"- [ ] 1.{n} Go (takes: {'9h' if n == 20 else '1m'})\n" for n in range(1, 41))
    reason = decide(tasks, "T1.40 SHALL complete WITHIN 1 hour.").reason
    assert ("T1.20 (9h)" in reason, reason.count("→") < 12) == (True, True)


def timings(plan, spans):
    """Try every choice of failures, and of the ends of each range."""
    for state, hours in product({tuple(it) for _, it in all_ends(plan)}, product(*map(set, spans))):
        starts, ends = [], []
        for task, end, length in zip(plan, state, hours, strict=True):
            starts.append(max((ends[each] for each in task.waits), default=0))
            ends.append(starts[-1] + length * (end != "skipped"))
        yield state, {"start": starts, "complete": ends}


def timed_plan(chance):
    sample = random_plan(chance, 5, failures=chance.random() < 0.5)
    lines = sample.text.replace("retries: 2", "retries: 0").splitlines()
    spans = [(low := chance.randint(1, 4), low + chance.choice((0, 0, 3))) for _ in sample.plan]
    model = verifier(sample.text).model
    tasks = [model.plan.tasks[at] for at in model.leaves]
    for task, (low, high) in zip(tasks, spans, strict=True):
        lines[task.location.line - 1] += f" (takes: {low}h-{high}h)"
    return "\n".join(lines), [it.label for it in tasks], list(timings(sample.plan, spans))


def rules_with_verdicts(chance, names, runs):
    task, other = chance.sample(range(len(names)), 2)
    verb, moment = chance.choice(("start", "complete")), chance.choice(("start", "complete", None))
    origin = f" OF {names[other]}{' starting' * (moment == 'start')}" if moment else ""
    clocked = [(state, at) for state, at in runs if not moment or state[other] != "skipped"]
    gaps = [
        at[verb][task] - (at[moment][other] if moment else 0)
        for state, at in clocked
        if state[task] != "skipped"
    ]
    if not gaps:
        return
    most, rule = max(map(abs, gaps)), f"{names[task]} SHALL {verb} WITHIN {{}} hours{origin}"
    yield rule.format(most) + ", if it runs.", "holds"
    yield from [(rule.format(most - 0.5) + ", if it runs.", "violated")] * (most > 0)
    if any("failed" not in state and state[task] != "skipped" for state, _ in runs):
        yield rule.format(most) + ".", "holds" if len(gaps) == len(clocked) else "violated"
    if (verb, moment) == ("start", "complete") and (least := min(gaps)) > 0:
        rule = f"{names[task]} SHALL start at least {{}} hours AFTER {names[other]}."
        yield rule.format(least), "holds"
        yield rule.format(least + 0.5), "violated"


def test_random_plans_against_brute_force():
    found = []
    for chance in map(random.Random, range(60 * int(os.environ.get("VERIPLAN_TEST_FUZZ", "1")))):
        text, names, runs = timed_plan(chance)
        cases = [case for _ in range(4) for case in rules_with_verdicts(chance, names, runs)]
        report = verifier(text, *(rule for rule, _ in cases)).report()
        for (rule, verdict), item in zip(cases, report.requirements, strict=True):
            result = item.claims[-1]
            races = "lies between " in (result.reason or "")
            assert result.verdict == ("unchecked" if races else verdict), (
                text,
                rule,
                result.reason,
            )
            found.append(result.verdict)
    assert found.count("unchecked") * 10 < min(found.count("holds"), found.count("violated"))
