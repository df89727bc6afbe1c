"""WITHIN is decided by the longest path on the worst run."""

import random
import re
from itertools import product

import pytest

from random_plans import random_plan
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
        ("T1.4", "", 6),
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


def worst(plan, spans, finish, origin):
    """Try every choice of failures, and of the ends of each range."""
    found = []
    for fails, hours in product(product((0, 1), repeat=len(plan)), product(*map(set, spans))):
        status, over = [], []
        for task, fail, length in zip(plan, fails, hours, strict=True):
            groups = [{status[each] for each in group} for group in task.needs]
            runs = all("ok" in each and "bad" not in each for each in groups) and all(
                any(status[each] == "bad" for each in some) for some in task.triggers
            )
            status.append(("bad" if fail else "ok") if runs else None)
            over.append(max((over[each] for each in task.waits), default=0) + length * runs)
        if status[finish] and (origin is None or status[origin]):
            found.append(over[finish] - (0 if origin is None else over[origin]))
    return max(found, default=None)


def test_random_plans_against_brute_force():
    decided = 0
    for chance in map(random.Random, range(80)):
        sample = random_plan(chance, 5)
        leaves = {
            tasks[0]: name
            for name, tasks in sample.names.items()
            if len(tasks) == 1 and name[0] == "T"
        }
        spans = [(low := chance.randint(1, 4), low + chance.choice((0, 0, 3))) for _ in sample.plan]
        text = sample.text
        for task, name in leaves.items():
            note = "(takes: {}h-{}h)".format(*spans[task])
            text = re.sub(rf"(?m)(\] {re.escape(name[1:])} .*)$", rf"\1 {note}", text)
        finish, origin = chance.sample(sorted(leaves), 2)
        origin = chance.choice((None, origin))
        hours = worst(sample.plan, spans, finish, origin)
        for limit in (hours, hours - 1) if hours and hours > 0 else ():
            rule = f"{leaves[finish]} SHALL complete WITHIN {limit} hours"
            verdict = decide(
                text, rule + ("" if origin is None else f" OF {leaves[origin]}")
            ).verdict
            allowed = ["holds" if limit == hours else "violated"] + ["unchecked"] * (
                origin is not None
            )
            assert verdict in allowed, (text, rule, origin)
            decided += verdict != "unchecked"
    assert decided > 100
